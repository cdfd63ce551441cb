"""How long a request takes from its agent to a row in the real window's Inbox."""

import argparse
import math
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from inbox import Agent
from langgraph_server import LangGraph, serve
from programs import ROOT, Watchdesk, free_port, until
from screens import go_to
from window import Window

# The page notes the frame in which each row first appears, so WebDriver's own delay is not measured.
WATCH = """
window.appeared = [];
const known = new Set();
new MutationObserver(() => {
  for (const { id } of document.querySelectorAll('.request-row[data-state="open"]')) {
    if (!known.has(id)) requestAnimationFrame(() => window.appeared.push(Date.now()));
    known.add(id);
  }
}).observe(document.body, { childList: true, subtree: true });
"""
# One long call: polling would take the page's time while it is being measured.
APPEARANCE = "return new Promise(function look(done) { appeared[0] ? done(appeared[0]) : setTimeout(look, 50, done) })"

# Makes request number N. What it returns settles that request, and tells when it was made.
Trial = Callable[[int], Callable[[], float]]


def pushed(agent: Agent) -> Trial:
    def ask(number: int) -> Callable[[], float]:
        sent = time.time()
        agent.call(str(number), "issue_refund", {"order": number, "notify": "mira@example.test"}, expires_in_s=600)

        def settle() -> float:
            agent.withdraw(str(number))
            return sent

        return settle

    return ask


def polled(server: LangGraph) -> Trial:
    def ask(number: int) -> Callable[[], float]:
        thread = server.start("ask", f"Order {number}")

        def settle() -> float:
            # The checkpoint before the asking node is a little older than its interrupt.
            reached = datetime.fromisoformat(server.state(thread)["created_at"]).timestamp()
            server.resume(thread, "north")
            return reached

        return settle

    return ask


def measure(window: Window, ask: Trial, trials: int, spread: float) -> list[float]:
    """Milliseconds for each trial after a first that warms up. Trials start at random within `spread` seconds."""
    pauses, took = random.Random(1), []
    for number in range(trials + 1):
        window.wait_gone(".request-row[data-state='open']")
        time.sleep(0.3 + pauses.uniform(0, spread))
        window.js("appeared.length = 0")
        settle = ask(number)
        seen = window.js(APPEARANCE)
        took.append(seen - settle() * 1000)
    return sorted(took[1:])


def report(what: str, took: list[float], goal: int) -> None:
    figures = (statistics.median(took), took[math.ceil(len(took) * 0.95) - 1], took[-1], goal)
    print(f"| {what} | {len(took)} | " + " | ".join(f"{figure:,.0f} ms" for figure in figures) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    release = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    parser.add_argument("--binaries", type=Path, default=release, help="the folder of the two programs")
    parser.add_argument("--pushed", type=int, default=100, help="trials with a pushed request")
    parser.add_argument("--polled", type=int, default=40, help="trials with a LangGraph interrupt")
    options = parser.parse_args()
    if min(options.pushed, options.polled) < 1:
        parser.error("at least one trial of each is needed")
    binaries = options.binaries.resolve()

    with tempfile.TemporaryDirectory() as temporary:
        folder, listen = Path(temporary), f"127.0.0.1:{free_port()}"
        watchdesk = Watchdesk(folder / "data", program=binaries / "watchdesk")
        home = {f"XDG_{kind}_HOME": folder / kind.lower() for kind in ("CACHE", "CONFIG", "DATA")}
        args = ["--data-dir", watchdesk.data_dir, "--listen", listen]
        with closing(Window(args, folder / "window.log", home, binaries / "watchdesk-desktop")) as window:
            go_to(window, "Inbox")
            window.js(WATCH)
            print("| From | Trials | Median | p95 | Max | Goal |\n| --- | ---: | ---: | ---: | ---: | ---: |")
            window.listen = listen
            agent = Agent(window, watchdesk)
            report("A pushed request's POST", measure(window, pushed(agent), options.pushed, 0.5), 250)
            with serve(folder / "langgraph") as server:
                watchdesk("source", "add", "langgraph", "graphs", "--url", server.url)
                until(lambda: watchdesk.json("source", "list")["fetched"][0]["health"] == "ok", "the first sync")
                report("A LangGraph interrupt", measure(window, polled(server), options.polled, 3), 3000)


if __name__ == "__main__":
    main()
