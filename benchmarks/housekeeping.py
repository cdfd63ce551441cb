"""The longest wait of a steady sender during each kind of housekeeping, and the time of one erasure at two sizes."""

import json
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from load import Writer
from measuring import Bench, expect, row, send, table
from receivers import LONGEST_WAIT, number_in, wait_until_searchable
from support.programs import ROOT, Server, Watchdesk, environment, until

JSON = {"Content-Type": "application/json"}
PASSPHRASE = "a passphrase for measuring"
ADMIN = ("--by", "ada", "--passphrase-stdin")
REASON = ("--reason", "measuring")
CUSTOMER = "mira.holt@example.com"
RULES = '[[masking.rules]]\nkey = "locker"\n[[prices]]\nmodel = "atlas-*"\ninput = 2.5\noutput = 10\n'
LONG_AGO = 1_600_000_000
BEHIND = "SELECT EXISTS (SELECT 1 FROM sweeps UNION SELECT 1 FROM unsummarised UNION SELECT 1 FROM deriving)"


def command(watchdesk: Watchdesk, *args: object, stdin: str = PASSPHRASE) -> str:
    done = subprocess.run(
        watchdesk.command(*args), input=f"{stdin}\n", env=environment(), capture_output=True, text=True
    )
    expect(done.returncode, 0, f"{args[0]} ({done.stderr[-200:]})")
    return done.stdout


def number(watchdesk: Watchdesk, sql: str) -> int:
    return number_in(watchdesk.data_dir / "watchdesk.db", sql)


def settle(watchdesk: Watchdesk) -> None:
    until(lambda: not number(watchdesk, BEHIND), "the rows", LONGEST_WAIT)
    wait_until_searchable(watchdesk)


def push(server: Server, runs: Iterable[dict]) -> None:
    lines = list(map(json.dumps, runs))
    send(
        server.listen,
        "/v1/executions",
        ("\n".join(lines[at : at + 200]).encode() for at in range(0, len(lines), 200)),
        JSON,
    )


@contextmanager
def sending(server: Server, title: str) -> Iterator[None]:
    """Sends 20 runs a second until the block ends, and prints the longest wait for a 200."""
    waits, has_ended = [], threading.Event()

    def sender() -> None:
        while not waits or not has_ended.wait(0.05):
            began = time.monotonic()
            push(server, [{"id": f"steady-{time.time_ns()}", "status": "completed", "output": "on time"}])
            waits.append(time.monotonic() - began)

    thread, began = threading.Thread(target=sender), time.monotonic()
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
    row(title, f"{time.monotonic() - began:.1f} s", f"{max(waits) * 1000:.0f} ms")


def ordinary(texts: list[str], numbers: range) -> Iterator[dict]:
    """Every tenth is old, and every tenth has a value for the rule."""
    for n in numbers:
        call = {"kind": "model", "model": "atlas-1", "input_tokens": 900, "output_tokens": 90}
        steps = [call | {"id": str(s), "output": texts[(n * 7 + s) % len(texts)]} for s in range(5)]
        run = {"id": f"run-{n}", "status": "completed", "steps": steps}
        yield run | [{"started_at": LONG_AGO + n}, {"input": {"locker": f"blue heron {n}"}}, {}][min(n % 10, 2)]


def long_run(server: Server, name: str, steps: int) -> None:
    """In pieces, as an exporter sends one."""
    for start in range(0, steps, 2000):
        piece = [{"id": str(n)} for n in range(start, min(start + 2000, steps))]
        push(server, [{"id": name, "status": "completed", "started_at": LONG_AGO, "steps": piece}])


def erase_one(watchdesk: Watchdesk, server: Server, texts: list[str], word: str) -> None:
    push(server, [{"id": word, "status": "completed", "subject": word, "output": f"{word} {texts[0]}"}])
    settle(watchdesk)
    megabytes = (watchdesk.data_dir / "watchdesk.db").stat().st_size / 1e6
    with sending(server, f"Erasing one run from {megabytes:,.0f} MB, with signing in"):
        command(watchdesk, "erase", word, *ADMIN, *REASON)
    found = subprocess.run(["grep", "-rlF", word[2:], watchdesk.data_dir], capture_output=True, text=True)
    expect(found.stdout, "", "the files that hold the erased run")


