"""Things that are large in one way each: a trace, an import, a run that grows, and a history that repeats."""

import json
import os
import random
import statistics
import subprocess
import time

from load import START, Writer, children
from measuring import LAUNCHES, Bench, expect, row, send, table
from support.programs import environment
from support.screens import ROW, STEP

JSON = {"Content-Type": "application/json"}
OPEN_TRACE = """
const [row, step] = arguments, began = performance.now();
document.querySelector(row).click();
return new Promise(function look(done) {
  if (document.querySelector(step)) return requestAnimationFrame(() => done(performance.now() - began));
  document.querySelector('[role="tab"][data-key="trace"][aria-selected="false"]')?.click();
  setTimeout(look, 2, done);
});
"""
# Three rows a frame, as a wheel does, with a jump now and then, as a scroll bar does.
SCROLL = """
const tree = document.querySelector('[role="tree"]'), frames = [];
return new Promise((done) => requestAnimationFrame(function frame(now) {
  tree.scrollTop += frames.push(now) % 50 ? 84 : tree.scrollHeight / 8;
  if (frames.length < 300) requestAnimationFrame(frame);
  else done(frames.slice(1).map((at, before) => at - frames[before]));
}));
"""


def trace(bench: Bench, steps: int) -> None:
    def step(number: int) -> dict:
        parent = None if number == 0 else "0" if number % 250 == 1 else str((number - 1) // 250 * 250 + 1)
        times = {"started_at": START + number, "ended_at": START + number + 1}
        return {"id": str(number), "parent_id": parent, "name": f"step {number}", "status": "completed"} | times

    watchdesk = bench.watchdesk("trace")
    watchdesk.add({"id": "large", "status": "completed", "steps": [step(number) for number in range(steps)]})
    expect(watchdesk.count('"step 7"'), 1, "a search in the large trace")
    took, frames = [], []
    for _ in range(LAUNCHES):
        with bench.window(watchdesk) as window:
            window.find(ROW)
            took.append(window.js(OPEN_TRACE, ROW, STEP))
            expect("step 0" in window.texts(STEP)[0], True, "the trace's first row")
            frames += window.js(SCROLL)
    row(f"A trace of {steps:,} steps, click to first rows", f"{statistics.median(took):.0f} ms")
    slow = sum(one > 50 for one in frames)
    row("Scrolling it, longest frame", f"{max(frames):.0f} ms ({slow} of {len(frames)} over 50)")


def imported(bench: Bench, size: int) -> None:
    writer, watchdesk, count = Writer(random.Random(1)), bench.watchdesk("import"), 0
    texts, file = [writer.text(4000) for _ in range(500)], bench.folder / "large.jsonl"
    with file.open("w") as out:
        while out.tell() < size:
            steps = [{"id": str(n), "status": "completed", "output": texts[(count * 7 + n) % 500]} for n in range(5)]
            print(json.dumps({"id": str(count := count + 1), "status": "completed", "steps": steps}), file=out)
    began = time.monotonic()
    process = subprocess.Popen(watchdesk.command("import", file), env=environment(), stdout=subprocess.DEVNULL)
    peak = 0
    # A child's own count of its peak starts at its parent's size.
    while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        with open(f"/proc/{process.pid}/status") as status:
            peak = next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), peak)
        time.sleep(0.2)
    took = time.monotonic() - began
    expect((process.wait(), watchdesk.count()), (0, count), "the import")
    row(f"Importing {size / 1e9:g} GB", f"{took:.0f} s, {peak / 1024:.0f} MiB at the peak")


def spans(trace_id: int, numbers: range, text: str) -> bytes:
    values = {"openinference.span.kind": "LLM", "input.value": text}
    return children(trace_id, "chat", ((number, values) for number in numbers))


def growing(bench: Bench) -> None:
    watchdesk, took, last = bench.watchdesk("growing"), [], 0
    with bench.serve(watchdesk) as server:
        for size in (1000, 20_000):
            send(server.listen, "/v1/traces", [spans(1, range(last, size), "Go on.")], JSON)
            last, began = size + 200, time.monotonic()
            send(server.listen, "/v1/traces", (spans(1, range(n, n + 1), "Go on.") for n in range(size, last)), JSON)
            took.append((time.monotonic() - began) * 1000 / 200)
    expect(watchdesk.json("list")[0]["step_count"], last, "the grown run's steps")
    row("One more step for a run of 1,000 and of 20,000", " and ".join(f"{one:.1f} ms" for one in took))


def history(bench: Bench) -> None:
    writer, sizes = Writer(random.Random(1)), []
    messages = [{"role": ("user", "assistant")[turn % 2], "content": writer.text(500)} for turn in range(800)]
    for calls in (0, 100, 400):
        watchdesk = bench.watchdesk(f"history-{calls}")
        with bench.serve(watchdesk) as server:
            bodies = (spans(1, range(n, n + 1), json.dumps(messages[: 2 * n + 1])) for n in range(calls))
            send(server.listen, "/v1/traces", bodies, JSON)
        expect(watchdesk.count(messages[0]["content"].split()[0]), min(calls, 1), "a search in the history")
        sizes.append((watchdesk.data_dir / "watchdesk.db").stat().st_size)
    grown = " and ".join(f"{(size - sizes[0]) / 1e6:.2f} MB" for size in sizes[1:])
    row("Disk for 100 and 400 model calls that each repeat the history", grown)


def run(bench: Bench, scale: float) -> None:
    table("Large things", "Measured")
    trace(bench, round(100_000 * scale))
    growing(bench)
    history(bench)
    imported(bench, round(2e9 * scale))
