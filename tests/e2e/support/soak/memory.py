"""The resident memory of the window's process, and of the web view's below it."""

import statistics
from contextlib import suppress
from pathlib import Path

# Caches fill during the first fifth, so the last is held against the second.
ALLOWED_SHARE, ALLOWED_MEBIBYTES = 1.25, 32


def mebibytes(process):
    [line] = [line for line in (process / "status").read_text().splitlines() if line.startswith("VmRSS:")]
    return int(line.split()[1]) / 1024


def processes(wanted):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if wanted(process):
                yield process


class Memory:
    def __init__(self, program, data_dir):
        start = f"{program}\0--data-dir\0{data_dir}\0".encode()
        [self.window] = processes(lambda process: (process / "cmdline").read_bytes().startswith(start))
        self.views = list(
            processes(lambda process: f"\nPPid:\t{self.window.name}\n" in (process / "status").read_text())
        )
        self.samples = []

    def sample(self):
        assert self.window.exists(), "the window has ended"
        self.samples.append((mebibytes(self.window), sum(mebibytes(view) for view in self.views if view.exists())))

    def fifths(self, column):
        values, count = [sample[column] for sample in self.samples], len(self.samples)
        return [statistics.median(values[count * at // 5 : count * (at + 1) // 5] or values) for at in range(5)]

    def is_flat(self):
        fifths = self.fifths(0)
        return fifths[4] <= fifths[1] * ALLOWED_SHARE + ALLOWED_MEBIBYTES
