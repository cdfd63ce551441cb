"""How much longer an allowed tool call takes through `watchdesk gate` than directly."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from mcp_clients import MODERN
from mcp_servers import Server
from programs import PATIENCE, ROOT, Watchdesk, environment

CLIENT = {"name": "benchmark", "version": "1"}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT,
}
WARM_UP = 50
GOAL_MS = 2
# What it is called, the server, whether the agent is modern, and the call.
CASES = [
    ("Python, legacy", "both", False, "lookup_order", {"order": "1042"}),
    ("Python, modern", "both", True, "lookup_order", {"order": "1042"}),
    ("server-everything", "everything", False, "echo", {"message": "Order 1042"}),
    ("server-everything, 10 KB each way", "everything", False, "echo", {"message": "Order 1042" * 1000}),
]


class Client(ExitStack):
    """Bare JSON-RPC, so that an SDK's own time hides nothing."""

    def __init__(self, command: list[str], is_modern: bool) -> None:
        super().__init__()
        self.process = subprocess.Popen(command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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


def measure(direct: Client, gated: Client, calls: int, **call: object) -> list[list[float]]:
    """The two take turns, so that a busy moment falls on both."""
    pairs = []
    for _ in range(WARM_UP + calls):
        (expected, direct_ms), (result, gated_ms) = direct.ask("tools/call", **call), gated.ask("tools/call", **call)
        if result != expected or result.get("isError"):
            sys.exit(f"the results differ or are errors: {expected} and {result}")
        pairs.append((direct_ms, gated_ms))
    return [sorted(side) for side in zip(*pairs[WARM_UP:], strict=True)]


def report(what: str, direct: list[float], gated: list[float]) -> None:
    p95, medians = math.ceil(len(direct) * 0.95) - 1, (statistics.median(direct), statistics.median(gated))
    figures = (*medians, medians[1] - medians[0], gated[p95] - direct[p95], GOAL_MS)
    print(f"| {what} | {len(direct)} | " + " | ".join(f"{figure:.2f} ms" for figure in figures) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    release = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    parser.add_argument("--binaries", type=Path, default=release, help="the folder of `watchdesk`")
    parser.add_argument("--calls", type=int, default=2000, help="calls each way, for each server")
    options = parser.parse_args()
    if options.calls < 1:
        parser.error("at least one call is needed")

    print("| Server | Calls | Direct | Gated | Added at the median | Added at p95 | Goal |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for what, kind, is_modern, tool, arguments in CASES:
        with tempfile.TemporaryDirectory() as temporary:
            watchdesk = Watchdesk(Path(temporary, "data"), program=options.binaries.resolve() / "watchdesk")
            server = Server(kind, Path(temporary)).bare
            gate = watchdesk.command("gate", "--name", "benchmark", "--", *server)
            with Client(server, is_modern) as direct, Client(gate, is_modern) as gated:
                took = measure(direct, gated, options.calls, name=tool, arguments=arguments)
            [run] = watchdesk.json("list")
            if run["tool_calls"] != WARM_UP + options.calls:
                sys.exit(f"only {run['tool_calls']} calls were recorded")
            report(what, *took)


if __name__ == "__main__":
    main()
