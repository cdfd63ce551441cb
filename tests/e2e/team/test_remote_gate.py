"""A gate that has only a URL and a sender's token. Its machine is a data directory of its own, without a database."""

import json
import signal
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support.access import add_accounts
from support.certificates import Authority, tls_options
from support.deciding import APPROVE, reject, seen, verdicts
from support.gate_env import allow, last_run
from support.gate_wire import Wire
from support.leaks import assert_not_stored
from support.mcp_clients import connect, error_text, text
from support.mcp_servers import Server
from support.programs import PATIENCE, Watchdesk, free_port, until
from support.team import Team

EMAIL = "mira.holt@example.org"
# No detector knows it, until it stands under `password`.
WORD = "quillfeather-meadow"


@pytest.fixture
def laptop(tmp_path):
    return Watchdesk(tmp_path / "laptop")


@pytest.fixture
def token(watchdesk):
    allow(watchdesk, "say", "lookup_order")
    return watchdesk("token", "add", "laptop").stdout.strip()


@pytest.fixture
def open_wire(laptop, token, tmp_path):
    with ExitStack() as running:

        def start(url, *options):
            env = {"WATCHDESK_TOKEN": token}
            return running.enter_context(Wire(laptop, tmp_path / "raw", "--console", url, *options, env=env))

        yield start


def result_line(result):
    return json.dumps({"jsonrpc": "2.0", "id": "$ID", "result": result}).replace('"$ID"', "$ID")


def call(wire, result):
    wire.say(result_line(result))
    return json.loads(wire.read())["result"]


@pytest.mark.parametrize(("client", "era"), [("python:modern", "modern"), ("sdk:legacy", "legacy")])
def test_a_team_rules_on_and_records_the_calls_of_an_official_client(watchdesk, laptop, token, tmp_path, client, era):
    add_accounts(watchdesk)
    authority, tools = Authority(tmp_path / "ca"), Server(era, tmp_path / "tools")
    (tmp_path / "token").write_text(token + "\n")
    with ExitStack() as running:
        team = Team(watchdesk, tmp_path / "team.log", tls_options(*authority.issue()), authority.context())
        running.callback(team.stop)
        ada = team.sign_in("ada")
        options = ["--console", team.url, "--console-token-file", tmp_path / "token"]
        command = laptop.command("gate", "--name", "orders", *options, "--", *tools.command)
        agent = running.enter_context(connect(client, command, tmp_path / "log", {"SSL_CERT_FILE": authority.root}))

        def held(tool, **arguments):
            reply = agent.start(tool, **arguments)
            return reply, until(lambda: [row for row in ada("inbox") if row["state"] == "open"], "a request")[0]

        assert EMAIL in text(agent.call("lookup_order", order="7"))
        run = last_run(watchdesk, "laptop")
        assert [step["status"] for step in run["steps"]] == ["completed"]
        assert EMAIL not in json.dumps(run)

        for verdict, said in [(APPROVE, "Echo: hello"), (reject("not today"), "not today")]:
            reply, row = held("add_note", message="hello")
            assert (row["source"], ada("request", id=row["id"])["gate"]) == ("laptop", "orders")
            ada("decide", seen=seen(row), draft=verdicts(verdict), confirmed=True)
            assert said in text(reply.result(PATIENCE))
            assert ada("request", id=row["id"])["row"]["state"] == "delivered"

        reply, _ = held("add_note", message="hello")
        ada("deny_all_calls", on=True)
        for denied in [agent.call("lookup_order", order="7"), reply.result(PATIENCE)]:
            assert "All calls are denied" in error_text(denied)
        assert tools.count("hello") == 1

        entry = ada("mcp_snippet", client="cursor", server={"name": "orders", "target": "orders-server"})["json"]
        (entry,) = json.loads(entry)["mcpServers"].values()
        assert (entry["command"], list(entry["env"])) == ("watchdesk", ["WATCHDESK_TOKEN"])
        assert entry["args"][:4] == ["gate", "--name", "orders", "--console"]
        assert entry["args"][4].startswith("https://")
    assert {path.name for path in laptop.data_dir.iterdir()} == {"locks", "outbox"}
    assert_not_stored(watchdesk.data_dir, [EMAIL])


def test_rules_follow_changes_and_a_revoked_token_gets_nothing_through(watchdesk, serve, open_wire):
    wire = open_wire(serve.url)
    assert call(wire, {"number": 1}) == {"number": 1}
    assert b"WATCHDESK_TOKEN" not in Path(f"/proc/{(wire.folder / 'pid').read_text()}/environ").read_bytes()
    allow(watchdesk, "wipe")
    assert wire.ask("tools/call", {"name": "wipe"})["result"] == {"content": []}
    wire.say()
    until(lambda: watchdesk.json("inbox"), "the call to be held")

    watchdesk("token", "revoke", "laptop")

    assert "has not run" in error_text(json.loads(wire.read())["result"])
    assert "revoked" in error_text(wire.ask("tools/call", {"name": "wipe"})["result"])
    assert wire.calls() == ["say", "wipe"]


def test_the_server_has_every_call_of_a_killed_gate(watchdesk, serve, open_wire):
    wire = open_wire(serve.url)
    answered = [("completed", call(wire, {"number": number})) for number in range(5)]
    wire.say()
    until(lambda: len(wire.calls()) == 6, "the last call to reach the server")
    wire.process.kill()
    steps = last_run(watchdesk, "laptop")["steps"]
    assert [(step["status"], step.get("output")) for step in steps] == [*answered, ("running", None)]


