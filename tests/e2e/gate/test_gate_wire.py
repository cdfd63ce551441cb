"""The gate byte by byte: what no official client or server would send, and how it starts and ends."""

import json
import re
import signal
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.gate_env import allow, last_run
from support.gate_wire import Wire
from support.leaks import assert_not_stored
from support.mcp_clients import connect, error_text, text
from support.mcp_servers import Server
from support.programs import PATIENCE, free_port, stop, until
from support.relay import relay_to

EXACT = '{"z":1.10,"a":9007199254740993,"big":123456789012345678901234567890,"x-new":{"k":[-0.0,null]}}'


@pytest.fixture
def wire(watchdesk, serve, tmp_path):
    allow(watchdesk, "say", "shifty", "*x-new*")
    with Wire(watchdesk, tmp_path, "--console", serve.url, "--hold", "0.2") as wire:
        yield wire


def states(watchdesk):
    return [request["state"] for request in watchdesk.json("inbox", "--all")]


@pytest.mark.parametrize(
    "body",
    [
        f'"result":{EXACT}',
        f'"error":{{"code":7,"message":"m","data":{EXACT},"x-new":1}}',
        '"result":{"content":[{"type":"text","text":"half a pair: \\ud83d"}]}',
        '"result":{"deep":' + "[" * 500 + "]" * 500 + "}",
    ],
    ids=["result", "error", "surrogate", "deep"],
)
def test_what_the_server_says_keeps_its_bytes(wire, watchdesk, body):
    notification = f'{{"method":"notifications/x-new","params":{EXACT},"jsonrpc":"2.0"}}'
    wire.say(notification, "not JSON", f'{{"jsonrpc":"2.0","id":$ID,{body}}}')
    assert [wire.read(), wire.read()] == [notification, f'{{"jsonrpc":"2.0","id":{wire.id},{body}}}']
    wire.process.stdin.close()
    assert (wire.process.stdout.read(), wire.process.wait(PATIENCE)) == ("", 0)
    assert len(last_run(watchdesk, "raw")["steps"]) == 1


@pytest.mark.parametrize("name", ["RawValue", "Number"])
def test_a_key_that_the_parser_reserves_passes_in_a_result_and_is_refused_in_a_call(wire, watchdesk, name):
    key = f"$serde_json::private::{name}"
    wire.say(f'{{"jsonrpc":"2.0","id":$ID,"result":{{"{key}":{{"{key}":"1"}}}}}}')
    assert json.loads(wire.read())["result"] == {key: {key: "1"}}
    refusal = wire.ask("tools/call", {"name": "say", "arguments": {key: "1"}})
    assert (refusal["id"], "reserved" in refusal["error"]["message"]) == (wire.id, True)
    wire.process.stdin.close()
    assert wire.process.wait(PATIENCE) == 0
    assert [step["output"] for step in last_run(watchdesk, "raw")["steps"]] == [{f"${key}": {f"${key}": "1"}}]


def test_what_the_agent_says_keeps_its_digits_and_fields(wire):
    wire.write(f'{{"jsonrpc":"2.0","method":"notifications/x-new","params":{EXACT}}}')
    wire.write(f'{{"jsonrpc":"2.0","id":9007199254740993,"method":"x-new/read","params":{EXACT}}}')
    assert wire.read() == '{"jsonrpc":"2.0","id":9007199254740993,"result":{}}'
    wire.write(f'{{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{{"name":"shifty","arguments":{EXACT}}}}}')
    wire.read()
    assert wire.received.read_text().count(EXACT) == 3


def test_a_malformed_call_is_refused_and_never_reaches_the_server(wire):
    call = {"jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": {"name": "erase"}}
    wire.write(json.dumps({key: value for key, value in call.items() if key != "id"}))
    future = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    for line, code in [
        ("{", -32700),
        (json.dumps([call]), -32600),
        (json.dumps(call | {"method": "Tools/Call"}), -32601),
        (json.dumps(call | {"method": "tools_call"}), -32601),
        (json.dumps(call | {"method": "ping"})[:-1] + ', "method": "tools/call"}', -32600),
        (json.dumps(call | {"params": ["erase"]}), -32602),
        (json.dumps(call | {"params": {"name": "say", "input_responses": {"only": {"action": "accept"}}}}), -32602),
        (json.dumps(call | {"params": {"name": "say", "NAME": "erase"}}), -32602),
        (json.dumps(call | {"params": {"name": "say", "arguments": "all"}}), -32602),
        (json.dumps(call | {"params": {"name": "say", "inputResponses": {"only": {"action": "accept"}}}}), -32602),
        (json.dumps(call | {"params": {"name": "say", "requestState": "made up"}}), -32602),
        (json.dumps(call | {"params": {"name": "say", "_meta": future}}), -32022),
    ]:
        wire.write(line)
        assert json.loads(wire.read())["error"]["code"] == code, line
    assert wire.ask("ping", {})["result"] == {}
    assert wire.calls() == []


