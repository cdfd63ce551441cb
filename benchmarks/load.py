"""Seeded loads. The same arguments give the same bytes, and each load knows the answers that it must lead to."""

import itertools
import json
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

DAY = 86_400
# 1 December 2026, UTC. The loads cover the 30 days before it.
END = 1_796_083_200
START = END - 30 * DAY
AGENTS = [f"{team}-{role}" for team in ("claims", "sales", "fleet", "hiring", "tax") for role in "abcd"]
TOOLS = ["find_policy", "get_quote", "pay_out", "send_letter", "read_ledger", "open_case", "plan_route", "rate_risk"]
MODELS = ["tiny-1", "middle-2", "grand-3"]
# In one run of 500, in one of ten, and in none.
WORDS = {"rare": "xylophonist", "common": "quayside", "absent": "zzyzxian"}
PROTECTED = "lena.vogt@example.org 5555 5555 5555 4444"
SPANS_A_REQUEST = 512


class Writer:
    """Sentences over 20,000 made-up words, of which the nth is about n times rarer than the first."""

    def __init__(self, rng: random.Random) -> None:
        sounds = ["".join(parts) for parts in itertools.product("bcdfghjlmnprstvw", "aeiou", ["", "", "l", "s"])]
        lengths = itertools.chain([1] * 20, [2] * 60, (rng.randint(2, 4) for _ in range(19_920)))
        self.words = ["".join(rng.choices(sounds, k=length)) for length in lengths]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(3, len(self.words) + 3)))
        self.rng = rng

    def text(self, length: int) -> str:
        text = ""
        while len(text) < length:
            words = self.rng.choices(self.words, cum_weights=self.weights, k=self.rng.randint(5, 14))
            reference = f" N-{self.rng.randrange(10**6):06}" if self.rng.random() < 0.2 else ""
            text += f"{' '.join(words).capitalize()}{reference}. "
        return text


def planted(number: int) -> list[str]:
    return [WORDS[name] for name, every in (("rare", 500), ("common", 10)) if number % every == 3]


def attributes(values: dict[str, str | int]) -> list[KeyValue]:
    def typed(value: str | int) -> AnyValue:
        return AnyValue(int_value=value) if isinstance(value, int) else AnyValue(string_value=value)

    return [KeyValue(key=key, value=typed(value)) for key, value in values.items()]


