"""Filling a database with a million small executions, and then querying and launching it in the real window."""

import itertools
import random
import sqlite3
import statistics
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import figures
from load import AGENTS, DAY, END, SOURCES, START, STATUSES, TYPES, WORDS, Run, small_runs
from measuring import LAUNCHES, PAGE_ROWS, Bench, counts, expect, mebibytes, p95, page, row, send, table
from receivers import wait_until_searchable
from support.programs import Watchdesk
from support.screens import go_to
from support.window import Window

RUNS_A_REQUEST = 500
MIXES = 60
JSON = {"Content-Type": "application/json"}

FIRST_DRAWN = """
const [selector] = arguments;
return new Promise(function look(done) {
  document.querySelector(selector) ? requestAnimationFrame(() => done(Date.now())) : setTimeout(look, 5, done);
});
"""


class Case(NamedTuple):
    query: str
    # The same in the checker's SQL.
    condition: str
    sort: str = "time"
    # The page starts at this many milliseconds since 1970.
    depth: int | None = None


SEARCHES = [Case(word, f"instr(words, '{word}')") for word in WORDS.values()]
OTHERS = [
    Case("", "TRUE", "duration"),
    Case("status:failed", "status = 'failed'", "tokens"),
    Case("duration:>990s", "duration > 990000"),
    Case("trigger:webhook", "trigger = 'webhook'"),
    Case("tool:pay_out", "tool = 'pay_out'"),
    Case("tool:none", "tool = 'none'"),
    Case("-tool:pay_out trigger:api", "tool != 'pay_out' AND trigger = 'api'", "tokens"),
    Case(f"source:staging {WORDS['common']}", f"source = 'staging' AND instr(words, '{WORDS['common']}')", "duration"),
]


def mixes() -> Iterator[Case]:
    """Any mix of the filter controls, at any depth."""
    rng = random.Random(1)
    for _ in range(MIXES):
        terms = []
        for name, values in (("status", STATUSES), ("source", SOURCES), ("agent", AGENTS), ("type", TYPES)):
            if rng.random() < 0.45:
                chosen = rng.sample(list(values), rng.randint(1, 2))
                terms.append((f"{name}:{','.join(chosen)}", f"{name} IN ({', '.join(map(repr, chosen))})"))
        ends = sorted(rng.randrange(START, END) for _ in range(2))
        for name, operator, at in zip(("since", "until"), (">=", "<="), ends, strict=True):
            if rng.random() < 0.45:
                terms.append((f"{name}:{datetime.fromtimestamp(at, UTC):%FT%TZ}", f"at {operator} {at * 1000}"))
        query, condition = " ".join(term for term, _ in terms), " AND ".join(["TRUE", *(sql for _, sql in terms)])
        yield Case(query, condition, depth=rng.choice([None, rng.randrange(*ends) * 1000]))


class Checker:
    """Works out every answer apart from Watchdesk, from what the generator said."""

    def __init__(self) -> None:
        self.sql = sqlite3.connect(":memory:")
        self.sql.execute(f"CREATE TABLE runs ({', '.join(Run._fields)})")
        self.known: dict[Case, tuple[list[int], int]] = {}

    def noting(self, runs: Iterable[tuple[Run, str]]) -> Iterator[bytes]:
        runs = iter(runs)
        while batch := list(itertools.islice(runs, RUNS_A_REQUEST)):
            self.sql.executemany(f"INSERT INTO runs VALUES ({','.join('?' * len(Run._fields))})", (r for r, _ in batch))
            yield "\n".join(document for _, document in batch).encode()

    def answer(self, case: Case) -> tuple[list[int], int]:
        """The sort values of the page's rows, and the number of matches."""
        if case not in self.known:
            column, within = {"time": "at"}.get(case.sort, case.sort), f"FROM runs WHERE {case.condition}"
            deep = f"AND at < {case.depth}" if case.depth else ""
            values = self.sql.execute(f"SELECT {column} {within} {deep} ORDER BY 1 DESC LIMIT {PAGE_ROWS}")
            self.known[case] = (
                [value for (value,) in values],
                self.sql.execute(f"SELECT count(*) {within}").fetchone()[0],
            )
        return self.known[case]


def sort_value(summary: dict, sort: str) -> int:
    if sort == "time":
        return round(datetime.fromisoformat(summary["started_at"]).timestamp() * 1000)
    return summary[{"duration": "duration_ms", "tokens": "input_tokens"}[sort]]


