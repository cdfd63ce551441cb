"""One OTLP load into Watchdesk and, if asked, into its peers: speed, disk, memory and the first queries."""

import statistics
import time

from load import WORDS, Traces
from measuring import PAGE_ROWS, Bench, cpu_seconds, expect, mebibytes, row, send, table
from programs import until
from receivers import LONGEST_WAIT, Mlflow, Own, Phoenix, Receiver

TRACES = 2000
REPEATS = 9
SETTLE_SECONDS = 5


def measure(receiver: Receiver, load: Traces) -> dict[str, str]:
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
        peak = mebibytes(process, "VmHWM")
    figures = {
        "Spans a second until listed": f"{load.spans / listed:,.0f}",
        "Spans a second until searchable": f"{load.spans / searchable:,.0f}",
        "Spans a CPU second": f"{load.spans / cpu:,.0f}",
        "Disk for a span": f"{(receiver.disk() - empty) / load.spans:,.0f} B",
        "Memory, idle": f"{idle:.0f} MiB",
        "Memory, peak": f"{peak:.0f} MiB",
    }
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
    columns = [measure(kind(bench), load) for kind in kinds]
    table(f"{load.spans:,} spans in {sum(map(len, load.requests)) / 1e6:.1f} MB", *(kind.name for kind in kinds))
    for what in columns[0]:
        row(what, *(column[what] for column in columns))
