"""Ctrl-Z on a command that writes."""

import fcntl
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

from support.programs import environment, until


def has_a_writer(watchdesk):
    with (watchdesk.data_dir / "locks" / "writer").open() as turn:
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_a_command_is_suspended_only_between_two_transactions(watchdesk, tmp_path):
    watchdesk.add({"id": "first", "status": "completed"})
    (file := tmp_path / "run.json").write_text(json.dumps({"id": "second", "status": "completed"}))
    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db")) as database:
        # It keeps the command in its turn.
        database.execute("BEGIN IMMEDIATE")
        # The system drops the signal for a group that has no parent in its session.
        command = subprocess.Popen(watchdesk.command("import", file), env=environment(), process_group=0)
        until(lambda: has_a_writer(watchdesk), "the command's turn")
        command.send_signal(signal.SIGTSTP)
    try:
        assert os.WIFSTOPPED(os.waitpid(command.pid, os.WUNTRACED)[1])
        watchdesk.add({"id": "meanwhile", "status": "completed"})
    finally:
        command.send_signal(signal.SIGCONT)
    assert (command.wait(), watchdesk.count()) == (0, 3)
