"""The overview, Problems, what stands out and the breakdowns, timed in the real window and checked against the load."""

import math
import sqlite3
import statistics
from datetime import UTC, datetime

from load import AGENTS, DAY, END, FAILURES, INCIDENT, REVISIONS
from measuring import TIMED_CALL, expect
from support.window import Window

DEGRADED = "status = 'completed' AND fault != ''"
SUMS = f"count(*), total(status = 'failed'), total({DEGRADED}), total(tokens)"
WEEK = 7 * DAY
# The first call may wait for a window that is still starting.
TRIALS = 3
# The load's own runs, without those that arrive meanwhile.
UNTIL = f"until:{datetime.fromtimestamp(END - 1, UTC):%FT%T}.999999Z"
LAST_WEEK = f"since:{datetime.fromtimestamp(END - WEEK, UTC):%FT%TZ}"
OVERVIEWS = {
    "of all of them": ("", "TRUE"),
    "of one agent in production": (
        f"agent:{AGENTS[0]} environment:production",
        f"agent = '{AGENTS[0]}' AND environment = 'production'",
    ),
    "of one plan": ("meta.plan:pro", "plan = 'pro'"),
    "of a week, with the week before": (LAST_WEEK, f"at >= {(END - WEEK) * 1000}"),
}


def sums(totals: dict) -> tuple[int, ...]:
    return totals["runs"], totals["failed"], totals["degraded"], totals["tokens"] or 0


class Figures:
    """Asks the window, and works out each answer from the table `runs`."""

    def __init__(self, window: Window, sql: sqlite3.Connection) -> None:
        self.window, self.sql = window, sql
        self.took: dict[str, float] = {}

    def ask(self, what: str, command: str, query: str, **arguments: object) -> dict:
        trials = [
            self.window.js(TIMED_CALL, command, {"query": f"{query} {UNTIL}", **arguments}) for _ in range(TRIALS)
        ]
        self.took[what] = statistics.median(took for _, took in trials)
        return trials[0][0]

    def p95(self, condition: str, count: int) -> int:
        ordered = f"SELECT duration FROM runs WHERE {condition} ORDER BY 1"
        return self.sql.execute(f"{ordered} LIMIT 1 OFFSET {math.ceil(count * 95 / 100) - 1}").fetchone()[0]

    def overviews(self) -> None:
        for name, (query, condition) in OVERVIEWS.items():
            found = self.ask(what := f"The overview {name}", "overview", query)
            wanted = self.sql.execute(f"SELECT {SUMS} FROM runs WHERE {condition}").fetchone()
            expect((sums(found["totals"]), found["duration"]["p95"]), (wanted, self.p95(condition, wanted[0])), what)
            expect(sum(bucket["degraded"] for bucket in found["histogram"]), wanted[2], what)
        marked = self.ask("The charts' new revisions", "releases", f"agent:{AGENTS[0]}")
        expect([one["revision"] for one in marked], REVISIONS[1:], "the new revisions")

    def breakdowns(self) -> None:
        for field in ("agent", "revision", "model", "tool", "user", "meta.plan"):
            groups = self.ask(what := f"A breakdown by {field}", "breakdown", "", field=field, limit=50)["groups"]
            column = field.removeprefix("meta.")
            wanted = self.sql.execute(f"SELECT {column}, {SUMS} FROM runs GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50")
            expect([(group["value"], *sums(group)) for group in groups], wanted.fetchall(), what)

    def stands_out(self, what: str, query: str) -> dict[str, str]:
        findings = self.ask(f"What stands out {what}", "stands_out", query)["findings"]
        return {one["field"].removeprefix("meta."): one["value"] for one in findings}

    def problems(self) -> None:
        problems = self.ask("Problems", "problems", "")["problems"]
        failures = sorted(one["runs"] for one in problems if one["kind"] == "failure")
        wanted = self.sql.execute("SELECT count(*) FROM runs WHERE failure != '' GROUP BY failure ORDER BY 1")
        expect((len(failures), failures), (len(FAILURES), [count for (count,) in wanted]), "the failures")
        [incident] = [one for one in problems if "The bank refused" in one["title"]]
        expect(self.stands_out("in the incident", f"problem:{incident['id']}"), INCIDENT, "the incident's causes")
        expect(self.stands_out("in all failures", "status:failed"), {}, "what stands out in random failures")
        expect(self.stands_out("in slow runs", "duration:>500s"), {}, "what stands out in random durations")


def measure(window: Window, sql: sqlite3.Connection) -> dict[str, float]:
    """Milliseconds, by what was asked."""
    figures = Figures(window, sql)
    figures.overviews()
    figures.breakdowns()
    figures.problems()
    return figures.took
