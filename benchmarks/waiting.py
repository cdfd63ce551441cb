"""What callers who wait for a decision cost while nothing concerns them."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack

from measuring import Bench, cpu_seconds, expect, mebibytes, row, send, table
from support.gate_wire import Client
from support.mcp_servers import Server as McpServer
from support.programs import Server, Watchdesk, until
from support.waiting import Callers, approval

# As long as a caller's wait, so that each comes back once.
SECONDS = 60
NEW_REQUESTS = 300

# Keeps the callers calling for that many seconds.
Attend = Callable[[float], None]


def share_of_core(pids: list[int], attend: Attend, seconds: float, each_second: Callable[[], None]) -> float:
    before, began = sum(map(cpu_seconds, pids)), time.monotonic()
    for _ in range(round(seconds)):
        each_second()
        attend(1)
    return (sum(map(cpu_seconds, pids)) - before) / (time.monotonic() - began)


def measure(what: str, server: Server, token: str, gates: list[int], attend: Attend, seconds: float) -> None:
    pids = [server.process.pid, *gates]

    def send_run() -> None:
        send(
            server.listen, "/v1/executions", [json.dumps({"id": str(time.time()), "status": "completed"}).encode()], {}
        )

    idle = share_of_core(pids, attend, seconds, lambda: None)
    ingesting = share_of_core(pids, attend, seconds, send_run)
    before = sum(map(cpu_seconds, pids))
    for number in range(NEW_REQUESTS):
        status, _ = server.request(
            "/v1/requests", approval(f"new-{number}").encode(), headers={"Authorization": f"Bearer {token}"}
        )
        expect(status, 202, "a new request")
    each_ms = (sum(map(cpu_seconds, pids)) - before) / NEW_REQUESTS * 1000
    row(what, f"{idle:.2%}", f"{ingesting:.2%}", f"{each_ms:.2f} ms", f"{mebibytes(server.process.pid):.0f} MiB")


def over_http(stack: ExitStack, server: Server, token: str, count: int) -> Attend:
    callers = stack.enter_context(Callers(server, token, count))

    def attend(seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            expect(callers.attend(left), [], "the callers who wait")

    return attend


def at_a_gate(stack: ExitStack, bench: Bench, watchdesk: Watchdesk, server: Server, count: int) -> int:
    """The gate's process. Its calls are held for longer than this takes."""
    options = ["--name", "benchmark", "--console", server.listen, "--hold", "3600"]
    command = watchdesk.command("gate", *options, "--", *McpServer("both", bench.folder).bare)
    client = stack.enter_context(Client(command))
    for number in range(count):
        client.send("tools/call", {"name": "lookup_order", "arguments": {"order": str(number)}})
    return client.process.pid


def settle(watchdesk: Watchdesk, attend: Attend, count: int) -> None:
    until(lambda: attend(2) or len(watchdesk.json("inbox")) == count, "all requests", seconds=900)


def run(bench: Bench, scale: float) -> None:
    count = round(5000 * scale)
    table("Waiting", "Of one core, idle", "With a run a second", "CPU for a new request", "Memory of `serve`")
    cases = [("Nobody", 0, 0), (f"{count:,} callers over HTTP", count, 0), (f"{count:,} calls at a gate", 0, count)]
    for number, (what, callers, calls) in enumerate(cases):
        watchdesk = bench.watchdesk(f"data-{number}")
        token = watchdesk("token").stdout.strip()
        with bench.serve(watchdesk) as server, ExitStack() as stack:
            attend = over_http(stack, server, token, callers)
            gates = [at_a_gate(stack, bench, watchdesk, server, calls)] if calls else []

            settle(watchdesk, attend, callers + calls)
            # For the search index, and the row of the gate's run.
            attend(10 * scale)
            measure(what, server, token, gates, attend, SECONDS * scale)
