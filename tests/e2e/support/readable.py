"""All that can be read in a data directory, in a form in which thousands of values can be looked for."""

import re
import shutil
import sqlite3
import tempfile
import unicodedata
from contextlib import closing
from pathlib import Path

from support.leaks import contents

# Random bytes spell a short name now and then, but not one of this many bytes.
SHORTEST_IN_BINARY = 8
PRINTABLE = re.compile(rb"[^\x00-\x1f\x7f]{%d,}" % SHORTEST_IN_BINARY)


def folded(text):
    """Without letter case and accents, as in the search index."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def strings(text):
    """The distinct stretches between quotes, with the escapes of JSON read at any depth."""
    found = set()
    for piece in set(text.split('"')):
        piece = re.sub(r"\\+u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), piece)
        found.add(re.sub(r"\\+[nt]", "\n", piece).replace("\\", ""))
    return found


def varint(data, at):
    value = 0
    while data[at] & 0x80:
        value, at = value << 7 | data[at] & 0x7F, at + 1
    return value << 7 | data[at], at + 1


def terms_of(leaf):
    """An FTS5 leaf ends with the offsets of its terms. Each leaves out the start that it shares with the last."""
    footer, start, term = int.from_bytes(leaf[2:4]), 0, b""
    while footer < len(leaf):
        gap, footer = varint(leaf, footer)
        start += gap
        shared, at = varint(leaf, start) if term else (0, start)
        length, at = varint(leaf, at)
        term = term[:shared] + leaf[at : at + length]
        yield term[1:].decode()


def index_terms(data_dir):
    """Read from the pages, which also hold what was deleted, and which an older SQLite refuses to search."""
    with tempfile.TemporaryDirectory() as folder:
        for file in Path(data_dir).glob("watchdesk.db*"):
            shutil.copy(file, folder)
        with closing(sqlite3.connect(Path(folder) / "watchdesk.db")) as connection:
            leaves = connection.execute("SELECT block FROM search_data WHERE id >> 37 AND NOT id >> 31 & 63").fetchall()
    return {term for (leaf,) in leaves for term in terms_of(leaf)}


def text_and_binary(data_dir):
    """The strings in logs, cells, packs and the index; and those that stand among other bytes, as in the WAL."""
    text, binary = index_terms(data_dir), set()
    for data in {data for _, data in contents(data_dir)}:
        try:
            text |= strings(data.decode())
        except UnicodeDecodeError:
            binary |= strings(b'"'.join(set(PRINTABLE.findall(data))).decode(errors="replace"))
    return text, binary
