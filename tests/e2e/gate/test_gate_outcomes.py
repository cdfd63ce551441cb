"""What the card and the audit log say became of a decision, and what reaches the server."""

import json
import signal
from contextlib import ExitStack

import pytest

from support.deciding import CommandError, edit, verdicts
from support.gate_wire import Wire
from support.inbox import STATE, open_request, press, wait_state
from support.programs import PATIENCE, until


def wire_of(gate_env):
    name = f"raw-{next(gate_env.numbers)}"
    return Wire(gate_env.watchdesk, gate_env.folder / name, "--console", gate_env.listen, name=name)


def outcomes(gate_env, request):
    """What the audit log says became of its decisions."""
    entries = [entry for entry in gate_env.watchdesk.json("audit") if entry["action"] == "send"]
    return [entry["detail"].partition(": ")[2] for entry in entries if request["id"] in entry["detail"]]


@pytest.mark.parametrize("kind", ["legacy", "modern"])
def test_a_server_that_goes_down_is_never_said_to_have_got_a_decision(gate_env, kind):
    server = gate_env.server(kind)
    with ExitStack() as running:
        with server.over_http() as url:
            agent = running.enter_context(gate_env.connect("sdk:legacy", server, url=url))
            started = agent.start("ship", go="never")
            gate_env.approve(cut_off := gate_env.request(server))
            until(lambda: server.effects("ship"), "the tool to start")
            held = agent.start("add_note", message="down")
            unsent = gate_env.request(server)
            agent.start("book_delivery")
            [question] = [row for row in gate_env.requests(server, 2) if row["kind"] == "question"]
        assert "may have run" in started.result(PATIENCE)["error"]["message"]
        gate_env.approve(unsent)
        assert "has not run" in held.result(PATIENCE)["error"]["message"]
        assert gate_env.desk.becomes(unsent, "withdrawn")["row"]["note"].startswith("The call has not run.")
        assert gate_env.desk.view(cut_off)["row"]["state"] == "outcome_unknown"
        gate_env.desk.decide(question, {"type": "decline"})
        assert gate_env.desk.becomes(question, "withdrawn")["row"]["note"].startswith("No answer was sent.")
    assert [outcomes(gate_env, request) for request in (cut_off, unsent, question)] == [
        ["outcome unknown"],
        ["not sent, and withdrawn"],
        ["not sent, and withdrawn"],
    ]


def test_a_killed_gate_leaves_an_unknown_outcome_for_a_person_to_settle(gate_env):
    with wire_of(gate_env) as wire:
        wire.say("killed-while-running")
        gate_env.approve(request := gate_env.request(wire))
        until(wire.calls, "the tool to start")
        assert gate_env.desk.view(request)["row"]["state"] == "sending"
        wire.process.send_signal(signal.SIGKILL)
        gate_env.desk.becomes(request, "outcome_unknown")
    assert outcomes(gate_env, request) == ["outcome unknown"]
    open_request(gate_env.window, "say")
    gate_env.window.wait_text("may or may not", STATE)
    press(gate_env.window, "Take as not delivered")
    wait_state(gate_env.window, "withdrawn")


def test_an_unknown_method_a_notification_and_an_answer_are_delivered_once_the_server_has_them(gate_env):
    with wire_of(gate_env) as wire:
        wire.send("crm/purge", {"older_than": 0, "_meta": {"progressToken": 1}})
        gate_env.desk.decide(purge := gate_env.request(wire), verdicts(edit('{"older_than": 30}')), confirmed=True)
        assert json.loads(wire.read())["result"] == {}
        assert wire.got("crm/purge") == [{"older_than": 30, "_meta": {"progressToken": 1}}]

        wire.notify("notifications/crm/flush", {"all": True})
        gate_env.approve(flush := gate_env.request(wire))
        gate_env.desk.becomes(flush, "delivered")
        assert wire.got("notifications/crm/flush") == [{"all": True}]

        wire.say(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": {"message": "Sure?"}})
        )
        gate_env.approve(gate_env.request(wire))
        gate_env.desk.decide(question := gate_env.request(wire), {"type": "decline"})
        gate_env.desk.becomes(question, "delivered")
        assert "decline" in wire.received.read_text()
    assert [outcomes(gate_env, request) for request in (purge, flush, question)] == [["delivered"]] * 3


def test_an_edit_must_fit_the_tools_schema_and_a_useless_schema_blocks_nothing(gate_env):
    with wire_of(gate_env) as wire:
        wire.send("tools/call", {"name": "charge", "arguments": {"amount": 5}})
        request = gate_env.request(wire)
        for misfit in ('{"amount":"lots","amuont":9999}', '{"amount":101}', '{"amuont":5}'):
            with pytest.raises(CommandError, match="amount"):
                gate_env.desk.decide(request, verdicts(edit(misfit)), confirmed=True)
        gate_env.desk.decide(request, verdicts(edit('{"amount":100}')), confirmed=True)
        wire.read()
        for tool in ("refers", "invalid"):
            wire.send("tools/call", {"name": tool})
            request = gate_env.request(wire)
            assert "an edit is not checked" in gate_env.desk.view(request)["message"]
            gate_env.approve(request)
            wire.read()
        assert [call["arguments"] for call in wire.got("tools/call")] == [{"amount": 100}, {}, {}]
