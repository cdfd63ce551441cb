"""What the benchmarks share: a place to run in, a timed window, a process's use of the machine, and tables."""

import http.client
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.programs import Server, Watchdesk
from support.window import Window

# The page's own clock, so that WebDriver's delay is not measured.
TIMED_CALL = """
const [command, args] = arguments, began = performance.now();
return __TAURI_INTERNALS__.invoke("rpc", { command, args })
  .then((answer) => [answer, performance.now() - began]);
"""
PAGE_ROWS = 50
LAUNCHES = 3


@dataclass
class Bench:
    """The programs to measure, and a folder that is removed afterwards."""

    binaries: Path
    folder: Path

    def watchdesk(self, name: str = "data") -> Watchdesk:
        return Watchdesk(self.folder / name, program=self.binaries / "watchdesk")

    @contextmanager
    def serve(self, watchdesk: Watchdesk) -> Iterator[Server]:
        server = Server(watchdesk, self.folder / "serve.log")
        try:
            expect(server.request("/healthz")[0], 200, "/healthz")
            yield server
        finally:
            server.stop()

    @contextmanager
    def window(self, watchdesk: Watchdesk) -> Iterator[Window]:
        program, as_for_users = self.binaries / "watchdesk-desktop", {"JSC_useDFGJIT": None}
        with closing(Window.on(watchdesk, self.folder, env=as_for_users, program=program)) as window:
            window.find("nav button")
            yield window


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise SystemExit(f"wrong answer for {what}: {found!r:.300}, not {wanted!r:.300}")


def page(window: Window, query: str, **options: object) -> tuple[dict, float]:
    """A page of the list, and the milliseconds from the window's asking to its having the rows."""
    request = {"query": query, "sort": "time", "ascending": False, "limit": PAGE_ROWS} | options
    return window.js(TIMED_CALL, "list_executions", {"request": request})


def counts(window: Window, query: str, as_of: int) -> tuple[dict, float]:
    return window.js(TIMED_CALL, "counts", {"query": query, "as_of": as_of})


def send(address: str, path: str, bodies: Iterable[bytes], headers: dict[str, str]) -> None:
    """One after another on one connection, repeating what is refused as busy."""
    with closing(http.client.HTTPConnection(address, timeout=300)) as connection:
        for body in bodies:
            while True:
                connection.request("POST", path, body, headers)
                answer = connection.getresponse()
                text = answer.read()
                if answer.status not in (429, 503):
                    break
                time.sleep(1)
            expect(answer.status, 200, f"POST {path} ({text[:200]!r})")


def _statuses(leader: int) -> Iterator[tuple[Path, list[str]]]:
    """The folder and the `stat` fields, from the third on, of each process in the leader's group."""
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[2]) == leader:
            yield folder, fields


def cpu_seconds(leader: int) -> float:
    return sum(int(fields[11]) + int(fields[12]) for _, fields in _statuses(leader)) / os.sysconf("SC_CLK_TCK")


def mebibytes(leader: int, line: str = "VmRSS") -> float:
    """Resident memory now, or with `VmHWM` at its peak."""
    lines = (each.split() for folder, _ in _statuses(leader) for each in (folder / "status").read_text().splitlines())
    return sum(int(words[1]) for words in lines if words[0] == f"{line}:") / 1024


def p95(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(len(ordered) * 0.95) - 1]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*titles: str) -> None:
    print()
    row(*titles)
    row("---", *["---:"] * (len(titles) - 1))
