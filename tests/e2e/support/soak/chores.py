"""What an admin does meanwhile, from the command line."""

import itertools
import re
import time
from collections import defaultdict
from datetime import UTC, datetime

from support.programs import until

# Pruning takes this share of the database's time span each time.
PRUNED_SHARE = 0.005
MOST_LOTS = 9


class Chores:
    def __init__(self, setting, sources):
        self.setting, self.sources = setting, itertools.cycle(sources)
        self.current, self.seconds = None, defaultdict(list)
        self.erased, self.pruned, self.masked_lots = set(), 0, 0

    def erase(self):
        query = f"source:{next(self.sources)} status:completed"
        [run] = until(lambda: self.setting.rows("list", query, "--limit", "1"), "an exporter's run")
        self.setting.run_as_admin("erase", run["id"], "--reason", "the soak")
        self.erased.add(run["external_id"])
        return "one run"

    def apply(self):
        lots = min(self.masked_lots + 1, MOST_LOTS)
        said = self.setting.apply_rules(lots, "--stored")
        self.masked_lots = lots
        return " ".join(said.split())

    def prune(self):
        [oldest] = self.setting.rows("list", "--ascending", "--limit", "1")
        age = (datetime.now(UTC) - datetime.fromisoformat(oldest["started_at"])).total_seconds()
        said = self.setting.run_as_admin("prune", "--older-than", f"{max(24, int(age * (1 - PRUNED_SHARE) / 3600))}h")
        self.pruned += int(re.match(r"Removed ([\d,]+)", said)[1].replace(",", ""))
        return said.strip()

    def backup(self):
        file = self.setting.folder / "backup.db"
        file.unlink(missing_ok=True)
        self.setting.run("backup", file)
        size = file.stat().st_size
        file.unlink()
        return f"{size / 1e6:.0f} MB"

    def take_turns(self, deadline, rest):
        """Each is done once whatever the time, and again only if it is likely to end by the deadline."""
        for chore in itertools.cycle([self.erase, self.apply, self.prune, self.backup]):
            name, is_late = chore.__name__, time.monotonic() > deadline
            before = self.seconds[name]
            if before and is_late:
                return
            if self.setting.ending.wait(0 if is_late else rest):
                return
            if before and time.monotonic() + before[-1] > deadline:
                continue
            self.setting.say(f"{name} begins")
            self.current, began = (name, len(before)), time.monotonic()
            outcome = chore()
            self.current = None
            before.append(time.monotonic() - began)
            self.setting.say(f"{name} took {before[-1]:.1f} s: {outcome}")
