"""Looks for protected values in everything that Watchdesk wrote."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import zstandard

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SQLITE_MAGIC = b"SQLite format 3\0"
PROTECTED_IN_SAMPLE = [
    "Ines Okafor",
    "ines.okafor@example.com",
    "DE89370400440532013000",
    "4111 1111 1111 1111",
    "12 Linden Row",
    "t.berg@example.org",
]


def inflated(data):
    """Every zstd frame in `data` that can be read."""
    at = data.find(ZSTD_MAGIC)
    while at >= 0:
        try:
            yield zstandard.ZstdDecompressor().decompressobj().decompress(memoryview(data)[at:])
        except zstandard.ZstdError:
            # In a raw file, a frame may be cut by a page's end. It is read whole from its row.
            yield b""
        at = data.find(ZSTD_MAGIC, at + 1)


def cells(database):
    """Every text and blob in a database. Reads a copy, since opening the original would fold its WAL away."""
    with tempfile.TemporaryDirectory() as folder:
        for file in (database, database.with_name(database.name + "-wal")):
            if file.exists():
                shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder) / database.name)) as connection:
            connection.text_factory = bytes
            # A virtual table keeps its data in ordinary ones.
            tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
            for (table,) in connection.execute(tables).fetchall():
                for row in connection.execute(f'SELECT * FROM "{table.decode()}"'):
                    yield from ((table.decode(), cell) for cell in row if isinstance(cell, bytes))


def contents(data_dir):
    """Pairs of a place and the bytes there: each file raw, each database cell, and each of those decompressed."""
    for file in sorted(path for path in Path(data_dir).rglob("*") if path.is_file()):
        raw = file.read_bytes()
        places = [(file.name, raw)]
        if raw.startswith(SQLITE_MAGIC):
            places += [(f"{file.name}, table {table}", cell) for table, cell in cells(file)]
        for place, data in places:
            yield place, data
            yield from ((f"{place}, decompressed", frame) for frame in inflated(data))


def places_holding(data_dir, values):
    """Pairs of a value and a place that holds it, in any letter case."""
    needles = {value: value.encode().lower() for value in values}
    found = set()
    for place, data in contents(data_dir):
        data = data.lower()
        found |= {(value, place) for value, needle in needles.items() if needle in data}
    return sorted(found)


def assert_not_stored(data_dir, values):
    assert (Path(data_dir) / "watchdesk.db").exists(), f"{data_dir} is no data directory"
    found = places_holding(data_dir, values)
    assert not found, f"stored in clear: {found}"
