"""Each limit on input from both sides, dense input, and the longest run, under a cap on memory and time."""

import json
import re
import shutil
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

from measuring import Bench, expect, row, table
from support import limits
from support.gate_wire import Wire

SECONDS = 120
SECONDS_TO_REFUSE = 10
OPEN_REQUESTS = 10_000
MAPPING = """
list = { call = "GET /runs", each = "/runs", id = "/id" }
get.call = "GET /runs/{id}"
execution = { id = "/id", status = "/state", output = "/result" }
"""


def measured(capped: limits.Capped) -> tuple[str, str]:
    return f"{capped.peak:.0f} of {capped.caps[0]} MiB", f"{capped.seconds:.1f} s"


def trials(bench: Bench, chosen: Iterable[limits.Trial]) -> list[str]:
    """Returns what went wrong, so that one run shows it all."""
    faults = []
    for trial in chosen:
        watchdesk, seconds = bench.watchdesk("trial"), SECONDS_TO_REFUSE if trial.refusal else SECONDS
        try:
            status, capped = limits.attempt(trial, watchdesk, bench.folder / "serve.log", seconds)
            row(trial.name, f"{'refused' if trial.refusal else 'stored'} ({status})", *measured(capped))
        except AssertionError as fault:
            row(trial.name, f"wrong: {fault}", "", "")
            faults.append(trial.name)
        shutil.rmtree(watchdesk.data_dir)
    return faults


def longest_run(bench: Bench, steps: int) -> None:
    watchdesk, file, out = bench.watchdesk("longest"), bench.folder / "longest.json", bench.folder / "out"
    file.write_bytes(limits.bare_steps(steps))
    for args in (["import", file], ["export"], ["show", "a", "--json"], ["show", "a"], ["import", file]):
        capped = limits.command(watchdesk, *args, out=out, mebibytes=300, seconds=SECONDS)
        if args[-1] in ("export", "--json"):
            expect(len(json.loads(out.read_bytes())["steps"]), steps, f"the steps of {args[0]}")
        name = " ".join(word for word in args if word not in ("a", file))
        row(f"`{name}`, a run of {steps:,} steps", "done", *measured(capped))


def source(bench: Bench, size: int) -> None:
    numbers = limits.repeated("0", size)
    answers = {"/runs": '{"runs":[{"id":"a"}]}', "/runs/a": f'{{"id":"a","state":"completed","result":{numbers}}}'}

    class Platform(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{answers[self.path]}".encode())

    watchdesk, mapping, out = bench.watchdesk("source"), bench.folder / "mapping.toml", bench.folder / "out"
    mapping.write_text(MAPPING)
    with HTTPServer(("127.0.0.1", 0), Platform) as platform:
        threading.Thread(target=platform.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{platform.server_port}"
        watchdesk("source", "add", "mapped", "dense", "--url", url, "--set", f"mapping={mapping}")
        capped = limits.command(watchdesk, "sync", out=out, mebibytes=150, seconds=SECONDS)
        platform.shutdown()
    expect(watchdesk.json("show", "a")["output"] == json.loads(numbers), True, "the fetched numbers")
    row("A source's answer of numbers", "stored", *measured(capped))


def open_requests(bench: Bench) -> None:
    watchdesk = bench.watchdesk("requests")
    token = watchdesk("token").stdout.strip()
    with bench.serve(watchdesk) as server, limits.Capped(server.process, 150, SECONDS) as capped:
        address = server.listen

        def park(number: int) -> int:
            return limits.post(address, limits.REQUESTS, limits.parked(str(number)), token)[0]

        with ThreadPoolExecutor(4) as agents:
            expect(set(agents.map(park, range(OPEN_REQUESTS))), {202}, "requests within the limit")
        expect(park(OPEN_REQUESTS), 429, "one request more")
    row(f"Open requests: {OPEN_REQUESTS:,} and one more", "refused (429)", *measured(capped))


def query(bench: Bench) -> None:
    watchdesk = bench.watchdesk("query")
    watchdesk("list", "a " * 200)
    expect("at most 200" in watchdesk("list", "a " * 201, status=2).stderr, True, "a query past the limit")
    row("Words in a query: 200 and one more", "refused", "", "")


def gate(bench: Bench, size: int) -> None:
    with Wire(bench.watchdesk("gate"), bench.folder / "wire", version="2025-03-26") as wire:
        with limits.Capped(wire.process, 150, SECONDS) as capped:
            for count in (1000, 1001):
                wire.write(
                    json.dumps([{"jsonrpc": "2.0", "id": f"{count} {n}", "method": "ping"} for n in range(count)])
                )
                answer = json.loads(wire.read())
                expect(isinstance(answer, list) and len(answer) == count, count == 1000, f"a batch of {count}")
            params = f'{{"name":"say","arguments":{{"lines":{limits.repeated("0", size)}}}}}'
            wire.write(f'{{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{params}}}')
            expect(limits.DENSE in wire.read(), True, "a call with too many values")
        row("The gate: a batch of 1,000 and one more, and a call of numbers", "refused", *measured(capped))


def run(bench: Bench, scale: float, only: str) -> None:
    """A `scale` below 1 shrinks the bodies, and leaves out the limits that take long to reach."""
    size = max(round(6e6 * scale), 1_500_000)
    table(f"Limits, and dense bodies of {size / 1e6:g} MB", "Outcome", "Memory at the peak", "Time")
    stated = [one for one in limits.stated() if scale >= 1 or one.mebibytes == limits.MEBIBYTES]
    chosen = stated + limits.ordinary(scale) + limits.dense(size)
    faults = trials(bench, (one for one in chosen if re.search(only, one.name)))
    others = {
        "The longest run": lambda: longest_run(bench, round(1_000_000 * scale)),
        "A source's answer": lambda: source(bench, size),
        "Open requests": lambda: scale < 1 or open_requests(bench),
        "Words in a query": lambda: query(bench),
        "The gate": lambda: gate(bench, size),
    }
    for name, other in others.items():
        try:
            if re.search(only, name):
                other()
        except (AssertionError, SystemExit) as fault:
            row(name, f"wrong: {fault}", "", "")
            faults.append(name)
    expect(faults, [], "the trials")
