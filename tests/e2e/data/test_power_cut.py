"""The short form of the power cuts in `make kill-test`."""

import pytest

from support.power_cut import cut_and_verify


@pytest.mark.takes(seconds=12)
def test_nothing_acknowledged_is_lost_when_all_that_was_not_synced_is(tmp_path):
    assert cut_and_verify(tmp_path, moments=3, seed=0, batches=4) == {}
