"""One OTLP load into Watchdesk and, if asked, into its peers: speed, disk, memory and the first queries."""

import statistics
import time

from load import WORDS, Traces
from measuring import PAGE_ROWS, Bench, cpu_seconds, expect, mebibytes, row, send, table
from receivers import LONGEST_WAIT, Mlflow, Own, Phoenix, Receiver
from support.programs import until

TRACES = 2000
REPEATS = 9
SETTLE_SECONDS = 5
# A machine's speed swings within seconds, so the shorter an ingest is, the more often it is repeated.
INGESTS = {Own: 7, Mlflow: 3, Phoenix: 1}


def take_in(receiver: Receiver, load: Traces) -> dict[tuple[str, str], float]:
    """Each figure by its name and unit."""
    with receiver:
        receiver.start()
    empty = receiver.disk()
    with receiver:
        receiver.start()
        time.sleep(SETTLE_SECONDS)
        process = receiver.process.pid
        idle, cpu, began = mebibytes(process), cpu_seconds(process), time.monotonic()
        headers = {"Content-Type": "application/x-protobuf", **dict(receiver.headers)}
        send(receiver.address, "/v1/traces", load.requests, headers)
        until(lambda: receiver.spans() == load.spans, "all spans", LONGEST_WAIT)
        listed = time.monotonic() - began
        receiver.wait_until_searchable()
        searchable, cpu = time.monotonic() - began, cpu_seconds(process) - cpu
        # What a server tidies once it is idle is not counted as disk.
        time.sleep(SETTLE_SECONDS)
        peak = mebibytes(process, "VmHWM")
    return {
        ("Spans a second until listed", ""): load.spans / listed,
        ("Spans a second until searchable", ""): load.spans / searchable,
        ("Spans a CPU second", ""): load.spans / cpu,
        ("Disk for a span", " B"): (receiver.disk() - empty) / load.spans,
        ("Memory, idle", " MiB"): idle,
        ("Memory, peak", " MiB"): peak,
    }


def measure(bench: Bench, kind: type[Receiver], load: Traces) -> dict[str, str]:
    receivers = [kind(Bench(bench.binaries, bench.folder / str(number))) for number in range(INGESTS[kind])]
    ingests, receiver, figures = [take_in(one, load) for one in receivers], receivers[-1], {}
    for what, unit in ingests[0]:
        values = [one[what, unit] for one in ingests]
        spread = f" ({min(values):,.0f} to {max(values):,.0f})" if len(values) > 1 and not unit else ""
        figures[what] = f"{statistics.median(values):,.0f}{unit}{spread}"
    cases = [("First page", {}, load.count), ("First page of failed runs", {"failed": True}, load.failed)]
    cases += [(f"Search, {name} word", {"word": word}, load.holding[word]) for name, word in WORDS.items()]
    with receiver:
        receiver.start_for_queries()
        for what, asked, matches in cases:
            answers = [receiver.rows(**asked) for _ in range(REPEATS)]
            expect({rows for rows, _ in answers}, {min(matches, PAGE_ROWS)}, f"{what} in {receiver.name}")
            figures[what] = f"{statistics.median(took for _, took in answers):,.0f} ms"
    return figures


def run(bench: Bench, with_peers: bool) -> None:
    load, kinds = Traces(TRACES), [Own, Mlflow, Phoenix] if with_peers else [Own]
    columns = [measure(bench, kind, load) for kind in kinds]
    table(f"{load.spans:,} spans in {sum(map(len, load.requests)) / 1e6:.1f} MB", *(kind.name for kind in kinds))
    for what in columns[0]:
        row(what, *(column[what] for column in columns))
