"""Every release's data directory must open whole. `make release-fixture` writes this version's."""

import shutil

import pytest

from support.people import EMAIL, KEY, reveal
from support.release_fixture import RELEASES, RUN, assert_whole


def test_this_version_has_its_fixture(watchdesk):
    assert (RELEASES / watchdesk("--version").stdout.split()[-1]).is_dir(), "run `make release-fixture`"


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*")), ids=lambda path: path.name)
def test_it_lists_shows_searches_reveals_and_verifies(watchdesk, release):
    shutil.copytree(release / "data", watchdesk.data_dir)
    then = assert_whole(watchdesk, release)
    assert all(then["searches"].values())
    assert {(row["state"], row["decided_by"]) for row in then["requests"]} == {("open", None), ("delivered", "ada")}

    assert reveal(watchdesk, "ivy", "kept", "/input/to").stdout == EMAIL
    assert reveal(watchdesk, "ada", "kept", "/input/with").stdout == KEY
    watchdesk.add(RUN | {"id": "later"})
    assert watchdesk.count("pelican") == 2
    watchdesk("audit", "verify", "--head", then["audit"][-1]["hash"])
    watchdesk("check")
