"""JSON-RPC 2.0 and the revisions of MCP, line by line, at both `watchdesk mcp` and the gate."""

import json
from contextlib import ExitStack

import pytest

from support.gate_env import allow, last_run
from support.gate_wire import Client, Wire
from support.mcp_clients import error_text
from support.programs import PATIENCE, until

WITH_BATCHES = "2025-03-26"
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def request(id, method="ping", **params):
    return notification(method, **params) | {"id": id}


def outcome(answer):
    assert answer["jsonrpc"] == "2.0"
    return answer["id"], answer["error"]["code"] if "error" in answer else "ok"


def exchange(client, message):
    client.write(message if isinstance(message, str) else json.dumps(message))
    return json.loads(client.read())


@pytest.fixture(params=["mcp", "gate"])
def start(request, watchdesk, tmp_path):
    def start(version):
        if request.param == "gate":
            return running.enter_context(Wire(watchdesk, tmp_path / str(version), version=version))
        return running.enter_context(Client(watchdesk.command("mcp"), version))

    with ExitStack() as running:
        yield start


@pytest.fixture
def wire(watchdesk, serve, tmp_path):
    allow(watchdesk, "say", "wipe")
    with Wire(watchdesk, tmp_path, "--console", serve.url, "--hold", "0.2", version=WITH_BATCHES) as wire:
        yield wire


def test_each_malformed_message_gets_its_error_and_the_session_goes_on(start):
    client = start("2025-06-18")
    for message, expected in [
        *((text, (None, -32700)) for text in ['{"jsonrpc":"2.0","id":1', "[{},", "ping", "1 2", '{"id":1,"id":2']),
        *((text, (None, -32600)) for text in ["1", '"ping"', "null", "{}", "[]"]),
        *((request(id), (None, -32600)) for id in [None, True, 1.5, [1], {"a": 1}]),
        *((request(7) | {"jsonrpc": version}, (7, -32600)) for version in ["1.0", 2.0, None]),
        ({"id": "a", "method": "ping"}, ("a", -32600)),
        ({"method": "notifications/initialized"}, (None, -32600)),
        ({"jsonrpc": "2.0", "id": 7}, (7, -32600)),
        (request(7, method=1), (7, -32600)),
        (request(7) | {"params": "all"}, (7, -32600)),
        (request(7) | {"result": {}}, (7, -32600)),
        ({"jsonrpc": "2.0", "id": 7, "result": {}, "error": {"code": 1, "message": "both"}}, (None, -32600)),
        (request(7) | {"params": []}, (7, -32602)),
        (request(7, _meta="none"), (7, -32602)),
        (request(7, _meta={"progressToken": {}}), (7, -32602)),
        (request(7, "tools/list", cursor=2), (7, -32602)),
        (request(7, "tools/call"), (7, -32602)),
        (request(7, "initialize"), (7, -32602)),
        (request(7, "tools/list", _meta=MODERN), (7, -32602)),
        (request(7, _meta=MODERN | {"io.modelcontextprotocol/clientCapabilities": {}}), (7, -32601)),
        (request(7, method=None), (7, -32600)),
        (request(7) | {"result": None, "error": None}, (7, "ok")),
        *((request(id), (id, "ok")) for id in [0, -1, "", "7", 2**70]),
    ]:
        assert outcome(exchange(client, message)) == expected, message


def test_a_response_or_a_notification_gets_no_answer_even_before_the_handshake(start):
    client = start(None)
    client.write('{"jsonrpc":"2.0","id":5,"result":{}}\n\n{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}')
    client.notify("notifications/cancelled", {"requestId": 5})
    assert outcome(exchange(client, [request(1)])) == (None, -32600)
    assert outcome(exchange(client, request(1))) == (1, "ok")


def test_batches_are_taken_in_the_revisions_that_have_them(start):
    for version in ("2025-06-18", "2025-11-25"):
        assert outcome(exchange(start(version), [request(1)])) == (None, -32600)
    assert [outcome(answer) for answer in exchange(start("2024-11-05"), [request(1)])] == [(1, "ok")]

    client, initialized = start(WITH_BATCHES), notification("notifications/initialized")
    client.write(json.dumps([initialized, initialized]))
    hello = request(3, "initialize", protocolVersion=WITH_BATCHES)
    answers = exchange(client, [request(1), initialized, request("b", "tools/list"), 5, [request(2)], hello])
    expected = [(1, "ok"), ("b", "ok"), (None, -32600), (None, -32600), (3, -32600)]
    assert sorted(map(outcome, answers), key=str) == sorted(expected, key=str)
    for batch in ([], [request(id) for id in range(1001)]):
        assert outcome(exchange(client, batch)) == (None, -32600)


