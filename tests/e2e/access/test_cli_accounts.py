import os
import random
import re
import shutil
import signal
import subprocess
import sys
import termios
import time

import pytest

from support.leaks import assert_not_stored
from support.people import EMAIL, KEY, act, passphrase, reveal, set_up, value_id
from support.programs import PATIENCE, Watchdesk, environment, stop, until

ADD_ADA = ("user", "add", "ada", "--role", "admin")
RUN = {"id": "r1", "status": "completed", "input": {"to": EMAIL, "with": KEY}}


def roles(watchdesk):
    return {account["name"]: account["role"] for account in watchdesk.json("user", "list")}


def at_terminal(watchdesk, args, answers):
    """Runs a command on a terminal of its own and answers its prompts. Returns its status and the screen."""
    screen, terminal = os.openpty()
    adopt = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", adopt, *watchdesk.command(*args)]
    process = subprocess.Popen(command, stdin=terminal, env=environment())
    os.set_blocking(screen, False)
    shown = bytearray()

    def read():
        while True:
            try:
                shown.extend(os.read(screen, 4096))
            except BlockingIOError:
                return shown.decode()

    try:
        for count, answer in enumerate(answers, 1):
            until(lambda count=count: read().count("Enter the") == count, "a prompt")
            until(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO, "the echo to be off")
            os.write(screen, f"{answer}\n".encode())
        return process.wait(PATIENCE), read()
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)


def test_accounts_from_the_first_admin_to_removal(watchdesk):
    assert "must be an admin" in act(watchdesk, "user", "add", "oli", "--role", "operator", status=1).stderr
    assert re.fullmatch(r"([0-9A-F]{4}-){7}[0-9A-F]{4}", set_up(watchdesk))
    assert "--by" in act(watchdesk, "user", "add", "eve", "--role", "admin", give=["eve"], status=1).stderr
    crlf = f"{passphrase('ada')}\r\n{passphrase('bo')}\r\n"
    watchdesk("user", "add", "bo", "--role", "operator", "--by", "ada", "--passphrase-stdin", stdin=crlf)
    assert "last admin" in act(watchdesk, "user", "remove", "ada", "--by", "ada", give=["ada"], status=1).stderr

    act(watchdesk, "user", "role", "bo", "investigator", "--by", "ada", give=["ada"])
    assert roles(watchdesk) == {"ada": "admin", "bo": "investigator"}
    act(watchdesk, "user", "role", "bo", "--role", "admin", "--by", "ada", give=["ada"])
    act(watchdesk, "user", "passphrase", "bo", give=["bo", "second"])
    act(watchdesk, "user", "passphrase", "bo", "--by", "ada", give=["ada", "third"])
    act(watchdesk, "user", "remove", "ada", "--by", "bo", give=["second"], status=1)
    assert "stdin ended" in act(watchdesk, "user", "passphrase", "bo", give=["third"], status=1).stderr
    removed = act(watchdesk, "user", "remove", "ada", "--by", "bo", give=["third"])

    # She was shown the recovery code, and typed his passphrase.
    assert re.fullmatch(r"Removed ada\.\n([0-9A-F]{4}-){7}[0-9A-F]{4}\n", removed.stdout)
    assert "set the passphrase of bo" in removed.stderr
    assert roles(watchdesk) == {"bo": "admin"}
    assert_not_stored(watchdesk.data_dir, map(passphrase, ["ada", "bo", "second", "third"]))


def test_the_recovery_code_sets_a_new_passphrase_once(watchdesk):
    watchdesk.add(RUN)
    first = set_up(watchdesk)
    second = act(watchdesk, "user", "recovery-code", "--by", "ada", give=["ada"]).stdout.strip()

    def recover(code, status):
        lines = f"{code}\n{passphrase('bo')}\n"
        return watchdesk("user", "recover", "bo", "--passphrase-stdin", stdin=lines, status=status).stdout.strip()

    assert recover(first, 1) == ""
    assert recover(second, 0) not in ("", first, second)
    assert recover(second, 1) == ""
    assert reveal(watchdesk, "bo", "r1", "/input/with").stdout == KEY


