"""How much longer an allowed tool call takes through `watchdesk gate` than directly."""

import json
import statistics
import subprocess
import time
from contextlib import ExitStack

from measuring import Bench, expect, p95, row, table
from support.gate_env import allow
from support.mcp_clients import MODERN
from support.mcp_servers import Server
from support.programs import PATIENCE, environment

CLIENT = {"name": "benchmark", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
WARM_UP = 50


def prose(size: int) -> str:
    lines = (f"Parcel {n} of the order left the warehouse on time, and its invoice is settled.\n" for n in range(size))
    return "".join(lines)[:size]


PROSE = prose(10_000)
# Slow to mask: each of its words could be an id.
CODES = "Order 1042" * 1000
# What it is called, the server, whether the agent is modern, the tool and its argument. A gate remembers what it found
# in a text, so `{}` stands for the number of the call.
CASES = [
    ("Python, legacy", "both", False, "lookup_order", "order", "{}"),
    ("Python, modern", "both", True, "lookup_order", "order", "{}"),
    ("server-everything", "everything", False, "echo", "message", "Order {}"),
    ("server-everything, 10 KB of new prose each way", "everything", False, "echo", "message", "{}. " + PROSE),
    ("server-everything, 10 KB of new codes each way", "everything", False, "echo", "message", "{}. " + CODES),
    ("server-everything, the same 10 KB of codes each time", "everything", False, "echo", "message", CODES),
]


class Client(ExitStack):
    """Bare JSON-RPC, so that an SDK's own time hides nothing."""

    def __init__(self, command: list[str], is_modern: bool, env: dict[str, str] | None = None) -> None:
        super().__init__()
        self.process = subprocess.Popen(command, env=environment(env), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.callback(self.process.wait, PATIENCE)
        self.callback(self.process.stdin.close)
        self.meta, self.id = {"_meta": ENVELOPE} if is_modern else {}, 0
        if not is_modern:
            self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=CLIENT)
            self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def ask(self, method: str, **params: object) -> tuple[dict, float]:
        """The result, and the milliseconds that it took."""
        self.id += 1
        line = json.dumps({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params | self.meta}) + "\n"
        start = time.perf_counter()
        self.process.stdin.write(line.encode())
        self.process.stdin.flush()
        while "id" not in (reply := json.loads(self.process.stdout.readline())):
            pass
        return reply["result"], (time.perf_counter() - start) * 1000


def measure(direct: Client, gated: Client, calls: int, tool: str, key: str, text: str) -> list[list[float]]:
    """The two take turns, so that a busy moment falls on both."""
    pairs = []
    for number in range(WARM_UP + calls):
        call = {"name": tool, "arguments": {key: text.format(number)}}
        (expected, direct_ms), (result, gated_ms) = direct.ask("tools/call", **call), gated.ask("tools/call", **call)
        expect((result, bool(result.get("isError"))), (expected, False), "a call through the gate")
        pairs.append((direct_ms, gated_ms))
    return [sorted(side) for side in zip(*pairs[WARM_UP:], strict=True)]


def report(what: str, direct: list[float], gated: list[float]) -> None:
    medians = statistics.median(direct), statistics.median(gated)
    row(what, *(f"{ms:.2f} ms" for ms in (*medians, medians[1] - medians[0], p95(gated) - p95(direct))))


def run(bench: Bench, scale: float) -> None:
    calls = round(2000 * scale)
    table(f"{calls:,} allowed calls", "Direct", "Through the gate", "Added at the median", "Added at p95")
    for number, (what, kind, is_modern, tool, key, text) in enumerate(CASES):
        watchdesk, server = bench.watchdesk(f"data-{number}"), Server(kind, bench.folder).bare
        allow(watchdesk, tool)
        gate = watchdesk.command("gate", "--name", "benchmark", "--", *server)
        with Client(server, is_modern) as direct_client, Client(gate, is_modern) as gated_client:
            direct, gated = measure(direct_client, gated_client, calls, tool, key, text)
        expect([one["tool_calls"] for one in watchdesk.json("list")], [WARM_UP + calls], "the recorded calls")
        report(what, direct, gated)

    watchdesk, server = bench.watchdesk("data-team"), Server("everything", bench.folder).bare
    allow(watchdesk, "echo")
    env = {"WATCHDESK_TOKEN": watchdesk("token", "add", "laptop").stdout.strip()}
    with bench.serve(watchdesk) as team:
        gate = bench.watchdesk("laptop").command("gate", "--name", "benchmark", "--console", team.url, "--", *server)
        with Client(server, False) as direct_client, Client(gate, False, env) as gated_client:
            direct, gated = measure(direct_client, gated_client, calls, "echo", "message", "Order {}")
    expect([one["tool_calls"] for one in watchdesk.json("list")], [WARM_UP + calls], "the recorded calls")
    report("server-everything, with a URL and a token, on loopback", direct, gated)
