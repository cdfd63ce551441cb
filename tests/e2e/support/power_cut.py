"""Cuts the power at seeded moments, by rebuilding the disk from nothing but what had been synced by then.

One life of a data directory is recorded, with every sync and every acknowledgement. A moment is a number of syncs.
"""

import argparse
import fcntl
import json
import random
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from support.killing import spans_request
from support.mapped_http import ago
from support.people import EMAIL, act, reveal, set_up
from support.programs import Server, Watchdesk, environment

SECTOR = 4096
DATA = "new/data"
SENDERS = 2


class Recording:
    """All that programs with `env` sync below `disk`."""

    def __init__(self, folder):
        self.disk, self.syncs, library = folder.resolve() / "disk", folder / "syncs", folder / "record_syncs.so"
        self.disk.mkdir()
        self.syncs.mkdir()
        (self.syncs / "count").touch()
        source = Path(__file__).with_name("record_syncs.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        self.env = {"LD_PRELOAD": library, "RECORD_SYNCS": self.syncs}

    def now(self):
        return (self.syncs / "count").stat().st_size

    def _sync(self, number):
        """What was synced, a folder by its path or a file by its inode, and where its state is kept."""
        record = self.syncs / str(number)
        if record.with_suffix(".folder").is_symlink():
            return record.with_suffix(".folder").readlink(), record.with_suffix(".names")
        file = record.with_suffix(".file")
        return file.exists() and file.stat().st_ino, record.with_suffix(".bytes")

    def rebuild(self, moment, target, chance=None):
        """With `chance`, a random part of the sync that was under way has reached the disk too."""
        synced = dict(map(self._sync, range(1, moment + 1)))
        under_way = dict([self._sync(moment + 1)] if chance and moment < self.now() else [])

        def content(inode):
            old = synced[inode].read_bytes() if inode in synced else b""
            if inode not in under_way:
                return old
            new = under_way[inode].read_bytes()
            length = len(chance.choice([old, new]))
            versions = [version.ljust(length, b"\0")[:length] for version in (old, new)]
            return b"".join(chance.choice(versions)[at : at + SECTOR] for at in range(0, length, SECTOR))

        def write(folder, to):
            to.mkdir()
            versions = [
                {entry.name: entry for entry in state[folder].iterdir()} if folder in state else {}
                for state in ([synced, under_way] if folder in under_way else [synced])
            ]
            for name in sorted(set().union(*versions)):
                entry = (chance.choice(versions) if chance else versions[0]).get(name)
                if entry and entry.is_dir():
                    write(folder / name, to / name)
                elif entry and name != "reserve":
                    (to / name).write_bytes(content(entry.stat().st_ino))

        write(self.disk, target)


class Aftermath:
    """A disk when the power is back."""

    def __init__(self, disk):
        self.disk, self.watchdesk = disk, Watchdesk(disk / DATA)
        # Before any command runs, since a sign-in would remove them.
        self.open_keys = list(disk.rglob("*.key"))
        self.runs = {run["id"]: run for run in map(json.loads, self.watchdesk("export").stdout.splitlines())}

    def has_spans(self, spans):
        stored = {(name, step["id"]) for name, run in self.runs.items() for step in run.get("steps", [])}
        return all((f"{trace:032x}", f"{span:016x}") in stored for trace, span in spans)

    def has_file(self, name, content):
        return (self.disk / name).exists() and (self.disk / name).read_bytes() == content

    def opens_its_values(self):
        if not self.watchdesk.json("user", "list"):
            set_up(self.watchdesk)
        return "first" in self.runs and reveal(self.watchdesk, "ada", "first", "/input/to").stdout == EMAIL


class Life:
    """Each stage notes what Watchdesk has acknowledged, as a check of the aftermath that must hold from then on."""

    def __init__(self, folder, batches):
        self.folder, self.batches, self.recording = folder, batches, Recording(folder)
        self.watchdesk, self.promises = Watchdesk(self.recording.disk / DATA, self.recording.env), []

    def promise(self, what, check):
        self.promises.append((self.recording.now(), what, check))

    def as_admin(self, *args):
        act(self.watchdesk, *args, "--by", "ada", give=["ada"])

    def first_start(self):
        run = {"status": "completed", "input": {"to": EMAIL}}
        old = [run | {"id": f"old-{number}", "started_at": ago(days=100)} for number in range(self.batches)]
        self.watchdesk.add(run | {"id": "first"}, run | {"id": "unwanted"}, *old)
        self.promise("the first run, and the keys to its values", Aftermath.opens_its_values)
        token = self.watchdesk("token").stdout
        self.promise("the token", lambda after: after.watchdesk("token").stdout == token)

    def ingest(self):
        def send(trace):
            spans = [(trace, span) for span in range(1, 6)]
            assert server.request("/v1/traces", spans_request(spans))[0] == 200
            self.promise(f"the spans of trace {trace}", partial(Aftermath.has_spans, spans=spans))

        server = Server(self.watchdesk, self.folder / "serve.log")
        try:
            with ThreadPoolExecutor(SENDERS) as pool:
                list(pool.map(send, range(1, self.batches + 1)))
        finally:
            # A clean end would sync what the commits had not.
            with open(self.recording.syncs / "count") as count:
                fcntl.flock(count, fcntl.LOCK_EX)
                server.stop(signal.SIGKILL)

    def first_admin(self):
        set_up(self.watchdesk)
        self.promise("the admin", lambda after: after.watchdesk.json("user", "list"))
        self.promise("the removal of the open keys", lambda after: not after.open_keys)

    def removals(self):
        (self.folder / "settings.toml").write_text("retention.max_age_days = 365")
        self.as_admin("config", "apply", self.folder / "settings.toml")
        self.promise("the settings", lambda after: "= 365" in after.watchdesk("config", "show").stdout)
        self.as_admin("erase", "unwanted", "--reason", "asked")
        self.promise("the erasure", lambda after: "unwanted" not in after.runs)
        self.as_admin("prune", "--older-than", "90d")
        self.promise("the pruning", lambda after: not any(name.startswith("old-") for name in after.runs))

    def copies(self):
        disk = self.recording.disk
        self.watchdesk("backup", disk / "backup.db")
        self.promise_file("backup.db")
        with (disk / "export.jsonl").open("wb") as out:
            subprocess.run(
                self.watchdesk.command("export"), env=environment(self.recording.env), stdout=out, check=True
            )
        self.promise_file("export.jsonl")

    def promise_file(self, name):
        self.promise(name, partial(Aftermath.has_file, name=name, content=(self.recording.disk / name).read_bytes()))

    def restore(self):
        self.as_admin("restore", self.recording.disk / "backup.db", "--replace")
        self.promise("the restore", lambda after: "restore" in after.watchdesk("audit").stdout)
        self.promise("the replaced database", lambda after: list(after.disk.glob(f"{DATA}/set-aside/*/watchdesk.db")))

    def broken_promises(self, moment, chance=None):
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            self.recording.rebuild(moment, Path(folder, "disk"), chance)
            after = Aftermath(Path(folder, "disk"))
            # The latest first: the first one's check sets up an admin if there is none.
            broken = [what for since, what, check in reversed(self.promises) if since <= moment and not check(after)]
            after.watchdesk("check")
            after.watchdesk("audit", "verify")
            return broken


STAGES = [Life.first_start, Life.ingest, Life.first_admin, Life.removals, Life.copies, Life.restore]


def cut_and_verify(folder, moments, seed, batches):
    """Cuts at the last acknowledgement of each stage, and at that many other moments. Returns what was lost when."""
    life, chance, stage_of, ends, lost = Life(folder, batches), random.Random(seed), {}, [], {}
    for stage in STAGES:
        stage(life)
        ends.append(life.promises[-1][0])
        stage_of = dict.fromkeys(range(life.recording.now() + 1), stage.__name__) | stage_of
    others = chance.sample(sorted(stage_of), min(moments, len(stage_of)))
    for moment, tearing in [*((end, None) for end in ends), *((moment, chance) for moment in sorted(others))]:
        broken = life.broken_promises(moment, tearing)
        print(
            f"sync {moment:3} of {life.recording.now()}, {stage_of[moment]:11} lost {broken or 'nothing'}", flush=True
        )
        lost |= {moment: broken} if broken else {}
    return lost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moments", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="watchdesk-cuts-") as name:
        if losses := cut_and_verify(Path(name), options.moments, options.seed, batches=20):
            raise SystemExit(f"{len(losses)} power cuts lost something that was acknowledged.")
    print("After every power cut, all that was acknowledged was there.")