def ask(window: Window, checker: Checker, cases: list[Case], as_of: int) -> tuple[list[float], list[float]]:
    """Milliseconds for each case's page and for its counts."""
    took = []
    for case in cases:
        after = case.depth and {"value": str(case.depth * 1000), "id": "0" * 16}
        found, page_ms = page(window, case.query, sort=case.sort, after=after, as_of=as_of)
        counted, counts_ms = counts(window, case.query, as_of)
        values, total = checker.answer(case)
        drawn = sum(one["count"] for bucket in counted["histogram"] for one in bucket["counts"])
        expect([sort_value(one, case.sort) for one in found["rows"]], values, f"the page of {case}")
        expect((counted["total"], drawn), (total, total), f"the counts of {case}")
        took.append((page_ms, counts_ms))
    return [one for one, _ in took], [one for _, one in took]


def queries(window: Window, checker: Checker, as_of: int) -> dict[str, float]:
    pages, tallies = ask(window, checker, list(mixes()), as_of)
    times = {"A page under the filter controls, p95": p95(pages), "Their counts and histogram, p95": p95(tallies)}
    slow = []
    for name, case in zip(WORDS, SEARCHES, strict=True):
        pages, tallies = ask(window, checker, [case] * 5, as_of)
        times[f"First page of a search, {name} word, slowest of 5"] = max(pages)
        slow += tallies
    pages, tallies = ask(window, checker, OTHERS, as_of)
    return times | {"Other queries and sorts, slowest page": max(pages), "Their slowest counts": max(slow + tallies)}


def fill(bench: Bench, watchdesk: Watchdesk, checker: Checker, count: int) -> None:
    bodies = list(checker.noting(small_runs(count)))
    tenth, rates = len(bodies) // 10, []
    with bench.serve(watchdesk) as server:
        for part in (bodies[:tenth], bodies[tenth : 2 * tenth], bodies[2 * tenth : -tenth], bodies[-tenth:]):
            began = time.monotonic()
            send(server.listen, "/v1/executions", part, JSON)
            rates.append(len(part) * RUNS_A_REQUEST / (time.monotonic() - began))
            wait_until_searchable(watchdesk)
        peak = mebibytes(server.process.pid, "VmHWM")
    table(f"Filling with {count:,} executions", "Measured")
    row("The first tenth", f"{rates[0]:,.0f} a second")
    row("The second tenth", f"{rates[1]:,.0f} a second")
    row("The last tenth", f"{rates[3]:,.0f} a second ({rates[3] / rates[1] - 1:+.0%} on the second)")
    row("Peak memory of `serve`", f"{peak:.0f} MiB")


def launch(bench: Bench, watchdesk: Watchdesk, drawn: str) -> float:
    """Seconds from asking WebDriver for the program to the first frame that holds `drawn`, as a median."""
    took = []
    for _ in range(LAUNCHES):
        with bench.window(watchdesk) as window:
            took.append(window.js(FIRST_DRAWN, drawn) / 1000 - window.launched_at)
    return statistics.median(took)


def run(bench: Bench, count: int) -> None:
    watchdesk, checker = bench.watchdesk(), Checker()
    fill(bench, watchdesk, checker, count)

    empty, filled = launch(bench, bench.watchdesk("empty"), ".welcome"), launch(bench, watchdesk, '[role="option"]')
    row("Launch with an empty database", f"{empty:.2f} s")
    row("Launch to a filled list", f"{filled:.2f} s ({filled / empty:.2f} times)")

    more = list(Checker().noting(small_runs(count // 3, END, DAY)))
    with bench.window(watchdesk) as window:
        # There the page itself asks for nothing.
        go_to(window, "Audit")
        as_of = page(window, "")[0]["as_of"]
        summed = figures.measure(window, checker.sql)
        quiet, done = queries(window, checker, as_of), threading.Event()
        coming = itertools.takewhile(lambda _: not done.is_set(), more)
        sender = threading.Thread(target=send, args=(window.listen, "/v1/executions", coming, JSON))
        sender.start()
        busy = queries(window, checker, as_of)
        expect(sender.is_alive(), True, "ingest lasting as long as the queries")
        done.set()
        sender.join()
    table("Figures", f"Median of {figures.TRIALS}")
    for what, took in summed.items():
        row(what, f"{took:.0f} ms")
    table("Query", "Alone", "During ingest")
    for what, took in quiet.items():
        row(what, f"{took:.0f} ms", f"{busy[what]:.0f} ms")