def test_a_cursor_that_was_never_given_is_refused(watchdesk):
    with Client(watchdesk.command("mcp")) as client:
        assert client.ask("tools/list", {"cursor": "made up"})["error"]["code"] == -32602
        assert client.ask("tools/list", {"cursor": None})["result"]["tools"]


def test_a_tools_cursor_holds_only_for_its_own_list(watchdesk):
    watchdesk.add(*({"id": f"run-{n}", "status": "completed"} for n in range(3)))
    with Client(watchdesk.command("mcp")) as client:

        def call(name="list_executions", **arguments):
            return client.ask("tools/call", {"name": name, "arguments": arguments})["result"]

        cursor = call(limit=1)["structuredContent"]["next_cursor"]
        assert len(call(cursor=cursor)["structuredContent"]["executions"]) == 2
        for wrong in (
            call(cursor="~~~"),
            call(cursor=cursor[:-1]),
            call(cursor=cursor, sort="cost"),
            call(cursor=cursor, query="status:completed"),
            call("list_agent_conversations", cursor=cursor),
        ):
            assert "next_cursor" in error_text(wrong)


def test_each_call_in_a_batch_passes_the_gates_rules(wire, watchdesk):
    calls = [request(name, "tools/call", name=name) for name in ("wipe", "erase")]
    sly = [notification("tools/call", name="erase"), request("case", "Tools/Call", name="erase")]
    answers = {answer["id"]: answer for answer in exchange(wire, [*calls, *sly])}
    assert (len(answers), answers["wipe"]["result"], outcome(answers["case"])) == (3, {"content": []}, ("case", -32601))
    assert "waiting for a person" in error_text(answers["erase"]["result"])
    assert (wire.calls(), [row["title"] for row in watchdesk.json("inbox")]) == (["wipe"], ["erase"])
    wire.process.stdin.close()
    wire.process.wait(PATIENCE)
    assert sorted(step["name"] for step in last_run(watchdesk, "raw")["steps"]) == ["erase", "erase", "wipe"]


def test_a_cancelled_call_does_not_hold_up_its_batch(wire):
    silent = request("silent", "tools/call", name="say", arguments={"lines": []})
    wire.write(json.dumps([silent, silent, request("other")]))
    until(wire.calls, "the call")
    answers = exchange(wire, notification("notifications/cancelled", requestId="silent"))
    assert (sorted(map(outcome, answers)), wire.calls()) == ([("other", "ok"), ("silent", -32600)], ["say"])


def test_a_batch_from_the_server_is_relayed_and_answered_as_one(wire):
    progress = notification("notifications/progress", progressToken=1, progress=1)
    asking = [request("a", "roots/list"), request("b") | {"jsonrpc": "1.0"}, progress]
    wire.say(json.dumps(asking)[:-1] + ', {"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}]')
    heard = {one.get("method"): one for one in (json.loads(wire.read()) for _ in range(3))}
    assert (heard["notifications/progress"], outcome(heard[None])) == (progress, (wire.id, "ok"))

    wire.write(json.dumps([{"jsonrpc": "2.0", "id": heard["roots/list"]["id"], "result": {"roots": []}}]))
    [answers] = until(lambda: [line for line in wire.received.read_text().split("\n")[:-1] if line.startswith("[")])
    assert sorted(map(outcome, json.loads(answers))) == [("a", "ok"), ("b", -32600)]


def test_an_answer_may_have_null_for_the_fields_that_it_lacks(wire):
    wire.say('{"jsonrpc":"2.0","id":$ID,"method":null,"params":null,"result":{"content":[]},"error":null}')
    assert outcome(json.loads(wire.read())) == (wire.id, "ok")


@pytest.mark.parametrize("answer", ['{"id":$ID,"result":{}}', '{"jsonrpc":"2.0","id":$ID}'])
def test_a_malformed_answer_from_the_server_fails_its_call_at_once(wire, answer):
    wire.say(answer)
    assert "is not valid JSON-RPC" in wire.read()
    assert wire.calls() == ["say"]