def test_while_the_server_is_away_nothing_passes_and_nothing_is_lost(watchdesk, laptop, token, start_serve, open_wire):
    listen = f"127.0.0.1:{free_port()}"
    serve = start_serve(listen=listen)
    wire = open_wire(serve.url, "--hold", "0.2")
    call(wire, {"number": 1})
    assert "waiting for a person" in error_text(wire.ask("tools/call", {"name": "wipe"})["result"])
    serve.stop(signal.SIGKILL)

    assert "cannot be reached" in error_text(call(wire, {"to": EMAIL}))
    assert wire.ask("resources/read", {"uri": "desk://prices", "arguments": {"password": WORD}})["result"] == {}
    serve = start_serve(listen=listen)
    until(lambda: len(last_run(watchdesk, "laptop")["steps"]) == 4, "what was kept to arrive")
    assert [request["state"] for request in watchdesk.json("inbox")] == ["open"]
    assert (call(wire, {"number": 2}), wire.calls()) == ({"number": 2}, ["say", "say"])

    serve.stop(signal.SIGKILL)
    assert wire.ask("prompts/get", {"name": "greet", "arguments": {"to": EMAIL, "say": WORD}})["result"] == {}
    wire.process.kill()
    wire.process.wait(PATIENCE)
    kept = b"".join(file.read_bytes() for file in laptop.data_dir.glob("*/*"))
    assert list(laptop.data_dir.glob("outbox/*-*"))
    assert [word for word in (EMAIL, WORD, "greet", token) if word.encode() in kept] == []

    gate = ["gate", "--name", "other", "--console", start_serve(listen=listen).url, "--", "cat"]
    laptop(*gate, env={"WATCHDESK_TOKEN": token})
    run = last_run(watchdesk, "laptop")
    assert (run["status"], run["steps"][-1]["name"], len(run["steps"])) == ("incomplete", "greet", 6)
    assert [request["state"] for request in watchdesk.json("inbox", "--all")] == ["withdrawn"]
    assert not list(laptop.data_dir.glob("outbox/*-*"))
    assert_not_stored(watchdesk.data_dir, [EMAIL, WORD])


def test_a_result_that_the_server_cannot_take_costs_no_other_record(watchdesk, serve, open_wire):
    wire, deep = open_wire(serve.url), json.loads("[" * 126 + "]" * 126)
    assert [call(wire, {"deep": deep}), call(wire, {})] == [{"deep": deep}, {}]
    first, second = last_run(watchdesk, "laptop")["steps"]
    assert (first["status"], "not on record" in first["warning"], "input" in first) == ("completed", True, True)
    assert second["output"] == {}


def test_a_token_reaches_only_its_own_connections(watchdesk, serve, open_wire):
    wire = open_wire(serve.url)
    wire.send("tools/call", {"name": "wipe"})
    until(lambda: last_run(watchdesk, "laptop")["status"] == "awaiting_approval", "the call to be held")
    path = f"/v1/gates/{json.loads(watchdesk('export').stdout)['id']}"
    other = {"Authorization": f"Bearer {watchdesk('token', 'add', 'other').stdout.strip()}"}

    assert serve.request(f"{path}/terms?name=laptop")[0] == 401
    terms = json.loads(serve.request(f"{path}/terms?name=laptop", headers=other)[1])
    assert terms["recipient"]["source"] == "other"
    with closing(HTTPConnection(serve.listen)) as connection:
        connection.request("DELETE", f"{path}?name=laptop", headers=other)
        assert connection.getresponse().status == 200
    assert [request["state"] for request in watchdesk.json("inbox")] == ["open"]
    assert last_run(watchdesk, "laptop")["status"] == "awaiting_approval"


def test_a_gate_that_inherits_its_own_data_directorys_token_needs_no_listener(watchdesk, tmp_path):
    allow(watchdesk, "say")
    env = {"WATCHDESK_TOKEN": watchdesk("token").stdout.strip(), "WATCHDESK_URL": f"http://127.0.0.1:{free_port()}"}
    with Wire(watchdesk, tmp_path / "raw", "--console", env["WATCHDESK_URL"], env=env) as wire:
        assert call(wire, {"number": 1}) == {"number": 1}
    assert not (watchdesk.data_dir / "outbox").exists()


def test_a_redirect_is_not_followed(serve, open_wire):
    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("Location", serve.url + self.path)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirecting) as front:
        threading.Thread(target=front.serve_forever, daemon=True).start()
        wire = open_wire(f"http://127.0.0.1:{front.server_port}")
        assert "redirects" in error_text(call(wire, {}))
        front.shutdown()
    assert wire.calls() == []


@pytest.mark.parametrize(
    ("options", "token", "why"),
    [
        (["--console", "http://watchdesk.invalid:4318"], "a-token", "not sent over plain HTTP"),
        (["--console", "https://watchdesk.invalid"], None, "needs a sender's token"),
        (["--console-token-env", "WATCHDESK_TOKEN"], "a-token", "needs --console"),
        (["--console", "https://watchdesk.invalid", "--console-token-file", "a-token"], None, "cannot be read"),
    ],
)
def test_what_cannot_work_is_refused_at_the_start(laptop, options, token, why):
    said = laptop("gate", "--name", "crm", *options, "--", "cat", env={"WATCHDESK_TOKEN": token}, status=1).stderr
    assert why in said
    assert "a-token" not in said
    assert not laptop.data_dir.exists()
