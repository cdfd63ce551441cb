"""Input on both sides of the limits, and input that is dense in one way each, tried under a cap on memory and time."""

import gzip
import http.client
import json
import sqlite3
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

from support.programs import Server, environment, until

MIB = 1 << 20
MEBIBYTES = 150
TRACES, LOGS, METRICS, RUNS, REQUESTS = (f"/v1/{to}" for to in ("traces", "logs", "metrics", "executions", "requests"))
DENSE = "too many values for its size"


class Capped:
    """Kills a process that takes too much memory or time. An allocator's reserves rule out `ulimit`."""

    def __init__(self, process, mebibytes, seconds):
        self.process, self.caps, self.peak, self.seconds = process, (mebibytes, seconds), 0, 0
        self.began, self.done = time.monotonic(), threading.Event()
        self.watcher = threading.Thread(target=self._watch)

    def _is_within(self):
        try:
            with open(f"/proc/{self.process.pid}/status") as status:
                self.peak = next((int(line.split()[1]) / 1024 for line in status if "VmHWM" in line), self.peak)
        except OSError:
            pass
        self.seconds = time.monotonic() - self.began
        return self.peak <= self.caps[0] and self.seconds <= self.caps[1]

    def _watch(self):
        while not self.done.wait(0.02):
            if not self._is_within():
                self.process.kill()

    def __enter__(self):
        self.watcher.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.watcher.join()
        assert self._is_within(), f"{self.peak:.0f} MiB and {self.seconds:.0f} s are past the caps of {self.caps}"


@dataclass
class Trial:
    name: str
    path: str
    body: Callable[[], bytes]
    #: Words of the refusal. Without them, it must be taken.
    refusal: str = ""
    mebibytes: int = MEBIBYTES
    senders: int = 1


