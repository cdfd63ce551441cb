"""A stateful stand-in for one project of Wexa Fabric, on loopback. Wexa's own SDK reads it too."""

import itertools
import json
import threading
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from wexa import Fabric

READ, RUN = "fabric:orchestrate.read", "fabric:agent.run"
# Watchdesk uses the first key.
KEY, OTHER_ADMIN, MEMBER, READER = (f"fab_sk_test_{name}" for name in ("desk", "other", "member", "reader"))
USERS = {
    KEY: {"user_id": "usr_1", "role": "PROJECT_ADMIN", "grants": [READ, RUN]},
    OTHER_ADMIN: {"user_id": "usr_2", "role": "OWNER", "grants": [READ, RUN]},
    MEMBER: {"user_id": "usr_3", "role": "MEMBER", "grants": []},
    READER: {"user_id": "usr_4", "role": "MEMBER", "grants": [READ]},
}
AGENT, FLOW, REGISTRATION = "64aa01bb02cc03dd04ee05ff", "64aa01bb02cc03dd04ee05aa", "64aa01bb02cc03dd04ee0600"
STARTS = {"run-agent": ("agentflow_id", AGENT), "run-process-flow": ("process_flow_id", FLOW)}
DOCK = {
    "type": "object",
    "title": "DockAnswer",
    "required": ["dock"],
    "properties": {"dock": {"type": "string", "title": "Dock"}, "cold": {"type": "boolean", "title": "Cold storage"}},
}
WEB_PAGE = "<html><body><h1>Bad gateway</h1></body></html>"
# As a fault: do what was asked, and close the connection without an answer.
HANG_UP = "hang up"


def error(status, code, **headers):
    return status, {"error": code, "error_description": "see the log", "lifecycle_id": "qlc_000450"}, headers


class Wexa(ThreadingHTTPServer):
    """`faults[route]` lists answers to give first, and `calls` holds every route with its body and headers.

    `pages` makes it offer `list-executions`. That tool's shape is not published, so this one is ours.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api = f"{self.url}/v1"
        self.executions, self.approvals, self.resumable, self.faults = {}, {}, {}, {}
        self.calls, self.pages, self.held_tools = [], None, set(STARTS)
        self.numbers, self.lock = itertools.count(1), threading.Lock()

    def sdk(self, key=OTHER_ADMIN):
        assert urlsplit(self.api).hostname == "127.0.0.1"
        return Fabric(workspace=self.url, api_key=key)

    def add_to(self, watchdesk, *settings, key=KEY, url=None):
        watchdesk.env["WEXA_KEY"] = key
        given = [part for setting in settings for part in ("--set", setting)]
        watchdesk("source", "add", "wexa", "fabric", "--url", url or self.url, "--token-env", "WEXA_KEY", *given)

    def bodies(self, route):
        return [body for called, body, _ in self.calls if called == route]

    def run(self, goal, status="running", **fields):
        run = str(uuid.uuid4())
        self.executions[run] = {"execution_id": run, "agentflow_id": AGENT, "goal": goal, "status": status} | fields
        return run

    def park(self, goal, question, mechanism="mcp_elicitation", schema=None):
        waiting = {"agent_id": "", "registration_id": REGISTRATION, "question": question}
        waiting |= {"question_mechanism": mechanism} | ({"question_schema": schema} if schema else {})
        return self.run(goal, "interop_pending", conclusion=None, waiting_on_external_agent=waiting)

    def hold(self, what, tool="run-agent", user="usr_2", arguments=None, **fields):
        number = next(self.numbers)
        approval, token = f"apr_{number:06}", f"rtok_{uuid.uuid4().hex}"
        row = {"id": approval, "tool": tool, "what": what, "requested_by": user, "status": "pending"}
        self.approvals[approval] = row | fields
        self.resumable[token] = approval, arguments or {"agentflow_id": AGENT, "goal": what}
        return {"approval_id": approval, "resume_token": token, "lifecycle_id": "qlc_000440", "message": "held"}

    def answer(self, method, route, query, body, key):
        if (method, route) == ("GET", "connection-info"):
            return 200, {"issuer": self.url, "api": {"base_url": self.api}}
        if not (user := USERS.get(key)):
            return error(401, "invalid_token")
        match method, route.split("/"):
            case "GET", ["whoami"]:
                return 200, user | {"org_id": "org_1", "dept_id": None, "project_id": "prj_1"}
            case "GET", ["approvals"]:
                rows = [row for row in self.approvals.values() if row["status"] in query.get("status", [row["status"]])]
                return 200, {"approvals": rows or None}
            case "POST", ["approvals", approval, "approve" | "reject" as verb]:
                return self.decide(self.approvals.get(approval), verb, user)
            case "POST", [tool] if tool in ("get-execution", *STARTS) or (tool == "list-executions" and self.pages):
                return self.tool(tool, body, user)
        return 404, "404 page not found"

    def decide(self, row, verb, user):
        if user["role"] == "MEMBER":
            return error(403, "forbidden")
        if not row:
            return error(404, "not_found")
        if row["status"] not in ("pending", "overdue") or row["requested_by"] == user["user_id"]:
            return error(409, "conflict")
        row |= {"status": {"approve": "approved", "reject": "rejected"}[verb], "decided_by": user["user_id"]}
        return 200, row

    def tool(self, tool, arguments, user):
        if (RUN if tool in STARTS else READ) not in user["grants"]:
            return error(403, "S2:resolve-scope")
        if "resume_token" in arguments:
            approval, arguments = self.resumable.pop(arguments["resume_token"], (None, None))
            row = self.approvals.get(approval, {})
            if (row.get("status"), row.get("tool"), row.get("requested_by")) != ("approved", tool, user["user_id"]):
                return error(403, "S6:approval")
            row |= {"status": "consumed", "consumed": True}
        elif tool in self.held_tools:
            return 202, {"approval": self.hold(f"Call {tool}", tool, user["user_id"], arguments)}
        if tool == "get-execution":
            result = self.executions.get(arguments.get("execution_id"))
        elif tool == "list-executions":
            page = int(arguments.get("cursor", 0))
            rows = [{"execution_id": run, "status": self.executions[run]["status"]} for run in self.pages[page]]
            result = {"executions": rows, "next_cursor": str(page + 1) if self.pages[page + 1 :] else None}
        else:
            key, known = STARTS[tool]
            result = arguments.get(key) == known and {"execution_id": self.run(arguments["goal"], agentflow_id=known)}
        return (
            (200, {"lifecycle_id": f"qlc_{next(self.numbers):06}", "result": result})
            if result
            else error(404, "not_found")
        )


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        url, wexa = urlsplit(self.path), self.server
        route, key = url.path.removeprefix("/v1/"), self.headers.get("authorization", "").removeprefix("Bearer ")
        with wexa.lock:
            wexa.calls.append((route, body, self.headers))
            answer = fault = wexa.faults[route].pop(0) if wexa.faults.get(route) else None
            if fault in (None, HANG_UP):
                answer = wexa.answer(self.command, route, parse_qs(url.query), body, key)
            status, content, headers = (*answer, {})[:3]
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
        if fault == HANG_UP:
            return
        with suppress(ConnectionError):
            self.send_response_only(status)
            kind = "text/html" if isinstance(content, str) else "application/json"
            for name, value in ({"content-type": kind, "content-length": len(data)} | headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = serve


@contextmanager
def serving():
    with Wexa() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def wexa_server(monkeypatch):
    # The SDK would otherwise send even a loopback call through the machine's proxy.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield server
