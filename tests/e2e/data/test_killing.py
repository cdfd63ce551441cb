"""The short form of `make kill-test`."""

import pytest

from support.killing import kill_and_verify


@pytest.mark.takes(seconds=20)
def test_nothing_acknowledged_is_lost_to_a_kill_during_migration_ingest_sync_or_pruning(tmp_path):
    assert kill_and_verify(tmp_path, moments=10, seed=0) > 0