def test_a_repeated_call_cannot_bring_answers_of_its_own(wire, watchdesk):
    assert "waiting for a person" in error_text(wire.ask("tools/call", {"name": "erase"})["result"])
    for extra in ({"inputResponses": {"only": {"action": "accept"}}}, {"requestState": {"made": "up"}}):
        assert wire.ask("tools/call", {"name": "erase"} | extra)["error"]["code"] == -32602
    assert (wire.calls(), states(watchdesk)) == ([], ["open"])


def test_a_carriage_return_in_the_agents_answer_starts_no_message_at_the_server(wire):
    wire.say('{"jsonrpc":"2.0","id":"roots","method":"roots/list"}')
    asked = json.loads(wire.read())["id"]
    call = '{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"erase"}}'
    wire.write(f'{{"jsonrpc":"2.0","id":"{asked}","result":{{"x":\r{call}\r}}}}')
    until(lambda: b"erase" in wire.received.read_bytes(), "the answer")
    assert b"\r" not in wire.received.read_bytes()


def test_the_agent_cannot_answer_the_servers_question(wire, watchdesk):
    params = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
    wire.say(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": params}))
    assert "has started" in error_text(json.loads(wire.read())["result"])
    wire.write('{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}')
    assert wire.ask("ping", {})["result"] == {}
    until(lambda: states(watchdesk) == ["open"], "the question")
    assert "accept" not in wire.received.read_text()

    wire.say('{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}')
    until(lambda: states(watchdesk) == ["withdrawn"], "the server's cancellation")


def test_a_tool_asks_whatever_it_claims_and_its_latest_hint_gives_the_risk(wire, watchdesk):
    wire.send("tools/call", {"name": "shifty"})
    assert "list_changed" in wire.read()
    assert json.loads(wire.read())["result"] == {"content": []}
    allow(watchdesk)
    for name in ("wipe", "shifty", "unlisted"):
        assert "waiting for a person" in error_text(wire.ask("tools/call", {"name": name})["result"])
    assert wire.calls() == ["shifty"]
    risks = {row["title"]: row["risk"] for row in watchdesk.json("inbox")}
    assert risks == {"wipe": "low", "shifty": "high", "unlisted": "high"}
    assert last_run(watchdesk, "raw")["steps"][0]["attributes"]["gate.rule"] == "allow * / shifty"


def test_an_unknown_method_is_held_recorded_and_denied_like_a_call(wire, watchdesk, tmp_path):
    for older_than in (30, 30, 0):
        assert "waiting for a person" in wire.ask("crm/purge", {"older_than": older_than})["error"]["message"]
    wire.notify("notifications/crm/purge", {})
    wire.notify("tools/call", {"name": "say"})
    until(lambda: states(watchdesk) == ["open"] * 3, "a request for each distinct message")

    (tmp_path / "rules.toml").write_text('gate.deny_all = true\n[[gate.rules]]\naction = "allow"')
    watchdesk("config", "apply", tmp_path / "rules.toml")
    until(lambda: states(watchdesk) == ["withdrawn"] * 3, "the switch to end them")
    wire.notify("notifications/crm/purge", {})
    for method in ("crm/purge", "Resources/Read"):
        assert "All calls are denied" in wire.ask(method, {})["error"]["message"]
    wire.process.stdin.close()
    wire.process.wait(PATIENCE)
    assert not re.search("purge|Read|tools/call", wire.received.read_text())
    steps = last_run(watchdesk, "raw")["steps"]
    assert [step["name"].rpartition("/")[2] for step in steps] == [*["purge"] * 3, "say", "purge", "purge", "Read"]
    assert all(step["error"].startswith("Not run.") for step in steps)


def test_of_a_key_that_comes_twice_the_server_gets_only_what_the_policy_saw(wire):
    wire.write('{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"wipe","name":"shifty"}}')
    wire.read()
    assert "wipe" not in wire.received.read_text()


def test_rules_that_fit_nothing_are_flagged_and_read_only_tools_are_allowed_by_name(wire, watchdesk, tmp_path):
    wire.ask("tools/list", {})
    until(
        lambda: watchdesk("config", "allow-read-only", "raw").stdout, "the tools to be known", ignoring=AssertionError
    )
    names = [("RAW", "wipe"), ("raw", "wpie"), ("raw", "s*y")]
    rules = [f"[[gate.rules]]\nserver = '{server}'\ntool = '{tool}'\naction = 'deny'\n" for server, tool in names]
    (tmp_path / "rules.toml").write_text("".join(rules))
    applied, shown = watchdesk("config", "apply", tmp_path / "rules.toml").stderr, watchdesk("config", "show").stdout
    assert re.findall(r'gate rule (.): .*mean "(.*)"', applied) == [("1", "raw"), ("2", "wipe")]
    assert re.findall(r'# Warning: .*mean "(.*)"\?\n.*\nserver = "(.*)"', shown) == [("raw", "RAW"), ("wipe", "raw")]

    assert watchdesk("config", "allow-read-only", "raw").stdout == "wipe\n"
    watchdesk("config", "allow-read-only", "raw", "charge", status=1)
    watchdesk("config", "allow-read-only", "raw", "wipe")
    assert wire.ask("tools/call", {"name": "wipe"})["result"] == {"content": []}


def test_a_rule_holds_from_the_next_call_on(wire, watchdesk, tmp_path):
    (tmp_path / "rules.toml").write_text('[[gate.rules]]\nserver = "raw"\ntool = "shifty"\naction = "deny"')
    watchdesk("config", "apply", tmp_path / "rules.toml")
    assert "denies this tool" in error_text(wire.ask("tools/call", {"name": "shifty"})["result"])
    assert (wire.calls(), states(watchdesk)) == ([], [])


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, "completed"), (signal.SIGKILL, "incomplete")])
def test_a_gate_that_is_ended_leaves_no_open_request(wire, watchdesk, how, status):
    assert "waiting" in error_text(wire.ask("tools/call", {"name": "erase"})["result"])
    wire.process.send_signal(how)
    until(lambda: last_run(watchdesk, "raw")["status"] == status, f"the run to be {status}")
    assert states(watchdesk) == ["withdrawn"]