@dataclass
class Traces:
    """OTLP requests in the OpenInference convention: ten spans a trace on average, and 1.45 KB of text a span."""

    count: int
    requests: list[bytes] = field(default_factory=list)
    ids: list[bytes] = field(default_factory=list)
    spans: int = 0
    failed: int = 0
    holding: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._rng = random.Random(1)
        self._writer = Writer(self._rng)
        spans = itertools.chain.from_iterable(map(self._trace, range(self.count)))
        while batch := list(itertools.islice(spans, SPANS_A_REQUEST)):
            request = ExportTraceServiceRequest()
            resource = request.resource_spans.add()
            resource.resource.attributes.extend(attributes({"service.name": "benchmark"}))
            resource.scope_spans.add().spans.extend(batch)
            self.requests.append(request.SerializeToString())
            self.spans += len(batch)

    def _trace(self, number: int) -> Iterator[Span]:
        rng, agent, fails = self._rng, self._rng.choice(AGENTS), number % 20 == 19
        trace, root = rng.randbytes(16), rng.randbytes(8)
        self.ids.append(trace)
        self.failed += fails
        self.holding.update(planted(number))

        def span(kind: str, facts: dict[str, str | int], times: tuple[int, int], extra: str = "") -> Span:
            length = rng.randint(900, 1850)
            given, answer = self._writer.text(length * 3 // 5), self._writer.text(length * 2 // 5) + extra
            if kind == "TOOL":
                given, answer = json.dumps({"question": given}), json.dumps({"answer": answer})
            common = {"openinference.span.kind": kind, "session.id": f"{agent}-{number // 60}"}
            is_root = kind == "AGENT"
            return Span(
                trace_id=trace,
                span_id=root if is_root else rng.randbytes(8),
                parent_span_id=b"" if is_root else root,
                name=f"{kind.lower()} {next(iter(facts.values()))}",
                start_time_unix_nano=times[0],
                end_time_unix_nano=times[1],
                attributes=attributes(common | facts | {"input.value": given, "output.value": answer}),
                status=Status(code=2, message="The ledger did not answer") if is_root and fails else Status(code=1),
            )

        began = clock = int((START + 30 * DAY * number / self.count) * 1e9)
        model, extra = rng.choice(MODELS), " ".join(planted(number) + [PROTECTED] * (number % 25 == 0))
        for turn in range(2 * rng.randint(2, 6) + 1):
            times = clock, (clock := clock + rng.randint(50, 1500) * 10**6)
            if turn % 2:
                yield span("TOOL", {"tool.name": rng.choice(TOOLS)}, times, extra if turn == 1 else "")
            else:
                tokens = {"llm.token_count.prompt": rng.randint(200, 4000), "llm.token_count.completion": 90}
                yield span("LLM", {"llm.model_name": model} | tokens, times)
        yield span("AGENT", {"agent.name": agent}, (began, clock))


class Run(NamedTuple):
    """What the queries can ask of one small execution."""

    id: str
    at: int
    status: str
    source: str
    agent: str
    type: str
    trigger: str
    tool: str
    tokens: int
    duration: int
    words: str
    environment: str
    revision: str
    model: str
    user: str
    plan: str
    tag: str
    # Empty, or what went wrong with its tool: "incident", "timeout" or "loop".
    fault: str
    # Empty unless it failed.
    failure: str


STATUSES = {"completed": 900, "failed": 60, "cancelled": 25, "running": 10, "queued": 4, "waiting": 1}
SOURCES = {"europe": 60, "america": 30, "asia": 9, "staging": 1}
TYPES = ["chat", "workflow", "batch"]
USERS = 5000
PLANS = ["enterprise", "pro", "pro", "free", "free"]
# Each is out for a quarter of the time.
REVISIONS = ["2.11", "2.12", "2.13", "2.14"]
FAILURES = [
    "The ledger did not answer for claim {}",
    "Rate limit reached after {} requests",
    "Policy {} was not found",
    "The context is {} tokens too long",
    "Could not parse the answer at offset {}",
    "The connection to replica {} was reset",
]
TOOL_ERRORS = {"incident": "The bank refused payment {}: unknown field", "timeout": "No answer within {} ms"}
# A tool fails in the runs that have all of these.
INCIDENT = {"tool": "pay_out", "revision": "2.14", "plan": "enterprise"}


def tool_steps(run: Run, number: int) -> list[dict]:
    step = {"kind": "tool", "name": run.tool, "status": "completed", "output": run.words}
    step |= {"started_at": run.at, "ended_at": run.at + run.duration // 10}
    if run.fault in TOOL_ERRORS:
        step |= {"status": "failed", "error": TOOL_ERRORS[run.fault].format(1000 + number)}
    if run.fault == "loop":
        return [step | {"id": str(turn), "input": {"page": 1}, "output": f"Empty {run.words}"} for turn in range(4)]
    return [step | {"id": "1"}]


def small_runs(count: int, start: int = START, seconds: int = 30 * DAY) -> Iterator[tuple[Run, str]]:
    """Executions with one tool each, oldest first, with their documents in the own format. `at` is in milliseconds."""
    rng = random.Random(start)
    writer = Writer(rng)
    texts = [writer.text(60) for _ in range(20_000)]
    statuses, sources = (list(Counter(weights).elements()) for weights in (STATUSES, SOURCES))
    for number in range(count):
        agent, at = rng.randrange(len(AGENTS)), start * 1000 + seconds * 1000 * number // count
        user, chance = rng.randrange(USERS), rng.random()
        run = Run(
            id=f"{rng.getrandbits(96):024x}",
            at=at,
            status=rng.choice(statuses),
            source=rng.choice(sources),
            agent=AGENTS[agent],
            type=TYPES[agent % len(TYPES)],
            trigger=rng.choice(["api", "timer"]),
            tool=rng.choice(TOOLS),
            tokens=rng.randrange(10**6),
            duration=rng.randrange(1, 10**6),
            words=" ".join(planted(number)),
            environment="production" if rng.random() < 0.8 else "preview",
            revision=REVISIONS[len(REVISIONS) * number // count],
            model=rng.choice(MODELS),
            user=f"u{user}",
            plan=PLANS[user % len(PLANS)],
            tag=rng.choice(["web", "mail", "phone"]),
            fault="loop" if chance < 0.005 else "timeout" if chance < 0.04 else "",
            failure="",
        )
        if all(getattr(run, key) == value for key, value in INCIDENT.items()):
            run = run._replace(fault="incident")
        if run.status == "failed":
            run = run._replace(failure=rng.choice(FAILURES))
        same = ("id", "status", "source", "agent", "trigger", "environment", "revision", "model")
        document = {key: getattr(run, key) for key in same}
        document |= {"agent_type": run.type, "started_at": at, "ended_at": at + run.duration}
        document |= {"user_id": run.user, "tags": [run.tag], "metadata": {"plan": run.plan}}
        document |= {"error": run.failure.format(1000 + number)} if run.failure else {}
        document |= {"input_tokens": run.tokens, "input": rng.choice(texts), "steps": tool_steps(run, number)}
        yield run, json.dumps(document)


def children(trace: int, name: str, spans: Iterable[tuple[int, dict[str, str]]]) -> bytes:
    """An OTLP request in JSON, of spans under one parent. Each is given by its number and its attributes."""

    def span(number: int, values: dict[str, str]) -> dict:
        return {
            "traceId": f"{trace:032x}",
            "spanId": f"{number + 2:016x}",
            "parentSpanId": f"{1:016x}",
            "name": name,
            "startTimeUnixNano": str((START + number) * 10**9),
            "endTimeUnixNano": str((START + number + 1) * 10**9),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
        }

    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(itertools.starmap(span, spans))}]}]}).encode()
