"""The data directory of a soak, its commands, and the old runs that make it large."""

import itertools
import json
import random
import subprocess
import threading
import time
from contextlib import suppress

from support.gate_env import allowing
from support.people import passphrase, set_up
from support.programs import Watchdesk, environment

DAY = 86_400
# A chore on a gigabyte takes minutes.
LONG_PATIENCE = 3600
STEPS = 6
# A first guess, which the fill corrects as it goes.
MOST_BYTES_A_RUN = 20_000


class Setting:
    def __init__(self, folder, binaries):
        self.folder, self.binaries, self.began = folder, binaries, time.monotonic()
        self.watchdesk = Watchdesk(folder / "data", program=binaries / "watchdesk")
        # What has gone wrong. The first entry ends the soak.
        self.faults, self.ending = [], threading.Event()

    def say(self, text):
        minutes, seconds = divmod(round(time.monotonic() - self.began), 60)
        print(f"{minutes:3}:{seconds:02}  {text}\n", end="", flush=True)

    def fail(self, text):
        self.say(f"FAILED: {text}")
        self.faults.append(text)
        self.ending.set()

    def run(self, *args, stdin=""):
        """Returns what the command printed."""
        options = {"env": environment(), "capture_output": True, "text": True, "timeout": LONG_PATIENCE}
        done = subprocess.run(self.watchdesk.command(*args), input=stdin, **options)
        assert done.returncode == 0, f"watchdesk {args[0]} exited with {done.returncode}: {done.stderr or done.stdout}"
        return done.stdout

    def run_as_admin(self, *args):
        return self.run(*args, "--by", "ada", "--passphrase-stdin", stdin=passphrase("ada") + "\n")

    def rows(self, *args):
        return json.loads(self.run(*args, "--json"))

    def count(self):
        return int(self.run("list", "--count"))

    def megabytes(self):
        return (self.watchdesk.data_dir / "watchdesk.db").stat().st_size / 1e6

    def apply_rules(self, lots, *options):
        """One tool needs no consent, and the parcels of that many lots are masked."""
        rules = "".join(f"[[masking.rules]]\nname = 'parcel'\npattern = 'LOT{lot}x\\d+'\n" for lot in range(lots))
        (self.folder / "settings.toml").write_text(allowing("lookup_order") + rules)
        return self.run_as_admin("config", "apply", self.folder / "settings.toml", *options)

    def prepare(self, megabytes):
        if not self.rows("user", "list"):
            set_up(self.watchdesk)
        self.apply_rules(0)
        runs, each = old_runs(), MOST_BYTES_A_RUN
        while (missing := megabytes - self.megabytes()) > 0:
            before, count = self.megabytes(), int(min(missing, 100) * 1e6 / each) + 20
            self._import(itertools.islice(runs, count))
            each = max((self.megabytes() - before) * 1e6 / count, MOST_BYTES_A_RUN / 10)
            self.say(f"filled to {self.megabytes():.0f} of {megabytes:.0f} MB")

    def _import(self, lines):
        command = self.watchdesk.command("import", "-", "--source", "archive")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment(), text=True, **pipes) as process, suppress(BrokenPipeError):
            process.stdin.writelines(lines)
        assert process.returncode == 0, "the import that fills the database failed"


def old_runs():
    """Lines of the own format, from 2 to 100 days old. Sentences come from a stock, which is quick."""
    chance, now = random.Random(), time.time()
    syllables = [one + two for one in "bdfgklmnprstvz" for two in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20_000)]
    sentences = [" ".join(chance.choices(words, k=12)) + "." for _ in range(10_000)]

    def text():
        return " ".join(chance.choices(sentences, k=10))

    while True:
        number, started = chance.randrange(100_000, 1_000_000), int((now - chance.uniform(2, 100) * DAY) * 1000)
        asked = f"Where is LOT{number % 10}x{number}, for kim{number}@example.com?" if number % 97 == 0 else "Hello"
        steps = [
            {"id": str(step), "name": "look up", "status": "completed", "input": text(), "output": text()}
            for step in range(STEPS)
        ]
        run = {"id": f"old-{chance.getrandbits(48):x}", "agent": f"desk {number % 20}", "input": asked, "steps": steps}
        times = {"started_at": started, "ended_at": started + number // 100}
        yield json.dumps(run | times | {"status": "completed" if number % 30 else "failed"}) + "\n"
