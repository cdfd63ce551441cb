"""Fifty people at one server while senders keep it busy. Each is an HTTP client that asks what the page asks."""

import asyncio
import itertools
import json
import random
import statistics
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from load import WORDS, Traces
from measuring import Bench, cpu_seconds, expect, mebibytes, p95, row, send, table
from support.access import add_accounts, passphrase
from support.inbox import Agent
from support.team import Person, Team

PEOPLE = 50
SECONDS = 60
SENDERS = 2
TRACES = 2000
PROTOBUF = {"Content-Type": "application/x-protobuf"}
# Between one person's pages on average, and between requests.
READING_SECONDS, REQUEST_SECONDS = 5, 1.5
QUERIES = ["", "status:failed", "agent:claims-a", WORDS["common"]]
PAGE_ROWS = 100

Call = tuple[str, dict]
# For each request, the milliseconds from its POST until the last screen has it, and until the POST is answered.
Delays = tuple[list[float], list[float]]


def listing(query: str) -> Call:
    return "list_executions", {"request": {"query": query, "sort": "time", "ascending": False, "limit": PAGE_ROWS}}


def plain(*commands: str) -> list[Call]:
    return [(command, {}) for command in commands]


# As in ui/src/app/live.ts: the least rest in seconds, the multiple of the reading's time, and the longest rest.
USUAL, URGENT = (2, 20, 20), (0.1, 2, 5)
ALL = {"query": ""}
SHELL = plain("app_state", "sources", "config")
# What each screen reads again when the status, the runs or the requests have changed.
READS: dict[str, dict[str, list[Call]]] = {
    "Executions": {
        "status": SHELL + plain("saved_views", "arrivals"),
        "runs": [listing(""), ("counts", ALL), ("releases", ALL), ("dimension_keys", {})],
        "inbox": plain("waiting_count"),
    },
    "Inbox": {"status": SHELL, "runs": [], "inbox": plain("waiting_count", "inbox")},
    "Overview": {
        "status": SHELL + plain("arrivals"),
        "runs": [("overview", ALL), ("problems", ALL), ("releases", ALL), ("breakdown", ALL | {"field": "agent"})],
        "inbox": plain("waiting_count", "inbox"),
    },
}
SCREENS = ["Executions", "Inbox", "Executions", "Inbox", "Overview"]
STALE = {b"changed": ["runs", "status"], b"status": ["status"], b"inbox": ["inbox"]}


class Tab:
    """A person's page, with its stream and the five other connections that a browser allows."""

    def __init__(self, person: Person, screen: str) -> None:
        self.person, self.screen = person, screen
        self.address = person.url.removeprefix("http://")
        self.idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
        self.connections = asyncio.Semaphore(5)
        self.stale = {kind: asyncio.Event() for kind in READS[screen]}
        self.calls = 0
        self.pages: list[float] = []
        # When the screen first showed its nth request.
        self.shown: list[float] = []

    async def ask(self, method: str, command: str, body: bytes = b"") -> tuple:
        """The connection, and the answer's head."""
        connection = self.idle.pop() if self.idle else await asyncio.open_connection(*self.address.split(":"))
        headers = self.person.headers({"Host": self.address, "Content-Length": len(body)})
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection[1].write(f"{method} /api/{command} HTTP/1.1\r\n{head}\r\n".encode() + body)
        try:
            answer = (await connection[0].readuntil(b"\r\n\r\n")).lower()
        except (asyncio.IncompleteReadError, ConnectionError):
            # The server has closed an idle connection.
            connection[1].close()
            return await self.ask(method, command, body)
        expect(answer.split()[1], b"200", f"{command} ({answer!r})")
        return connection, answer

    async def call(self, command: str, arguments: dict) -> bytes:
        self.calls += 1
        async with self.connections:
            connection, head = await self.ask("POST", command, json.dumps(arguments).encode())
            body = await connection[0].readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        self.idle.append(connection)
        return body

    async def listen(self) -> None:
        (stream, _keeps_it_open), _ = await self.ask("GET", "events")
        async for line in stream:
            for kind in STALE.get(line.removeprefix(b"event:").strip(), []):
                self.stale[kind].set()
        raise SystemExit("an event stream ended")

    async def follow(self, kind: str) -> None:
        least, factor, most = URGENT if kind == "inbox" else USUAL
        while await self.stale[kind].wait():
            self.stale[kind].clear()
            began = time.monotonic()
            answers = await asyncio.gather(*itertools.starmap(self.call, READS[self.screen][kind]))
            if kind == "inbox":
                count = min([int(answers[0]), *(len(json.loads(rows)) for rows in answers[1:])])
                self.shown += [time.monotonic()] * (count - len(self.shown))
            await asyncio.sleep(min(most, least + factor * (time.monotonic() - began)))

    async def browse(self, rng: random.Random) -> None:
        while True:
            await asyncio.sleep(rng.uniform(0, 2 * READING_SECONDS))
            query, began = rng.choice(QUERIES), time.monotonic()
            page, _ = await asyncio.gather(self.call(*listing(query)), self.call("touch", {}))
            self.pages.append((time.monotonic() - began) * 1000)
            expect(bool(json.loads(page)["rows"]), True, f"the rows of {query!r}")


