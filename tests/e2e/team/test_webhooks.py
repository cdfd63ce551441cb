"""Alerts from the real programs to a real receiver. The rules of what is told are tested in the console's crate."""

import base64
import hmac
import json
import queue
import signal
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.access import choose, logged, passphrase, submit
from support.certificates import Authority
from support.inbox import Agent
from support.programs import PATIENCE, free_port, until
from support.screens import DIALOG, QUERY, SCREEN

PATH = "/hooks/quiet-heron"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.calls.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.calls, self.url = 200, queue.SimpleQueue(), f"http://127.0.0.1:{self.server_port}{PATH}"

    def next(self, secret):
        """The id and the JSON of the next call, whose signature must hold."""
        headers, body = self.calls.get(timeout=PATIENCE)
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
        assert headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
        return headers["webhook-id"], json.loads(body)


@pytest.fixture
def start_receiver():
    started = []

    def start(tls=None):
        receiver = Receiver()
        if tls:
            receiver.socket = tls.wrap_socket(receiver.socket, server_side=True)
            receiver.url = receiver.url.replace("http://127.0.0.1", "https://localhost")
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        started.append(receiver)
        return receiver

    yield start
    for receiver in started:
        receiver.shutdown()
        receiver.server_close()


def test_serve_sends_signed_alerts_and_a_retry_survives_a_kill(watchdesk, start_serve, start_receiver):
    receiver = start_receiver()
    secret = watchdesk("webhook", "add", "ops", "--format", "signed", stdin=receiver.url + "\n").stdout.strip()
    assert watchdesk.json("webhook", "test", "ops")["status"] == 200
    assert receiver.next(secret)[1]["type"] == "test"

    receiver.status, server = 503, start_serve()
    Agent(server, watchdesk).call("a", "issue_refund", {"amount": 12})
    tried = receiver.next(secret)
    until(lambda: "status 503" in watchdesk("webhook", "list").stdout, "the failure")
    server.stop(signal.SIGKILL)
    receiver.status, receiver.calls = 200, queue.SimpleQueue()
    watchdesk("source", "add", "langgraph", "staging", "--url", f"http://127.0.0.1:{free_port()}")
    for _ in range(4):
        watchdesk("sync", status=1)
    restarted = start_serve()
    told = {message["type"]: (key, message) for key, message in (receiver.next(secret) for _ in range(2))}
    assert told["request"] == tried
    assert (tried[1]["data"]["names"], told["source_down"][1]["data"]["names"]) == (
        ["Refund desk: issue_refund"],
        ["staging"],
    )
    until(lambda: [(one["health"], one["queued"]) for one in watchdesk.json("webhook", "list")] == [("ok", 0)])

    logs = [server.log, restarted.log, *(watchdesk.data_dir / "logs").iterdir()]
    shown = [watchdesk(*command).stdout for command in (["webhook", "list", "--json"], ["audit"], ["config", "show"])]
    for text in shown + [log.read_text() for log in logs]:
        assert not any(hidden in text for hidden in (PATH, secret, f"127.0.0.1:{receiver.server_port}"))
    assert watchdesk.json("webhook", "remove", "ops") == {"name": "ops", "removed": True}


def test_a_receivers_certificate_is_checked(watchdesk, start_receiver, tmp_path):
    authority, tls = Authority(tmp_path / "authority"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*authority.issue())
    url = start_receiver(tls).url
    watchdesk("webhook", "add", "doubted", "--format", "slack", stdin=url)
    watchdesk("webhook", "add", "trusted", "--format", "slack", "--ca-file", authority.root, stdin=url)
    assert "The certificate of the receiver is not trusted" in watchdesk("webhook", "test", "doubted", status=1).stderr
    assert "Delivered" in watchdesk("webhook", "test", "trusted").stdout


def test_an_admin_adds_one_in_a_browser_and_its_links_lead_to_the_server(team, open_browser, start_receiver):
    receiver, page = start_receiver(), open_browser(team.url + "/settings/alerts", "ada")
    page.click(f"{SCREEN} button", "Add a webhook")
    choose(page, "Format", "Signed JSON")
    submit(page, name="ops", url=receiver.url)
    page.find(".new-token")
    secret = page.text(".new-token")
    page.click(f"{DIALOG} button", "Done")
    page.click('[data-webhook="ops"] button', "Send a test")
    page.find('[data-webhook="ops"]', "Last delivered")
    assert receiver.next(secret)[1]["data"]["link"] == team.url + "/inbox"

    otto = team.sign_in("otto")
    assert otto.post("test_webhook", name="ops").status == 403
    refused = team.watchdesk("webhook", "remove", "ops", status=1)
    assert "--by ADMIN" in refused.stderr
    otto("save_view", view={"name": "Cancelled", "query": "status:cancelled", "notify": True}, was=None)
    team.watchdesk.add({"id": "r1", "status": "cancelled"})
    page.call("POST", "/url", {"url": receiver.next(secret)[1]["data"]["link"]})
    page.until(lambda: page.value(QUERY) == "status:cancelled", "the view's query")

    typed = f"{passphrase('ada')}\n{receiver.url}\n"
    team.watchdesk("webhook", "add", "chat", "--format", "slack", "--by", "ada", "--passphrase-stdin", stdin=typed)
    assert logged(team.watchdesk, "webhook_add") == [("ada", "webhook_add", "ok")] * 2
