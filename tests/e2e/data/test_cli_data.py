"""`prune`, `backup` and `restore`, and what senders hear when nothing can be stored."""

import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from support.disk_faults import bulky, damage, little_room, locked, set_aside
from support.mapped_http import ago
from support.people import EMAIL, act, reveal, set_up
from support.programs import PATIENCE, Watchdesk, until

RUN = {"id": "r1", "status": "completed", "input": {"to": EMAIL}}


def test_prune_takes_an_age_with_a_unit_and_is_on_the_record(watchdesk):
    watchdesk.add(RUN, RUN | {"id": "old", "started_at": ago(days=91)})
    for age in ("90", "-90d", "soon", ""):
        assert "with its unit" in watchdesk("prune", f"--older-than={age}", status=2).stderr
    assert watchdesk("prune", "--older-than", "9" * 12 + "h").stdout.startswith("Removed 0 executions")
    assert watchdesk("prune", "--older-than", "90d").stdout.startswith("Removed 1 execution,")
    assert [run["external_id"] for run in watchdesk.json("list")] == ["r1"]
    assert [entry["action"] for entry in watchdesk.json("audit")] == ["prune"] * 2


def test_a_backup_needs_a_passphrase_until_an_admin_exists_and_reveals_elsewhere(watchdesk, serve, tmp_path):
    watchdesk.add(RUN)
    early, new = tmp_path / "early.db", Watchdesk(tmp_path / "new")
    assert re.search("needs a passphrase.*--passphrase-stdin", watchdesk("backup", early, status=1).stderr, re.DOTALL)
    act(watchdesk, "backup", early, give=["the backup"])
    assert "passphrase is wrong" in act(new, "restore", early, give=["another"], status=1).stderr
    act(new, "restore", early, give=["the backup"])
    set_up(new)
    assert reveal(new, "ada", "r1", "/input/to").stdout == EMAIL
    set_up(watchdesk, ivy="investigator")
    assert watchdesk("backup", tmp_path / "late.db").stderr == ""
    assert "replaces nothing" in watchdesk("backup", tmp_path / "late.db", status=1).stderr
    assert "does not exist" in watchdesk("backup", tmp_path / "no" / "such.db", status=1).stderr
    assert "is using" in watchdesk("restore", "--empty", "--replace", status=1).stderr

    there = Watchdesk(tmp_path / "there")
    assert "An admin must sign in" in there("restore", tmp_path / "late.db").stderr
    assert "--replace" in there("restore", tmp_path / "late.db", status=1).stderr
    done = act(there, "restore", tmp_path / "late.db", "--replace", "--by", "ada", give=["ada"])
    assert (done.stdout, "must sign in" in done.stderr) == ("Restored 1 execution.\n", False)
    assert reveal(there, "ivy", "r1", "/input/to").stdout == EMAIL
    there("audit", "verify")


def test_once_an_admin_exists_sources_pruning_and_replacing_need_one(watchdesk, tmp_path):
    watchdesk.add(RUN)
    set_up(watchdesk, ivy="investigator")
    watchdesk("backup", tmp_path / "backup.db")
    commands = [
        ["source", "add", "langgraph", "prod", "--url", "http://127.0.0.1:9", "--token-stdin"],
        ["source", "remove", "prod"],
        ["prune", "--older-than", "90d"],
        ["restore", tmp_path / "backup.db", "--replace"],
        ["restore", "--empty", "--replace"],
    ]
    for command in commands:
        if "--empty" in command:
            assert [entry["action"] for entry in watchdesk.json("audit")][-2:] == ["backup", "restore"]
        assert "--by ADMIN" in watchdesk(*command, stdin="a-token", status=1).stderr
        assert "role admin" in act(watchdesk, *command, "--by", "ivy", give=["ivy"], then="a-token", status=1).stderr
        act(watchdesk, *command, "--by", "ada", give=["ada"], then="a-token")
    assert watchdesk.count() == 0


def test_a_damaged_database_is_named_left_alone_and_then_set_aside(watchdesk, tmp_path):
    watchdesk.add(RUN)
    act(watchdesk, "backup", tmp_path / "backup.db", give=["the backup"])
    damaged = damage(watchdesk)
    for command in (["list"], ["check"], ["serve", "--listen", "127.0.0.1:0"], ["backup", tmp_path / "other.db"]):
        assert re.search("damaged.*restore FILE.*restore --empty", watchdesk(*command, status=1).stderr)
    assert "set-aside" in watchdesk("restore", tmp_path / "backup.db").stderr
    assert (watchdesk.count(), set_aside(watchdesk)) == (1, [damaged])

    again = damage(watchdesk)
    assert watchdesk("restore", "--empty").stdout == "Started anew.\n"
    assert (watchdesk.count(), sorted(set_aside(watchdesk))) == (0, sorted([damaged, again]))
    assert watchdesk("check").stdout == "The database is sound.\n"


def test_on_a_full_disk_senders_are_asked_to_retry_and_what_was_acknowledged_stays(watchdesk, serve):
    with little_room(serve.process):
        answers = {f"r{n}": serve.request("/v1/executions", bulky(f"r{n}")) for n in range(20)}
        kept = {name for name, (status, _) in answers.items() if status == 200}
        assert {status for status, _ in answers.values()} == {200, 503}
        assert b"disk may be full" in answers["r19"][1]
        assert {run["external_id"] for run in watchdesk.json("list")} == kept
    assert [serve.request("/v1/executions", bulky(name))[0] for name in answers] == [200] * 20
    assert watchdesk.count() == 20
    watchdesk("check")


def test_while_the_database_is_locked_every_sender_is_asked_to_retry(watchdesk, serve):
    def send(number):
        return serve.request("/v1/executions", b'{"id": "r%d", "status": "failed"}' % number)

    with ThreadPoolExecutor(8) as pool:
        with locked(watchdesk):
            answers = list(pool.map(send, range(8)))
        assert {status for status, _ in answers} == {503}
        assert b"locked" in answers[0][1]
        assert {status for status, _ in pool.map(send, range(8))} == {200}
    assert watchdesk.count() == 8


def test_more_bodies_than_fit_in_memory_are_turned_away(serve):
    host, port = serve.listen.split(":")
    head = f"POST /v1/executions HTTP/1.1\r\nHost: {serve.listen}\r\nContent-Length: {61 << 20}\r\n\r\n"
    with ExitStack() as sending:
        senders = [sending.enter_context(socket.create_connection((host, port), PATIENCE)) for _ in range(10)]
        for sender in senders:
            with suppress(ConnectionError):
                sender.sendall(head.encode() + b" " * (60 << 20))
        answered, _, _ = select.select(senders, [], [], PATIENCE)
        assert re.match(rb"HTTP/1.1 503.*retry-after", answered[0].recv(4096), re.DOTALL)
    peak = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{serve.process.pid}/status").read_text())
    assert int(peak[1]) < 450 << 10, "600 MiB were sent, of which 256 MiB may be held"
    until(lambda: serve.request("/v1/executions", bulky("after"))[0] == 200, "room again")