def test_a_recovery_code_that_nobody_read_is_not_confirmed(watchdesk):
    reading, writing = os.pipe()
    os.close(reading)
    command = watchdesk.command(*ADD_ADA, "--passphrase-stdin")
    done = subprocess.run(command, input=passphrase("ada").encode(), stdout=writing, env=environment(), check=False)
    os.close(writing)

    assert done.returncode == 1
    assert "recovery-code" in watchdesk("user", "list").stderr


def test_a_terminal_asks_twice_echoes_nothing_and_gets_escapes(watchdesk):
    note = "one\x1b[2J\u202e\r\ntwo\n"
    watchdesk.add(RUN | {"input": note, "classifications": [{"path": "/input", "class": "secret"}]})
    status, screen = at_terminal(watchdesk, ADD_ADA, [passphrase("ada"), "a slip of the hand"])
    assert (status, roles(watchdesk)) == (1, {})
    assert "differ" in screen
    assert at_terminal(watchdesk, ADD_ADA, [passphrase("ada")] * 2)[0] == 0

    args = ["reveal", value_id(watchdesk, "r1", "/input"), "--user", "ada", "--reason", "ticket"]
    status, screen = at_terminal(watchdesk, args, [passphrase("ada")])

    assert (status, screen.splitlines()[-2:]) == (0, [r"one\u{1b}[2J\u{202e}\r", "two"])
    assert passphrase("ada") not in screen
    assert reveal(watchdesk, "ada", "r1", "/input").stdout == note


@pytest.mark.parametrize("seed", range(8))
def test_a_kill_during_set_up_never_loses_the_keys(watchdesk, tmp_path, seed):
    watchdesk.add(RUN)
    started = time.monotonic()
    set_up(Watchdesk(shutil.copytree(watchdesk.data_dir, tmp_path / "rehearsal")))
    takes = time.monotonic() - started

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = watchdesk.command(*ADD_ADA, "--passphrase-stdin")
    with subprocess.Popen(command, env=environment(), start_new_session=True, **pipes) as process:
        process.stdin.write(passphrase("ada").encode())
        process.stdin.close()
        # Hashing takes nearly all of the time, so half of the kills aim at the few steps after the commit.
        if seed % 2:
            process.stderr.readline()
        time.sleep(random.Random(seed).uniform(0, 0.01 if seed % 2 else takes))
        stop(process, signal.SIGKILL)

    if not roles(watchdesk):
        set_up(watchdesk)
    assert reveal(watchdesk, "ada", "r1", "/input/with").stdout == KEY
    assert not list(watchdesk.data_dir.rglob("*.key"))
    watchdesk("audit", "verify")


def test_a_copy_of_the_database_gives_nothing_away_and_an_admin_restores_it(watchdesk, tmp_path):
    watchdesk.add(RUN)
    keys = [file.read_text() for file in (watchdesk.data_dir / "secrets").iterdir()]
    early, copy = Watchdesk(tmp_path / "early"), Watchdesk(tmp_path / "copy")
    early.data_dir.mkdir()
    shutil.copy(watchdesk.data_dir / "watchdesk.db", early.data_dir)
    code = set_up(watchdesk)
    copy.data_dir.mkdir()
    shutil.copy(watchdesk.data_dir / "watchdesk.db", copy.data_dir)

    assert len(keys) == 3
    for one in (early, copy):
        assert_not_stored(one.data_dir, [EMAIL, KEY, code, *keys])
        assert one.count() == 1
        assert "fingerprint key" in one("import", "-", stdin='{"id": "x", "status": "failed"}', status=1).stderr
        act(one, "user", "add", "eve", "--role", "admin", give=["eve"], status=1)

    assert reveal(copy, "ada", "r1", "/input/with").stdout == KEY
    copy.add(RUN | {"id": "r2"})
    found = act(copy, "find", "--user", "ada", "--json", give=["ada"], then=EMAIL)
    assert found.stdout.count('"external_id"') == 2
