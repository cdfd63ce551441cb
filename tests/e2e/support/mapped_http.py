"""A stateful HTTP platform of our own on loopback, in the shape of mappings/examples/kademi.toml."""

import json
import socket
import urllib.parse
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from support.programs import ROOT

EXAMPLES = ROOT / "mappings" / "examples"
KADEMI = EXAMPLES / "kademi.toml"
PAGE = 2


def ago(**delta):
    return (datetime.now(UTC) - timedelta(**delta)).isoformat()


class App:
    """It acts on every decision that it gets, even a repeated one, so `effects` shows any second send."""

    def __init__(self, url):
        self.url = url
        self.runs, self.consents, self.decisions = {}, {}, {}
        self.calls, self.effects = [], []
        # What to give in place of a route's own answer: a (status, body) pair, or a function of the query.
        self.overrides = {}
        # How the next decision ends: "drop" after acting, or a (status, body) pair without acting.
        self.trouble = None

    def add(self, run, state="done", when=None, **more):
        when = when or ago(seconds=0)
        example = json.loads((EXAMPLES / "kademi.json").read_text())
        times = {"created": when, "modified": when, "finished": when if state == "done" else 0}
        self.runs[run] = example | {"runId": run, "state": state} | times | more
        return run

    def park(self, run, arguments='{"idleDays":  365}', chat=None, **more):
        """A consent that waits. Without a run, it belongs to none."""
        if run:
            self.add(run, "consent", **more)
        key = (chat or f"chat {run}", "tool/1")
        ids = {"chatItemId": key[0], "toolId": key[1], "runId": run}
        self.consents[key] = ids | {"toolName": "disableProfiles", "argumentsJson": arguments, "consentMessage": "OK?"}
        return self.consents[key]

    def newest_first(self):
        return sorted(self.runs.values(), key=lambda run: run["modified"], reverse=True)

    def sent(self):
        return [call for call in self.calls if call[0] != "GET"]

    def answer(self, method, path, query, body):
        self.calls.append((method, "/".join(path), body))
        if override := self.overrides.get("/".join(path)):
            return override(query) if callable(override) else override
        match method, path:
            case "GET", ["runs"]:
                start, runs = int(query.get("cursor", 0)), self.newest_first()
                more = start + PAGE < len(runs)
                return 200, {"runs": runs[start : start + PAGE], "next": str(start + PAGE) if more else ""}
            case "GET", ["runs", run] if run in self.runs:
                return 200, self.runs[run]
            case "GET", ["consents"]:
                return 200, {"consents": list(self.consents.values())}
            case "GET", ["decisions"]:
                return 200, {"decisionId": self.decisions.get(query["consent"])}
            case "POST", ["consents", chat, tool, verb]:
                return self.decide((chat, tool), verb, body)
        return 404, {}

    def decide(self, key, verb, body):
        trouble, self.trouble = self.trouble, None
        if isinstance(trouble, tuple):
            return trouble
        self.effects.append((verb, body.get("argumentsJson", body.get("reason"))))
        self.decisions["/".join(key)] = body["decisionId"]
        if run := self.consents.pop(key, {}).get("runId"):
            self.add(run)
        return None if trouble == "drop" else (200, {})


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        address = urllib.parse.urlsplit(self.path)
        path = [urllib.parse.unquote(segment) for segment in address.path.split("/")[1:]]
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        answer = self.server.app.answer(self.command, path, dict(urllib.parse.parse_qsl(address.query)), body)
        if answer is None:
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        status, content = answer
        data = content.encode() if isinstance(content, str) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(data)))
        if data.startswith(b"data:"):
            self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.app = App(f"http://127.0.0.1:{server.server_port}")
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.app
        finally:
            server.shutdown()


def connect(watchdesk, url, mapping, *more, name="app", **options):
    return watchdesk("source", "add", "mapped", name, "--url", url, "--set", f"mapping={mapping}", *more, **options)


def written(folder, text):
    path = folder / "mapping.toml"
    path.write_text(text)
    return path
