"""What `serve` costs while it syncs three sources that have nothing new."""

import time

from measuring import Bench, cpu_seconds, mebibytes, row, table
from support.langgraph_server import serve
from support.programs import until

SECONDS = 30


def run(bench: Bench) -> None:
    watchdesk = bench.watchdesk()
    with serve(bench.folder / "langgraph") as platform:
        platform.start("ask", "Order 1")
        for name in ("one", "two", "three"):
            watchdesk("source", "add", "langgraph", name, "--url", platform.url)
        with bench.serve(watchdesk) as server:
            until(lambda: watchdesk.count() == 3, "the first sync")
            before = cpu_seconds(server.process.pid)
            time.sleep(SECONDS)
            table("Idle with three LangGraph sources", "Measured")
            row("Of one core", f"{(cpu_seconds(server.process.pid) - before) / SECONDS:.2%}")
            row("Memory", f"{mebibytes(server.process.pid):.0f} MiB")