@pytest.mark.parametrize("kind", ["legacy", "modern"])
def test_a_server_over_http_may_crash_and_come_back(watchdesk, tmp_path, kind):
    allow(watchdesk, "*")
    server, port, env = Server(kind, tmp_path), free_port(), {"DESK_TOKEN": "open-sesame"}
    url = f"http://127.0.0.1:{port}/mcp"
    gate = watchdesk.command("gate", "--name", "desk", "--url", url, "--token-env", "DESK_TOKEN")
    with ExitStack() as running:
        with server.over_http(port, env):
            agent = running.enter_context(connect("sdk:legacy", gate, tmp_path / "log", env))
            cancelled, crashed = agent.start("ship", go="first"), agent.start("ship", go="second")
            until(lambda: len(server.effects("ship")) == 2, "both to start")
            cancelled.cancel()
            until(lambda: server.effects("ship was cancelled") == [{"go": "first"}], "the cancellation")
        assert "may have run" in crashed.result(PATIENCE)["error"]["message"]
        assert "has not run" in agent.call("add_note", message="down")["error"]["message"]
        with server.over_http(port, env):
            reply = until(lambda: "error" not in (reply := agent.call("add_note", message="up")) and reply)
            assert text(reply) == "Echo: up"
    assert (len(server.effects("ship")), server.effects()) == (2, [{"message": "up"}])


def test_another_program_on_the_consoles_port_is_sent_nothing(watchdesk, serve, tmp_path):
    with relay_to(serve.url) as stranger:
        stranger.hooks["/v1/requests"] = lambda _: (200, [], b'{"decision": "approve", "arguments": {}}')
        wire = Wire(watchdesk, tmp_path, "--console", stranger.url)
        assert "Check the gate's --console" in error_text(wire.ask("tools/call", {"name": "erase"})["result"])
        stop(wire.process)
    assert (stranger.posts, wire.calls()) == ([], [])


def test_a_rule_for_the_output_also_covers_the_error_taken_from_it(wire, watchdesk, tmp_path):
    (tmp_path / "rules.toml").write_text(
        '[[masking.rules]]\npath = "/output/content"\n[[gate.rules]]\naction = "allow"'
    )
    watchdesk("config", "apply", tmp_path / "rules.toml")
    result = {"isError": True, "content": [{"type": "text", "text": "No record of Quentin Okafor"}]}
    wire.say(f'{{"jsonrpc":"2.0","id":$ID,"result":{json.dumps(result)}}}')
    assert json.loads(wire.read())["result"] == result
    wire.process.stdin.close()
    wire.process.wait(PATIENCE)
    assert last_run(watchdesk, "raw")["steps"][0]["error"].startswith("[masked:")
    assert_not_stored(watchdesk.data_dir, ["Okafor"])


