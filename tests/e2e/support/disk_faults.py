"""What can go wrong with a data directory."""

import json
import random
import resource
import sqlite3
from contextlib import closing, contextmanager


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


def bulky(name):
    """An execution that takes about 100 kB."""
    noise = random.Random(name).randbytes(50_000).hex(" ", 8)
    return json.dumps({"id": name, "status": "completed", "output": noise}).encode()


def damage(watchdesk):
    """Overwrites the start of the database, and returns what it holds then."""
    database = watchdesk.data_dir / "watchdesk.db"
    database.write_bytes(b"\xff" * 4096 + database.read_bytes()[4096:])
    return database.read_bytes()


def set_aside(watchdesk):
    return [path.read_bytes() for path in watchdesk.data_dir.glob("set-aside/*/watchdesk.db")]
