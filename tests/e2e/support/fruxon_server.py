"""Serves a stand-in Fruxon workspace on loopback, to Watchdesk and to Fruxon's own SDK."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from fruxon import FruxonClient

from support.fruxon_workspace import RefusalError, Workspace

TOKEN = "fx_pat_stand_in"
TENANT = "/v1/tenants/acme/"
JSON = {"Content-Type": "application/json"}
RUN = r"agents/([^/]+)/executionRecords/([^/:]+)"
APPROVAL = r"agents/([^/]+)/pendingApprovals/([^/:]+)"


def matching(rows, query, *keys):
    return [row for row in rows if all(row[key] in query[key] for key in keys if key in query)]


def owned(row, agent):
    """Whatever is below an agent is not found below another."""
    if row is None or getattr(row, "record", row)["agentId"] != agent:
        raise RefusalError(404)
    return row


class Fruxon(ThreadingHTTPServer):
    """`hooks[pattern]` handles the routes that it is found in. It is given a function that serves the request, and
    returns (status, headers, text), or None to hang up. `calls` holds each request's method, route and body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sdk = FruxonClient(token=TOKEN, workspace="acme", base_url=self.url)
        self.workspace, self.lock = Workspace(), threading.RLock()
        self.hooks, self.calls = {}, []
        # "ends", "repeats" (the first page for ever, with one token) or "trails" (a token before an empty page).
        self.paging = "ends"

    def add_to(self, watchdesk, *more, name="fx", token=TOKEN, workspace="acme"):
        settings = ["--url", self.url, "--set", f"workspace={workspace}", "--token-stdin", *more]
        watchdesk("source", "add", "fruxon", name, *settings, stdin=token)

    def posts(self):
        return [(route.rpartition(":")[2], body) for method, route, body in self.calls if method == "POST"]

    def fail(self, pattern, status, text="", headers=JSON):
        self.hooks[pattern] = lambda _serve: (status, headers, text)

    def page(self, rows, query):
        [size], [token] = query.get("pageSize", [10]), query.get("pageToken", ["at-0"])
        start = 0 if self.paging == "repeats" else int(token.removeprefix("at-"))
        end = start + min(int(size), 100)
        goes_on = end < len(rows) or self.paging != "ends"
        return {"items": rows[start:end], "nextPageToken": f"at-{end}" if goes_on else "", "totalCount": len(rows)}

    def records(self, agent, query):
        [origin] = query.get("origin", ["PRODUCTION"])
        [since], [until] = query.get("startTime", [0]), query.get("endTime", [2**62])
        rows = [run.record for run in self.workspace.runs.values() if run.origin == origin]
        rows = [row for row in rows if row["agentId"] == agent and int(since) <= row["startTime"] <= int(until)]
        return sorted(matching(rows, query, "status"), key=lambda row: -row["startTime"])

    def routes(self, query, body):
        space = self.workspace

        def run(agent, key):
            return owned(space.runs.get(key), agent)

        def approval(agent, key):
            return owned(space.approvals.get(key), agent)

        def only(key):
            if list(body) != [key] or not isinstance(body[key], str) or not body[key]:
                raise RefusalError(400)
            return body[key]

        def stream(agent):
            if agent not in [known["id"] for known in space.agents]:
                raise RefusalError(404)
            frames = [f"event: {name}\ndata: {json.dumps(data)}" for name, data in space.stream(agent, body)]
            # The last frame lacks its blank line.
            return "\n\n".join([": keep-alive", *frames]) + "\n"

        def topics(agent):
            return matching(space.topics.values(), query | {"agentId": [agent]}, "agentId", "participantId")

        return {
            "GET agents": lambda: space.agents,
            "GET agents/([^/]+)/executionRecords": lambda agent: self.records(agent, query),
            f"GET {RUN}": lambda *key: run(*key).record,
            f"GET {RUN}/trace": lambda *key: run(*key).trace(),
            f"GET {RUN}/tree": lambda *key: space.tree(run(*key)),
            f"GET {RUN}/result": lambda *key: run(*key).result or 404,
            f"POST {RUN}:cancelRun": lambda *key: space.cancel_run(run(*key)),
            f"POST {RUN}:cancelWait": lambda *key: space.cancel_wait(run(*key)),
            "GET pendingApprovals": lambda: matching(reversed(space.approvals.values()), query, "status", "agentId"),
            f"GET {APPROVAL}": approval,
            f"POST {APPROVAL}:respond": lambda *key: space.respond(approval(*key), only("text")),
            f"POST {APPROVAL}:cancel": lambda *key: space.cancel_approval(approval(*key)),
            "GET batchQuestions": lambda: [row for row in space.questions.values() if row["batchStatus"] == "OPEN"],
            "POST batchQuestions/([^/:]+):answer": lambda key: space.answer(space.questions[key], only("answer")),
            "GET escalations": lambda: [row for row in space.escalations if row["status"] != "WITH_OPERATOR"],
            "GET agents/([^/]+)/topics": topics,
            "GET agents/([^/]+)/topics/([^/]+)/messages": lambda agent, key: owned(space.topics[key], agent)[
                "messages"
            ],
            "POST agents/([^/]+):stream": stream,
        }

    def serve(self, call, query, body):
        for pattern, handle in self.routes(query, body).items():
            if found := re.fullmatch(pattern, call):
                match handle(*map(unquote, found.groups())):
                    case int(status):
                        return status, {}, ""
                    case str(events):
                        return 200, {"Content-Type": "text/event-stream"}, events
                    case list(rows):
                        return 200, JSON, json.dumps(self.page(rows, query))
                    case one:
                        return 200, JSON, json.dumps(one)
        raise RefusalError(404)


class Handler(BaseHTTPRequestHandler):
    def handle_call(self):
        url, server = urlsplit(self.path), self.server
        route = url.path.removeprefix(TENANT)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        server.calls.append((self.command, route, body))

        def serve():
            try:
                if self.headers.get("Authorization") != f"Bearer {TOKEN}":
                    raise RefusalError(401)
                with server.lock:
                    return server.serve(f"{self.command} {route}", parse_qs(url.query), body)
            except RefusalError as refusal:
                return refusal.status, JSON, json.dumps(refusal.body)

        hook = next((hook for pattern, hook in list(server.hooks.items()) if re.search(pattern, route)), None)
        if answer := hook(serve) if hook else serve():
            status, headers, text = answer
            with suppress(ConnectionError):
                self.send_response_only(status)
                for name, value in (headers | {"Content-Length": len(text.encode())}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

    do_GET = do_POST = handle_call


@pytest.fixture
def fruxon(monkeypatch):
    """An empty workspace with two agents."""
    for name, value in {"FRUXON_NO_TELEMETRY": "1", "FRUXON_NO_UPDATE_CHECK": "1", "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    with Fruxon() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