def upgrade(bench: Bench, copies: int) -> None:
    """The runs that the first release stored, copied that many times."""
    watchdesk = bench.watchdesk("released")
    shutil.copytree(ROOT / "tests/fixtures/upgrades/0.1.0-spans/data", watchdesk.data_dir)
    database = watchdesk.data_dir / "watchdesk.db"
    with closing(sqlite3.connect(database)) as sql, sql:
        (last,) = sql.execute("SELECT max(key) FROM executions").fetchone()
        steps = ", ".join(name for (name,) in sql.execute("SELECT name FROM pragma_table_info('steps') WHERE cid"))
        for keys in range(last, last * copies, last):
            values = {"keys": keys, "last": last, "parts": keys << 21, "end": (last + 1) << 21}
            for statement in (
                """INSERT INTO executions (key, id, first_seen_at, sort_at, external_id)
                   SELECT key + :keys, printf('%0*x', length(id), key + :keys), first_seen_at, sort_at, external_id
                   FROM executions WHERE key <= :last""",
                "INSERT INTO parts SELECT id + :parts, body FROM parts WHERE id < :end",
                "INSERT INTO passages SELECT part + :parts, digest, users FROM passages WHERE part < :end",
                f"INSERT INTO steps SELECT part + :parts, {steps} FROM steps WHERE part < :end",
            ):
                sql.execute(statement, values)
    megabytes, began = database.stat().st_size / 1e6, time.monotonic()
    with bench.serve(watchdesk) as server:
        push(server, [{"id": "first", "status": "completed"}])
        row(
            f"From starting `serve` on {megabytes:,.0f} MB of version 0.1.0 to the first 200",
            "",
            f"{(time.monotonic() - began) * 1000:.0f} ms",
        )
        with sending(server, "Reading all of that again, with a command beside it"):
            command(watchdesk, "list", "--count")
            until(lambda: not number(watchdesk, "SELECT count(*) FROM outdated_masks"), "masking", LONGEST_WAIT)
            settle(watchdesk)


def run(bench: Bench, scale: float) -> None:
    writer, watchdesk = Writer(random.Random(1)), bench.watchdesk()
    texts = [writer.text(3000) for _ in range(2000)]
    runs, many, steps = (round(size * scale) for size in (80_000, 50_000, 1_000_000))
    command(watchdesk, "user", "add", "ada", "--role", "admin", "--passphrase-stdin")
    table("Housekeeping", "Takes", "Longest wait")
    with bench.serve(watchdesk) as server:
        push(server, ordinary(texts, range(runs // 10)))
        erase_one(watchdesk, server, texts, "zqfirstwombat")
        push(server, ordinary(texts, range(runs // 10, runs)))
        with sending(server, "Indexing, and merging the index"):
            settle(watchdesk)
        erase_one(watchdesk, server, texts, "zqsecondwombat")
        with sending(server, "A backup"):
            command(watchdesk, "backup", bench.folder / "backup.db")
        (bench.folder / "backup.db").unlink()
        (rules := bench.folder / "rules.toml").write_text(RULES)
        with sending(server, f"A new rule with `--stored` and a new price, for {runs:,} runs"):
            command(watchdesk, "config", "apply", rules, "--stored", *ADMIN)
            settle(watchdesk)

        push(
            server,
            ({"id": f"mira-{n}", "status": "completed", "input": f"order {n} of {CUSTOMER}"} for n in range(many)),
        )
        settle(watchdesk)
        find = ("find", "--user", "ada", "--passphrase-stdin", "--json")
        found = json.loads(command(watchdesk, *find, stdin=f"{PASSPHRASE}\n{CUSTOMER}"))
        with sending(server, f"Erasing {many:,} runs by value"):
            command(watchdesk, "erase", "--fingerprint", found["fingerprint"], *ADMIN, *REASON)
        expect(number(watchdesk, "SELECT count(*) FROM executions WHERE external_id LIKE 'mira-%'"), 0, "erased runs")

        words = round(2_000_000 * scale)
        push(server, [{"id": "wordy", "status": "completed", "output": " ".join(f"w{n:x}" for n in range(words))}])
        with sending(server, f"Indexing a text of {words:,} distinct words"):
            settle(watchdesk)
        with sending(server, "Erasing it"):
            command(watchdesk, "erase", "wordy", *ADMIN, *REASON)

        with sending(server, f"Adding up two runs that grow to {steps:,} steps"):
            for name in ("long-erased", "long-pruned"):
                long_run(server, name, steps)
            settle(watchdesk)
        with sending(server, "Erasing one of them"):
            command(watchdesk, "erase", "long-erased", *ADMIN, *REASON)
        with sending(server, f"Pruning the other, and {runs // 10:,} more"):
            command(watchdesk, "prune", "--older-than", "365d", *ADMIN)
        expect(number(watchdesk, "SELECT count(*) FROM steps"), (runs - len(range(0, runs, 10))) * 5, "the steps left")
    command(watchdesk, "check")
    upgrade(bench, max(2, round(2000 * scale)))
