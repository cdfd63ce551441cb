"""Kills `watchdesk serve` with SIGKILL at seeded moments, starts it again, and checks that nothing is lost."""

import argparse
import http.client
import itertools
import json
import random
import shutil
import signal
import sqlite3
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from support import mapped_http
from support.programs import PATIENCE, Server, Watchdesk, until
from support.release_fixture import RELEASES, assert_whole

SENDERS = 3
SYNCED = 50
OLD = 400


def spans_request(spans):
    """OTLP for (trace, span) numbers. Span 1 is a trace's root, and each span has a word to be searched for."""
    now = time.time_ns()
    text = [{"key": "input.value", "value": {"stringValue": "pelican for mira.holt@example.com"}}]
    spans = [
        {
            "traceId": f"{trace:032x}",
            "spanId": f"{span:016x}",
            "parentSpanId": f"{1:016x}" if span > 1 else "",
            "name": f"word{span}",
            "startTimeUnixNano": str(now - 1000),
            "endTimeUnixNano": str(now),
            "attributes": text,
        }
        for trace, span in spans
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def watch_for(check, what):
    """Closer than `until`, so that a moment is not missed."""
    deadline = time.monotonic() + PATIENCE
    while not check():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.001)


class Life:
    """One data directory, which lives through one kill of each kind. Each returns where the kill landed."""

    def __init__(self, folder, chance, app):
        self.folder, self.chance, self.app = folder, chance, app
        self.watchdesk = Watchdesk(folder / "data")
        self.database = self.watchdesk.data_dir / "watchdesk.db"
        self.traces, self.acknowledged = itertools.count(1), set()

    def number(self, sql):
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True, timeout=PATIENCE)) as database:
            return database.execute(sql).fetchone()[0]

    def old_left(self):
        return self.number("SELECT count(*) FROM executions WHERE source = 'old'")

    def configure(self, toml):
        (self.folder / "config.toml").write_text(toml)
        self.watchdesk("config", "apply", self.folder / "config.toml")

    @contextmanager
    def serving(self, how=signal.SIGKILL):
        server = Server(self.watchdesk, self.folder / "serve.log")
        try:
            yield server
        finally:
            status = server.stop(how)
        assert how != signal.SIGKILL or status == -signal.SIGKILL, server.log.read_text()

    @contextmanager
    def under_load(self):
        """Senders go on until the kill cuts them off."""

        def send(server, chance):
            while True:
                spans = [(trace, span) for trace in itertools.islice(self.traces, 3) for span in range(1, 6)]
                chance.shuffle(spans)
                for part in (spans[:8], spans[8:]):
                    try:
                        status, _ = server.request("/v1/traces", spans_request(part))
                    except (OSError, http.client.HTTPException):
                        return
                    assert status in (200, 503)
                    self.acknowledged.update(part if status == 200 else [])

        with ThreadPoolExecutor(SENDERS) as pool, self.serving() as server:
            assert server.url
            senders = [pool.submit(send, server, random.Random(self.chance.random())) for _ in range(SENDERS)]
            yield
        for sender in senders:
            sender.result()

    def linger(self, most):
        time.sleep(most * self.chance.random() ** 2)

    def creation(self):
        with self.serving():
            watch_for(self.database.exists, "the database")
            self.linger(0.04)
        sizes = ", ".join(f"{path.name} {path.stat().st_size} B" for path in sorted(self.database.parent.glob("*.db*")))
        return f"left {sizes}"

    def upgrade(self):
        """Of the oldest release's data directory, beside this one."""
        release, old = min(RELEASES.iterdir()), Life(self.folder / "old", self.chance, self.app)
        shutil.copytree(release / "data", old.watchdesk.data_dir)
        log = old.database.with_name("watchdesk.db-wal")
        with old.serving():
            watch_for(log.exists, "the database to be opened")
            self.linger(0.03)
        # A copy, so that looking recovers nothing.
        seen = Life(self.folder / "seen", self.chance, self.app)
        shutil.copytree(old.watchdesk.data_dir, seen.watchdesk.data_dir)
        assert_whole(old.watchdesk, release)
        old.watchdesk("check")
        old.watchdesk("audit", "verify")
        return f"left schema {seen.number('PRAGMA user_version')} of {old.number('PRAGMA user_version')}"

    def ingest(self):
        self.configure("accounts.lock_after_seconds = 600")
        goal = self.chance.randrange(1, 600)
        with self.under_load():
            watch_for(lambda: len(self.acknowledged) >= goal, "acknowledgements")
            self.linger(0.6)
        return f"{self.number('SELECT count(*) FROM unindexed')} parts were not indexed"

    def sync(self):
        for number in range(SYNCED):
            self.app.add(f"run-{number}", when=mapped_http.ago(minutes=10 * number))
        mapped_http.connect(self.watchdesk, self.app.url, mapped_http.KADEMI)
        goal = self.chance.randrange(3, SYNCED)
        with self.under_load():
            watch_for(lambda: len(self.app.calls) >= goal, "the source to be called")
            self.linger(0.02)
        synced = self.number("SELECT count(*) FROM executions WHERE source = 'app'")
        return f"{synced} of {SYNCED} runs were synced"

    def pruning(self):
        steps = [{"id": str(number), "name": f"word{number}", "output": "pelican"} for number in range(1, 4)]
        old = {"status": "completed", "started_at": mapped_http.ago(days=100), "steps": steps}
        runs = [old | {"id": f"old-{number}"} for number in range(OLD)]
        self.watchdesk.add(*runs, old | {"id": "parked", "status": "awaiting_approval"}, source="old")
        self.configure("retention.max_age_days = 30")
        # 1 lets the kill land in what follows the removals: compacting the index, and shrinking the file.
        goal = self.chance.choice([1, *range(OLD, 1, -100)])
        with self.under_load():
            watch_for(lambda: self.old_left() <= goal, "pruning")
            self.linger(0.05)
        halves = "source = 'old' AND (SELECT count(*) FROM steps WHERE part >> 21 = key) <> 3"
        assert self.number(f"SELECT count(*) FROM executions WHERE {halves}") == 0
        return f"{self.old_left() - 1} of {OLD} old runs were left"

    def verify(self):
        watchdesk = self.watchdesk
        with self.serving(signal.SIGTERM) as server:
            assert server.request("/healthz")[0] == 200
            until(lambda: self.old_left() <= 1, "pruning to finish")
            synced = "SELECT count(*) FROM executions WHERE source = 'app'"
            until(lambda: self.number(synced) == len(self.app.runs), "sync to finish")
            until(lambda: self.number("SELECT count(*) FROM unindexed") == 0, "the index to catch up")

        runs = [json.loads(line) for line in watchdesk("export").stdout.splitlines()]
        stored = {(run["id"], step["id"]) for run in runs for step in run["steps"]}
        lost = {(f"{trace:032x}", f"{span:016x}") for trace, span in self.acknowledged} - stored
        assert not lost, f"{len(lost)} acknowledged spans are gone"
        assert watchdesk.count() == len(runs) == self.number("SELECT count(*) FROM executions")
        assert self.number("SELECT total(step_count) FROM executions") == len(stored)
        for status, count in Counter(run["status"] for run in runs).items():
            assert watchdesk.count(f"status:{status} since:365d") == count
        for word in ("word1", "word4"):
            assert watchdesk.count(word) == sum(any(step["name"] == word for step in run["steps"]) for run in runs)
        watchdesk("check")
        watchdesk("audit", "verify")
        return runs


KINDS = [Life.creation, Life.upgrade, Life.ingest, Life.sync, Life.pruning]


def kill_and_verify(folder, moments, seed):
    """Returns how many spans were acknowledged in all."""
    total = 0
    for first in range(0, moments, len(KINDS)):
        home = folder / str(first + 1)
        home.mkdir()
        with mapped_http.serve() as app:
            life = Life(home, random.Random(f"{seed} {first}"), app)
            for moment, kind in enumerate(KINDS[: moments - first], first + 1):
                print(f"{moment:3} {kind.__name__:9} {kind(life)}", flush=True)
                runs = life.verify()
                assert [run["id"] for run in runs if run["source"] == "old"] == ["parked"] * (kind is Life.pruning)
        total += len(life.acknowledged)
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moments", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="watchdesk-kills-") as name:
        acknowledged = kill_and_verify(Path(name), options.moments, options.seed)
    print(f"After {options.moments} kills, all {acknowledged} acknowledged spans were there.")
