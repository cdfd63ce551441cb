"""What it costs to look for the copies of a run's protected values, in the server's CPU time."""

import json
import random
from collections.abc import Iterable

from load import Writer, children
from measuring import Bench, cpu_seconds, expect, row, send, table
from support.programs import Server

JSON = {"Content-Type": "application/json"}
PROTECTED = json.dumps([{"path": "/input/customer", "class": "sensitive"}])
VALUES = 900
PROMPTS = 100
PROMPT_BYTES = 100_000


def request(trace: int, spans: Iterable[tuple[int, dict[str, str]]]) -> bytes:
    return children(trace, "lookup", spans)


def customer(number: int) -> str:
    """Of many lengths, and all with the same first word."""
    return f"account {'q' * (number % 60)}z{number:05}"


def lookup(number: int, text: str) -> tuple[int, dict[str, str]]:
    payload = json.dumps({"customer": customer(number)})
    values = {"input.value": payload, "input.mime_type": "application/json", "output.value": text}
    return number, values | {"watchdesk.classifications": PROTECTED}


def cpu(server: Server, bodies: Iterable[bytes]) -> float:
    before = cpu_seconds(server.process.pid)
    send(server.listen, "/v1/traces", bodies, JSON)
    return cpu_seconds(server.process.pid) - before


def prompts(bench: Bench, count: int) -> None:
    writer, took = Writer(random.Random(1)), []
    texts = [f"{writer.text(PROMPT_BYTES)} {customer(7)}" for _ in range(count)]
    for values in (0, VALUES):
        watchdesk = bench.watchdesk(f"prompts-{values}")
        with bench.serve(watchdesk) as server:
            cpu(server, [request(1, [(0, {}), *(lookup(number, "Found.") for number in range(1, values + 1))])])
            calls = enumerate(({"input.value": text} for text in texts), VALUES + 1)
            took.append(cpu(server, [request(1, [call]) for call in calls]))
        expect(watchdesk.count(customer(7).split()[1]), 0 if values else 1, "a search for a copy")
    figures = f"{took[0]:.2f} and {took[1]:.2f} s ({took[1] / took[0]:.1f} times)"
    row(f"{count} prompts of {PROMPT_BYTES // 1000} KB, in a trace with no and with {VALUES} protected values", figures)


def new_values(bench: Bench, sizes: list[int]) -> None:
    writer, took = Writer(random.Random(1)), []
    for size in sizes:
        # Now and then a step holds the value that a later one gives away.
        texts = (writer.text(1000) + (f" {customer(n + 9)}" if n % 10 == 0 else "") for n in range(size))
        watchdesk = bench.watchdesk(f"values-{size}")
        with bench.serve(watchdesk) as server:
            took.append(cpu(server, [request(1, [lookup(*step)]) for step in enumerate(texts)]) * 1000 / size)
        expect(watchdesk.count(customer(size // 20 * 10 + 9).split()[1]), 0, "a search for an earlier copy")
    counts, figures = ", ".join(f"{size:,}" for size in sizes), ", ".join(f"{one:.1f}" for one in took)
    row(f"A step that brings a new value, on average in runs of {counts}", f"{figures} ms")


def run(bench: Bench, scale: float) -> None:
    table("Copies of protected values", "CPU time")
    prompts(bench, round(PROMPTS * scale))
    new_values(bench, [round(size * scale) for size in (500, 2000, 8000)])
