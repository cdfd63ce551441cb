"""A real disk of a few megabytes, filled by Watchdesk itself or by another program."""

import itertools
import json
from contextlib import closing
from functools import partial

import pytest

from support.deciding import APPROVE, Desk, verdicts
from support.disk_faults import SmallDisk, bulky
from support.mapped_http import ago
from support.people import act, passphrase, set_up
from support.programs import Server, request, until
from support.window import Window

MEGABYTE = 1 << 20
ALARM = ".alarm-bar"


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk", megabytes=16) as disk:
        yield disk


def old_runs(count, days=100):
    """Each of their words is new to the index, so pruning them adds more to it than it frees elsewhere."""
    return b"\n".join(bulky(f"{days}-{number}", 20_000, started_at=ago(days=days)) for number in range(count))


def test_ingest_stops_with_room_left_and_goes_on_after_pruning(disk, tmp_path):
    watchdesk, names = disk.watchdesk(), itertools.count()
    watchdesk("import", "-", stdin=old_runs(30))
    disk.fill(leaving=2 * MEGABYTE + MEGABYTE // 2)
    serve = Server(watchdesk, tmp_path / "serve.log")
    disk.callback(serve.stop)

    def send():
        return serve.request("/v1/executions", bulky(f"new-{next(names)}", 20_000))

    serve.wait_for("The disk is running out of space")
    answers = []

    def has_stopped():
        # One may be turned away earlier, while the log still takes up room.
        answers.append(send())
        return answers[-1][0] == 503 and "no new runs are stored" in serve.log.read_text()

    until(has_stopped, "ingest to stop")
    assert answers[0][0] == 200
    assert b"nearly full" in answers[-1][1]
    assert "nearly full" in watchdesk("import", "-", stdin=old_runs(20, days=50), status=1).stderr
    assert disk.free() > MEGABYTE // 4

    assert watchdesk("prune", "--older-than", "90d").stdout.startswith("Removed 30 executions")
    answers.append(send())
    assert answers[-1][0] == 200
    assert watchdesk.count() == sum(status == 200 for status, _ in answers)
    watchdesk("check")


def test_commands_work_after_another_program_has_taken_the_last_byte(disk, tmp_path):
    watchdesk, settings = disk.watchdesk(), tmp_path / "settings.toml"
    watchdesk("import", "-", stdin=old_runs(45) + b"\n" + old_runs(2, days=1))
    set_up(watchdesk)
    settings.write_text("retention.max_age_days = 30")
    disk.fill()
    assert "nearly full" in watchdesk("import", "-", stdin=bulky("more"), status=1).stderr
    for command in (
        ["config", "apply", settings],
        ["erase", "1-0", "--reason", "asked"],
        ["prune", "--older-than", "90d"],
    ):
        disk.fill()
        act(watchdesk, *command, "--by", "ada", give=["ada"])
    assert disk.free() > 3 * MEGABYTE
    assert [run["external_id"] for run in watchdesk.json("list")] == ["1-1"]
    watchdesk("check")
    watchdesk("audit", "verify")


def test_the_window_warns_and_then_decides_and_retains_without_a_free_byte(disk, tmp_path):
    watchdesk = disk.watchdesk()
    set_up(watchdesk)
    headers = {"Authorization": f"Bearer {watchdesk('token').stdout.strip()}"}
    with closing(Window.on(watchdesk, tmp_path, program=disk.program("watchdesk-desktop"))) as window:
        window.find("nav button")
        desk, post = Desk(window, watchdesk), partial(request, f"http://{window.listen}", headers=headers)
        assert post("/v1/executions", old_runs(20))[0] == 200
        until(lambda: desk.invoke("app_state")["unindexed"] == 0, "the index")
        until(lambda: disk.fill(leaving=2 * MEGABYTE) or window.all(ALARM, "running out of space"), "the warning")
        until(lambda: disk.fill() or window.all(ALARM, "no new runs are stored"), "the alarm")

        asked = json.dumps({"id": "q", "kind": "approval", "agent": "desk", "tool": "mail", "arguments": {}}).encode()
        assert post("/v1/requests?wait=0", asked)[0] == 202
        disk.fill()
        desk.invoke("sign_in", name="ada", passphrase=passphrase("ada"))
        disk.fill()
        desk.decide(desk.invoke("inbox")[0], verdicts(APPROVE), confirmed=True)
        disk.fill()
        assert json.loads(post("/v1/requests?wait=0", asked)[1])["decision"] == "approve"
        disk.fill()
        desk.invoke(
            "apply_config", config=desk.invoke("config") | {"retention": {"max_age_days": 30, "max_size_mb": 0}}
        )
        until(lambda: watchdesk.count() == 0, "retention")

        disk.clear()
        window.wait_gone(ALARM)
        assert post("/v1/executions", bulky("after"))[0] == 200


def test_a_backup_or_a_restore_that_does_not_fit_leaves_nothing(disk, watchdesk, tmp_path):
    watchdesk("import", "-", stdin=old_runs(10))
    set_up(watchdesk)
    watchdesk("backup", tmp_path / "backup.db")
    small = disk.watchdesk()
    small.add({"id": "kept", "status": "completed"})
    disk.fill(leaving=MEGABYTE // 2)
    before = sorted(disk.outside.rglob("*"))
    assert "too full" in disk.watchdesk(watchdesk.data_dir)("backup", disk.path / "backup.db", status=1).stderr
    assert "too full" in small("restore", tmp_path / "backup.db", "--replace", status=1).stderr
    assert (sorted(disk.outside.rglob("*")), small.count()) == (before, 1)
