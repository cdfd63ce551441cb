"""How long a request takes from its agent to a row in the real window's Inbox."""

import random
import statistics
import time
from collections.abc import Callable
from datetime import datetime

from measuring import Bench, p95, row, table
from support.inbox import Agent
from support.langgraph_server import LangGraph, serve
from support.programs import until
from support.screens import go_to
from support.window import Window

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


def report(what: str, took: list[float]) -> None:
    row(what, len(took), *(f"{figure:,.0f} ms" for figure in (statistics.median(took), p95(took), took[-1])))


def run(bench: Bench, scale: float) -> None:
    watchdesk = bench.watchdesk()
    with bench.window(watchdesk) as window:
        go_to(window, "Inbox")
        window.js(WATCH)
        table("To a row in the Inbox, from", "Trials", "Median", "p95", "Longest")
        report("A pushed request's POST", measure(window, pushed(Agent(window, watchdesk)), round(100 * scale), 0.5))
        with serve(bench.folder / "langgraph") as server:
            watchdesk("source", "add", "langgraph", "graphs", "--url", server.url)
            until(lambda: watchdesk.json("source", "list")["fetched"][0]["health"] == "ok", "the first sync")
            report("A LangGraph interrupt", measure(window, polled(server), round(40 * scale), 3))