def repeated(item, size):
    """A JSON list of about `size` bytes."""
    return "[" + ",".join([item] * (size // (len(item) + 1))) + "]"


def run(fields):
    return f'{{"id":"a","status":"completed","agent":"a",{fields}}}'.encode()


def step(output):
    return run(f'"steps":[{{"id":"s","output":{output}}}]')


def bare_steps(count):
    return run('"steps":[' + ",".join(f'{{"id":"{number}"}}' for number in range(count)) + "]")


def field(tag, *content):
    """A protobuf field that holds bytes."""
    body = b"".join(content)
    length, head = len(body), [tag << 3 | 2]
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + body


def attribute(key, text, tag=9):
    return field(tag, field(1, key.encode()), field(2, field(1, text.encode())))


def span(*fields, trace=1, number=1):
    return field(2, field(1, trace.to_bytes(16, "big")), field(2, number.to_bytes(8, "big")), *fields)


def export(items, resource=b""):
    """An OTLP request of any signal."""
    return field(1, field(1, resource), field(2, *items))


def event(number, *attributes):
    return field(11, b"\x09" + (1_773_100_800_000_000_000 + number).to_bytes(8, "little"), field(2, b"t"), *attributes)


def output(text):
    return export([span(attribute("output.value", text))])


def json_spans(spans):
    return f'{{"resourceSpans":[{{"scopeSpans":[{{"spans":{spans}}}]}}]}}'.encode()


def json_span(number=1, **more):
    return json.dumps({"traceId": f"{1:032x}", "spanId": f"{number:016x}", **more}, separators=(",", ":"))


def parked(name="a", arguments="{}"):
    return f'{{"id":"{name}","agent":"a","kind":"approval","tool":"t","arguments":{arguments}}}'.encode()


def sides(name, path, body, limit, refusal, mebibytes=MEBIBYTES):
    return [
        Trial(f"{name}: {limit:,}", path, lambda: body(limit), "", mebibytes),
        Trial(f"{name}: {limit + 1:,}", path, lambda: body(limit + 1), refusal, mebibytes),
    ]


def stated():
    def of_length(length):
        return step('"' + ("Go on. " * (length // 7))[: length - len(step('""'))] + '"')

    def nested(depth):
        return run('"input":' + "[" * (depth - 1) + "]" * (depth - 1))

    def masks(count):
        return step(json.dumps([f"u{number}@example.com" for number in range(count)]))

    def pieces(count):
        return output(f'{{"chunks":{json.dumps(["a"] * count)}}}')

    def values(count):
        return parked(arguments=f'{{"a":{repeated("0", 2 * count)}}}')

    return [
        *sides("Bytes in a body", RUNS, of_length, 64 * MIB, "64 MiB", 900),
        *sides("Bytes after inflating", RUNS, lambda size: gzip.compress(of_length(size), 1), 64 * MIB, "64 MiB", 900),
        *sides("Levels of JSON", RUNS, nested, 128, "limit of 128"),
        *sides("Steps", RUNS, bare_steps, 1_000_000, "1,000,000", 350),
        *sides("Events of a span", TRACES, lambda count: export([span(event(0) * count)]), 500_000, "500,000", 350),
        *sides("Values to mask", RUNS, masks, 100_000, "100000 different values", 300),
        *sides("Pieces of streamed text", TRACES, pieces, 300_000, "300000 pieces", 200),
        *sides("Characters in a request's id", REQUESTS, lambda length: parked("a" * length), 256, "256"),
        Trial("Numbers in a request: 650,000", REQUESTS, lambda: values(650_000), "", 350),
        Trial("Numbers in a request: 700,000", REQUESTS, lambda: values(700_000), DENSE),
    ]


def ordinary(scale):
    """Large input of everyday kinds, which must be stored."""

    def rows(row, size):
        return "[" + ",".join(row(number) for number in range(round(size * scale) // len(row(100_000)))) + "]"

    def table():
        return output(rows(lambda n: f'{{"id":{n},"qty":{n % 9}}}', 20e6))

    def people():
        return output(rows(lambda n: f'{{"id":{n},"name":"Maria Lopez","email":"u{n}@example.com"}}', 10e6))

    def embeddings():
        return step(rows(lambda n: json.dumps([(n + at) % 997 / 9973 for at in range(1536)]), 20e6))

    def conversation():
        said = rows(lambda n: json.dumps({"role": "user", "content": f"Order {n} is late. " * 20}), 20e6)
        return run(f'"steps":[{{"kind":"model","input":{said}}}]')

    return [
        Trial(f"A table of {20 * scale:g} MB", TRACES, table, "", 400),
        Trial(f"A table of {10 * scale:g} MB with a name and an address in each row", TRACES, people, "", 1000),
        Trial(f"Embeddings of {20 * scale:g} MB", RUNS, embeddings, "", 400),
        Trial(f"A conversation of {20 * scale:g} MB", RUNS, conversation, "", 400),
    ]


def dense(size):
    """Bodies of about `size` bytes, which must be 1.5 MB or more for all the refusals."""

    def keys():
        return "{" + ",".join(f'"k{number}":0' for number in range(size // 12)) + "}"

    def spans(make, each):
        return export([make(number) for number in range(1, size // each)])

    def token(number):
        return event(number * 1000, attribute("token", " the", 3))

    numbers, score = field(5, field(1, b"\x18\x07") * (size // 4)), field(12, b"gen_ai.evaluation.result")
    zeros, empty = repeated("0", size), size // 2
    in_array = field(9, field(1, b"output.value"), field(2, field(5, field(1) * empty)))
    resource = attribute("blob", "x" * (size // 10), 1)
    bodies = [
        ("A span's output of numbers", TRACES, lambda: output(zeros)),
        ("The same in OTLP/JSON", TRACES, lambda: json_spans(f"[{json_span(attributes=[in_json])}]")),
        ("The same in the own format", RUNS, lambda: step(zeros)),
        ("The same as a run's input", RUNS, lambda: run(f'"input":{zeros}')),
        ("The same as a step's input", RUNS, lambda: run(f'"steps":[{{"kind":"model","input":{zeros}}}]')),
        ("The same in a string in a string", TRACES, lambda: output(json.dumps({"text": json.dumps([zeros])}))),
        ("The same in an unknown attribute", TRACES, lambda: export([span(attribute("vector", zeros))])),
        ("The same in a log record", LOGS, lambda: export([field(2, field(5, field(1, zeros.encode())))]), "log"),
        ("Empty lists", TRACES, lambda: output(repeated("[]", size))),
        ("Empty objects", TRACES, lambda: output(repeated("{}", size))),
        ("Empty strings", RUNS, lambda: step(repeated('""', size))),
        ("Lists in lists", TRACES, lambda: output(repeated("[[[0]]]", size))),
        ("Keys", TRACES, lambda: output(keys())),
        ("Many smaller outputs", TRACES, lambda: spans(lambda n: span(smaller, number=n), 20_000)),
        ("Many smaller results in a conversation", RUNS, lambda: run(f'"steps":[{json.dumps(call)}]')),
        ("Many smaller messages in a span's events", TRACES, lambda: export([span(message * (size // 20_000))])),
        ("Bare spans of one trace", TRACES, lambda: spans(lambda n: span(number=n), 30)),
        ("Bare spans, each of its own trace", TRACES, lambda: spans(lambda n: span(trace=n), 30)),
        ("A large resource", TRACES, lambda: export([span(number=n) for n in range(1, 1000)], resource)),
        ("Empty spans", TRACES, lambda: export([field(2) * empty]), "`traceId`"),
        ("Empty spans in OTLP/JSON", TRACES, lambda: json_spans(repeated("{}", size)), "`traceId`"),
        ("Empty attributes", TRACES, lambda: export([span(field(9) * empty)]), DENSE),
        ("Empty events", TRACES, lambda: export([span(field(11) * empty)]), " limit of "),
        ("An event for each token", TRACES, lambda: export([span(*map(token, range(size // 33)))])),
        ("Numbers in an array", TRACES, lambda: export([span(field(9, field(1, b"vector"), field(2, numbers)))])),
        ("Numbers as a log record's body", LOGS, lambda: export([field(2, ids_of_record, field(5, numbers), score)])),
        ("Empty values in an array", TRACES, lambda: export([span(in_array)]), DENSE),
        ("Empty log records", LOGS, lambda: export([field(2) * empty]), DENSE),
        ("Log records with only ids", LOGS, lambda: spans(lambda n: field(2, ids_of_record), 30), DENSE),
        ("Empty points", METRICS, lambda: export([field(2, field(5, field(1) * empty))]), "does not keep"),
        ("Numbers in a request", REQUESTS, lambda: parked(arguments=f'{{"a":{zeros}}}'), DENSE),
        ("Numbers in another tool's file", RUNS, lambda: f'{{"data":{zeros}}}'.encode(), DENSE),
        ("Numbers under an unknown key", RUNS, lambda: run(f'"vector":{zeros}')),
        ("Addresses", RUNS, lambda: step(repeated('"a@example.com"', max(size, 5_000_000))), "send less of it"),
        ("Numbers as an output in another tool's file", RUNS, lambda: f'{observation}"output":{zeros}}}'.encode()),
        ("A gzip bomb", TRACES, lambda: gzip.compress(b" " * MIB) * 1024, "64 MiB after inflating"),
    ]
    observation = '{"id":"o","traceId":"t","type":"SPAN","startTime":"2026-03-10T00:00:00Z",'
    in_json = {"key": "output.value", "value": {"stringValue": zeros}}
    smaller = attribute("output.value", repeated("0", 20_000))
    message = field(11, field(2, b"gen_ai.user.message"), attribute("content", repeated("0", 20_000), 3))
    result = {"role": "tool", "name": "t", "content": repeated("0", 20_000)}
    call = {"kind": "model", "input": [result] * (size // 20_000), "output": [result] * 2}
    ids_of_record = field(9, b"t" * 16) + field(10, b"s" * 8)
    together = Trial(
        "Eight senders of numbers at once", TRACES, lambda: gzip.compress(output(zeros)), mebibytes=400, senders=8
    )
    return [*(Trial(*one) for one in bodies), together]


def post(address, path, body, token):
    """Repeats what is refused as busy."""
    is_json = body.startswith(b"{") or path in (RUNS, REQUESTS)
    headers = {"Content-Type": f"application/{'json' if is_json else 'x-protobuf'}", "Authorization": f"Bearer {token}"}
    while True:
        with closing(http.client.HTTPConnection(address)) as connection:
            connection.request("POST", path, body, headers)
            answer = connection.getresponse()
            if answer.status != 503:
                return answer.status, answer.read().decode(errors="replace")
        time.sleep(1)


def attempt(trial, watchdesk, log, seconds):
    """Sends it to a new `serve`, and waits until that has indexed it. Returns the status and the `Capped`."""
    body, token, server = trial.body(), watchdesk("token").stdout.strip(), Server(watchdesk, log)
    try:
        address = server.listen
        with Capped(server.process, trial.mebibytes, seconds) as capped, ThreadPoolExecutor(trial.senders) as senders:
            answers = list(senders.map(lambda _: post(address, trial.path, body, token), range(trial.senders)))
            until(lambda: server.process.poll() is not None or is_settled(watchdesk), "the index", seconds)
    finally:
        server.stop()
    stored = len(watchdesk.json("inbox")) if trial.path == REQUESTS else watchdesk.count()
    for status, text in answers:
        is_right = trial.refusal in text if trial.refusal else status < 300 and "limit" not in text
        assert (is_right, not stored) == (True, bool(trial.refusal)), (trial.name, status, text[:300], stored)
    return answers[0][0], capped


def is_settled(watchdesk):
    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db")) as database:
        queues = ("unindexed", "unsummarised", "deriving")
        return not database.execute(" UNION ALL ".join(f"SELECT 1 FROM {queue}" for queue in queues)).fetchone()


def command(watchdesk, *args, out, mebibytes, seconds):
    """Runs a command with its output in the file `out`, and returns the `Capped`."""
    with out.open("wb") as file:
        process = subprocess.Popen(watchdesk.command(*args), env=environment(), stdout=file)
        with Capped(process, mebibytes, seconds) as capped:
            status = process.wait()
    assert status == 0, args
    return capped
