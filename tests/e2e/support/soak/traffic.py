"""Those who use Watchdesk during a soak. Each keeps its own account of what it did."""

import itertools
import random
import subprocess
import sys
import time
from collections import defaultdict

from support.deciding import APPROVE, reject, verdicts
from support.killing import spans_request
from support.mcp_clients import connect, error_text, text
from support.mcp_servers import Server
from support.people import passphrase
from support.programs import PATIENCE, ROOT, environment, request, stop
from support.soak.setting import LONG_PATIENCE

AGENTS = ROOT / "tests" / "agents"
SDKS = {"python": [sys.executable, AGENTS / "otel-python/steady.py"], "js": ["node", AGENTS / "otel-js/steady.mjs"]}
PROTOCOLS = ["http/protobuf", "grpc"]
SECONDS_BETWEEN_RUNS = 0.25
QUERIES = ["", "status:failed", "tandem since:1h", 'agent:"desk 7" since:7d', "nowhere"]
REFUSAL = "Not today"


class Exporter:
    """A process with an official SDK."""

    def __init__(self, setting, sdk, protocol, listen, tag):
        self.source = f"{tag}-{sdk}-{protocol.partition('/')[0]}"
        self.ledger, self.log = (setting.folder / f"{self.source}.{ending}" for ending in ("spans", "log"))
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{listen}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_SERVICE_NAME": self.source,
            "OTEL_METRICS_EXPORTER": "none",
            "OTEL_LOG_LEVEL": "warn",
        }
        with self.ledger.open("wb") as ledger, self.log.open("wb") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": ledger, "stderr": log}
            command = [*SDKS[sdk], str(SECONDS_BETWEEN_RUNS)]
            self.process = subprocess.Popen(command, env=environment(env), start_new_session=True, **streams)

    def look(self):
        assert self.process.poll() is None, f"{self.source} has ended: {self.log.read_text()[-500:]}"

    def finish(self):
        """It sends what it still holds."""
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            stop(self.process)

    def spans(self):
        lines = map(str.split, self.ledger.read_text().splitlines())
        return [tuple(words) for words in lines if [len(word) for word in words] == [32, 16]]


class TimedSender:
    """An exporter does not tell how long it waits, so this one sends single spans beside them."""

    def __init__(self, listen, chores):
        self.url, self.chores, self.sent = f"http://{listen}", chores, []
        self.traces, self.longest = itertools.count(random.getrandbits(120)), defaultdict(float)

    def send(self):
        trace, began, chore = next(self.traces), time.monotonic(), self.chores.current
        while (answer := request(self.url, "/v1/traces", spans_request([(trace, 1)])))[0] != 200:
            assert answer[0] == 503 and time.monotonic() - began < PATIENCE, f"a sender got {answer}"  # noqa: PT018
            time.sleep(1)
        self.sent.append((f"{trace:032x}", f"{1:016x}"))
        chore = chore or self.chores.current
        self.longest[chore] = max(self.longest[chore], time.monotonic() - began)


class GatedAgent:
    """The official Python client, with a real server behind a gate."""

    def __init__(self, setting, listen, tag):
        self.source, self.server = f"{tag}-gate", Server("both", setting.folder / f"{tag}-gate")
        options = ["--name", self.source, "--console", listen, "--hold", LONG_PATIENCE]
        command = setting.watchdesk.command("gate", *options, "--", *self.server.bare)
        self.client = connect("python:legacy", command, self.server.folder / "log")
        # The arguments of each call, and for those that need consent whether the agent heard that they had run.
        self.calls, self.has_run = [], {}

    def _call(self, tool, **arguments):
        self.calls.append(arguments)
        return self.client.start(tool, **arguments).result(PATIENCE * 3)

    def look_up(self):
        order = f"order {len(self.calls)}"
        assert order in text(self._call("lookup_order", order=order))

    def add_note(self):
        message = f"note {len(self.has_run)}"
        reply = self._call("add_note", message=message)
        self.has_run[message] = not reply.get("isError")
        assert text(reply) == f"Echo: {message}" if self.has_run[message] else REFUSAL in error_text(reply), reply


class Person:
    """Signed in at the window."""

    def __init__(self, desk, source):
        self.desk, self.source, self.queries = desk, source, itertools.cycle(QUERIES)
        # Each request with whether it was approved, in the order in which they came.
        self.decisions, self.slowest = {}, defaultdict(float)
        self.ask("sign_in", name="ada", passphrase=passphrase("ada"))

    def ask(self, command, **arguments):
        began = time.monotonic()
        answer = self.desk.invoke(command, **arguments)
        self.slowest[command] = max(self.slowest[command], time.monotonic() - began)
        return answer

    def browse(self):
        query = next(self.queries)
        page = self.ask("list_executions", request={"query": query, "sort": "time", "ascending": False, "limit": 50})
        self.ask("counts", query=query, as_of=page["as_of"])
        if not query:
            self.ask("overview", query="since:7d")
        # No chore removes the latest failed run.
        for row in page["rows"][:1] if query == "status:failed" else []:
            self.ask("execution", id=row["id"])
        self.ask("touch")

    def decide(self):
        for row in self.ask("inbox"):
            if row["source"] == self.source and row["state"] == "open":
                assert row["id"] not in self.decisions, f"the request {row['id']} was decided, and is open again"
                approves = self.decisions[row["id"]] = len(self.decisions) % 3 != 1
                seen, draft = {"id": row["id"], "digest": row["digest"]}, APPROVE if approves else reject(REFUSAL)
                self.ask("decide", seen=seen, draft=verdicts(draft), confirmed=True)