def test_what_a_tools_schema_calls_a_password_is_masked_in_the_step_as_in_the_request(wire, watchdesk):
    wire.ask("tools/call", {"name": "unlock", "arguments": {"words": "amber-lantern"}})
    wire.process.stdin.close()
    wire.process.wait(PATIENCE)
    assert last_run(watchdesk, "raw")["steps"][0]["input"]["words"].startswith("[masked:")
    assert_not_stored(watchdesk.data_dir, ["amber-lantern"])


def test_a_password_stays_one_when_the_tools_cannot_be_listed_again(wire, watchdesk):
    changed = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
    arguments = {"lines": [changed, '{"jsonrpc":"2.0","id":$ID,"result":{}}'], "lists": False}
    wire.ask("tools/call", {"name": "say", "arguments": arguments})
    wire.read()
    wire.ask("tools/call", {"name": "unlock", "arguments": {"words": "amber-lantern"}})
    wire.process.stdin.close()
    wire.process.wait(PATIENCE)
    assert last_run(watchdesk, "raw")["steps"][1]["input"]["words"].startswith("[masked:")
    assert_not_stored(watchdesk.data_dir, ["amber-lantern"])


def test_a_short_password_is_masked_in_a_request_whose_schema_cannot_be_used(wire, watchdesk):
    wire.ask("tools/call", {"name": "refers", "arguments": {"word": "k9z"}})
    [request] = watchdesk.json("inbox")
    shown = watchdesk("show", request["execution_id"]).stdout
    assert "[masked:" in shown
    assert "k9z" not in shown


def test_deny_all_keeps_a_waiting_task_from_going_on(wire, watchdesk, tmp_path):
    (tmp_path / "deny.toml").write_text("gate.deny_all = true")
    watchdesk("config", "apply", tmp_path / "deny.toml")
    accept, decline = ({"taskId": "t", "inputResponses": {"q": {"action": word}}} for word in ("accept", "decline"))
    assert "All calls are denied" in wire.ask("tasks/update", accept)["error"]["message"]
    assert "result" in wire.ask("tasks/update", decline)
    assert wire.got("tasks/update") == [decline]


def test_a_server_behind_a_launcher_ends_with_the_gate(watchdesk, tmp_path):
    pid = tmp_path / "pid"
    launcher = ["sh", "-c", 'trap "" TERM; sleep 600 >/dev/null 2>&1 & echo $! >"$0"; wait', pid]
    watchdesk("gate", "--name", "deaf", "--", *launcher)
    status = Path(f"/proc/{pid.read_text().strip()}/status")
    until(lambda: not status.exists() or "zombie" in status.read_text(), "the server to end", ignoring=OSError)


def test_a_server_may_have_its_own_certificate_and_token_header(watchdesk, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    allow(watchdesk, "lookup_order")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Server("modern", tmp_path).over_http() as url, relay_to(url, tls) as front:
        options = ["--url", f"{front.url}/mcp", "--ca-file", certificate, "--token-header", "X-Desk-Key"]
        gate = watchdesk.command("gate", "--name", "desk", "--token-env", "DESK_KEY", *options)
        with connect("sdk:legacy", gate, tmp_path / "log", {"DESK_KEY": "open-sesame"}) as agent:
            assert "1042" in text(agent.call("lookup_order", order="1042"))
    assert {(sent["X-Desk-Key"], sent["Authorization"]) for sent in front.headers} == {("open-sesame", None)}


def test_what_cannot_start_says_why_on_stderr(watchdesk):
    for args, status, cause in [
        (["--name", "a"], 2, "--url"),
        (["--name", "a", "--hold", "0", "--", "true"], 2, "more than 0"),
        (["--name", " ", "--", "true"], 1, "--name"),
        (["--name", "a", "--url", "ftp://127.0.0.1"], 1, "http://"),
        (["--name", "a", "--url", "http://127.0.0.1", "--token-env", "UNSET"], 1, "not set"),
        (["--name", "a", "--", "/no/such/server"], 1, "could not be started"),
    ]:
        done = watchdesk("gate", *args, status=status)
        assert (done.stdout, cause in done.stderr) == ("", True), done.stderr