def renamed(load: Traces, rounds: Iterator[int], stop: threading.Event, spans: Counter[int]) -> Iterator[bytes]:
    """The load again and again, each time with other trace ids."""
    for number in rounds:
        for body in load.requests:
            if stop.is_set():
                return
            request = ExportTraceServiceRequest.FromString(body)
            batch = request.resource_spans[0].scope_spans[0].spans
            for span in batch:
                span.trace_id = number.to_bytes(4) + span.trace_id[4:]
            yield request.SerializeToString()
            spans[number] += len(batch)


async def park_requests(agent: Agent, tabs: list[Tab], seconds: float) -> Delays:
    sent, stored, end, rng = [], [], time.monotonic() + seconds, random.Random(1)
    while time.monotonic() < end:
        await asyncio.sleep(rng.uniform(0, 2 * REQUEST_SECONDS))
        sent.append(time.monotonic())
        await asyncio.to_thread(agent.call, str(len(sent)), "issue_refund", {"order": len(sent)}, expires_in_s=600)
        stored.append((time.monotonic() - sent[-1]) * 1000)
    async with asyncio.timeout(60):
        while any(len(tab.shown) < len(sent) for tab in tabs):
            await asyncio.sleep(0.1)
    return [(max(tab.shown[number] for tab in tabs) - at) * 1000 for number, at in enumerate(sent)], stored


async def at_work(tabs: list[Tab], measure: Callable[[], Awaitable[Delays]]) -> Delays:
    async with asyncio.TaskGroup() as group:
        tasks = []
        for number, tab in enumerate(tabs):
            work = [tab.listen(), tab.browse(random.Random(number)), *map(tab.follow, tab.stale)]
            tasks += map(group.create_task, work)
        # Until every stream is open.
        await asyncio.sleep(1)
        result = await measure()
        for task in tasks:
            task.cancel()
    return result


def measure(team: Team, people: list[Person], load: Traces, seconds: float) -> None:
    tabs, agent = list(map(Tab, people, itertools.cycle(SCREENS))), team.agent()
    rounds, stop, spans = itertools.count(1), threading.Event(), Counter()
    began, cpu = time.monotonic(), cpu_seconds(team.process.pid)
    with ThreadPoolExecutor() as pool:
        bodies = (renamed(load, rounds, stop, spans) for _ in range(SENDERS))
        senders = [pool.submit(send, team.listen, "/v1/traces", each, PROTOBUF) for each in bodies]
        try:
            delays, stored = asyncio.run(at_work(tabs, lambda: park_requests(agent, tabs, seconds)))
            took, sent, cpu = time.monotonic() - began, spans.total(), cpu_seconds(team.process.pid) - cpu
        finally:
            stop.set()
    for sender in senders:
        sender.result()

    table(f"{len(people)} people during ingest", "Trials", "Median", "p95", "Longest")
    pages = [page for tab in tabs for page in tab.pages]
    times = {"A page of the list": pages, "A new request, until it is on every screen": delays}
    for what, values in (times | {"Of that, until it is stored": stored}).items():
        row(what, len(values), *(f"{figure(values):,.0f} ms" for figure in (statistics.median, p95, max)))
    table("Meanwhile", "Measured")
    row("Spans taken in a second", f"{sent / took:,.0f}")
    row("Calls a second, from all pages", f"{sum(tab.calls for tab in tabs) / took:,.0f}")
    row("Cores that `serve` used", f"{cpu / took:.1f}")
    row("Its peak memory", f"{mebibytes(team.process.pid, 'VmHWM'):,.0f} MiB")


def run(bench: Bench, scale: float) -> None:
    watchdesk, load = bench.watchdesk(), Traces(round(TRACES * scale))
    add_accounts(watchdesk)
    team = Team(watchdesk, bench.folder / "serve.log")
    try:
        ada, names = team.sign_in("ada"), [f"person-{number}" for number in range(round(PEOPLE * scale))]
        for name in names:
            ada("add_user", name=name, role="operator", passphrase=passphrase(name))
        send(team.listen, "/v1/traces", load.requests, PROTOBUF)
        measure(team, [team.sign_in(name) for name in names], load, max(10, SECONDS * scale))
    finally:
        team.stop()
