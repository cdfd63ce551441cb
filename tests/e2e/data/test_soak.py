"""The short form of `make soak`."""

import pytest

from support.programs import binary
from support.soak.soaking import soak


@pytest.mark.takes(seconds=25)
def test_everything_is_stored_once_while_the_chores_are_done_in_turn(tmp_path):
    assert soak(tmp_path, binary("watchdesk").parent, minutes=0.05, megabytes=0.6) == []
