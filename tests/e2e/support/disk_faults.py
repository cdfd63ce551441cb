"""What can go wrong with a data directory."""

import fcntl
import json
import random
import resource
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from support.programs import Watchdesk, binary, until


@contextmanager
def locked(watchdesk):
    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db", isolation_level=None, timeout=30)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def little_room(process):
    """No file of this process may grow past 1 MB."""
    before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1_000_000, before[1]))
    try:
        yield
    finally:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)


def bulky(name, size=50_000, **fields):
    """An execution that takes about 100 kB."""
    noise = random.Random(name).randbytes(size).hex(" ", 8)
    return json.dumps({"id": name, "status": "completed", "output": noise, **fields}).encode()


def damage(watchdesk):
    """Overwrites the start of the database, and returns what it holds then."""
    database = watchdesk.data_dir / "watchdesk.db"
    database.write_bytes(b"\xff" * 4096 + database.read_bytes()[4096:])
    return database.read_bytes()


def set_aside(watchdesk):
    return [path.read_bytes() for path in watchdesk.data_dir.glob("set-aside/*/watchdesk.db")]


class SmallDisk(ExitStack):
    """A tmpfs in a mount namespace of its own, which needs no root. Only programs from `program` see it at `path`."""

    def __init__(self, path, megabytes):
        super().__init__()
        self.path = path
        path.mkdir()
        script = f'mount -t tmpfs -o size={megabytes}m small "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
        self.holder = self.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert self.holder.stdout.readline() == b"mounted\n", "this test needs user namespaces"
        # The same folder, as the test itself reaches it.
        self.outside = Path(f"/proc/{self.holder.pid}/root{path}")

    def program(self, name):
        script = self.path.with_name(f"{self.path.name}-{name}")
        enter = f"nsenter --target {self.holder.pid} --user --mount --preserve-credentials"
        script.write_text(f'#!/bin/sh\nexec {enter} {shlex.quote(str(binary(name)))} "$@"\n')
        script.chmod(0o755)
        return script

    def watchdesk(self, data_dir=None):
        return Watchdesk(data_dir or self.path / "data", program=self.program("watchdesk"))

    def free(self):
        return shutil.disk_usage(self.outside).free

    def fill(self, leaving=0):
        """As another program would, at a moment at which the reserve is not lent to a write."""
        until(lambda: self._fill_unless_lent(leaving), "the reserve to be back")

    def _fill_unless_lent(self, leaving):
        with (self.outside / "data/reserve").open("rb") as reserve:
            fcntl.flock(reserve, fcntl.LOCK_EX)
            if not reserve.read(1):
                return False
            with (self.outside / "other").open("ab", buffering=0) as other, suppress(OSError):
                while (more := self.free() - leaving) > 0:
                    other.write(bytes(more))
            return True

    def clear(self):
        (self.outside / "other").unlink()
