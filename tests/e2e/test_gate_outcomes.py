"""What the card and the audit log say became of a decision, and what reaches the server."""

import json
import signal
from contextlib import ExitStack

import pytest

from deciding import CommandError, edit, verdicts
from gate_wire import Wire
from inbox import STATE, open_request, press, wait_state
from programs import PATIENCE, until


def wire_of(office):
    name = f"raw-{next(office.numbers)}"
    return Wire(office.watchdesk, office.folder / name, "--console", office.listen, name=name)


def outcomes(office, request):
    """What the audit log says became of its decisions."""
    entries = [entry for entry in office.watchdesk.json("audit") if entry["action"] == "send"]
    return [entry["detail"].partition(": ")[2] for entry in entries if request["id"] in entry["detail"]]


@pytest.mark.parametrize("kind", ["legacy", "modern"])
def test_a_server_that_goes_down_is_never_said_to_have_got_a_decision(office, kind):
    server = office.server(kind)
    with ExitStack() as running:
        with server.over_http() as url:
            agent = running.enter_context(office.connect("sdk:legacy", server, url=url))
            started = agent.start("ship", go="never")
            office.approve(cut_off := office.request(server))
            until(lambda: server.effects("ship"), "the tool to start")
            held = agent.start("add_note", message="down")
            unsent = office.request(server)
            agent.start("book_delivery")
            [question] = [row for row in office.requests(server, 2) if row["kind"] == "question"]
        assert "may have run" in started.result(PATIENCE)["error"]["message"]
        office.approve(unsent)
        assert "has not run" in held.result(PATIENCE)["error"]["message"]
        assert office.desk.becomes(unsent, "withdrawn")["row"]["note"].startswith("The call has not run.")
        assert office.desk.view(cut_off)["row"]["state"] == "outcome_unknown"
        office.desk.decide(question, {"type": "decline"})
        assert office.desk.becomes(question, "withdrawn")["row"]["note"].startswith("No answer was sent.")
    assert [outcomes(office, request) for request in (cut_off, unsent, question)] == [
        ["outcome unknown"],
        ["not sent, and withdrawn"],
        ["not sent, and withdrawn"],
    ]


def test_a_killed_gate_leaves_an_unknown_outcome_for_a_person_to_settle(office):
    with wire_of(office) as wire:
        wire.say("killed-while-running")
        office.approve(request := office.request(wire))
        until(wire.calls, "the tool to start")
        assert office.desk.view(request)["row"]["state"] == "sending"
        wire.process.send_signal(signal.SIGKILL)
        office.desk.becomes(request, "outcome_unknown")
    assert outcomes(office, request) == ["outcome unknown"]
    open_request(office.window, "say")
    office.window.wait_text("may or may not", STATE)
    press(office.window, "Take as not delivered")
    wait_state(office.window, "withdrawn")


def test_an_unknown_method_a_notification_and_an_answer_are_delivered_once_the_server_has_them(office):
    with wire_of(office) as wire:
        wire.send("crm/purge", {"older_than": 0, "_meta": {"progressToken": 1}})
        office.desk.decide(purge := office.request(wire), verdicts(edit('{"older_than": 30}')), confirmed=True)
        assert json.loads(wire.read())["result"] == {}
        assert wire.got("crm/purge") == [{"older_than": 30, "_meta": {"progressToken": 1}}]

        wire.notify("notifications/crm/flush", {"all": True})
        office.approve(flush := office.request(wire))
        office.desk.becomes(flush, "delivered")
        assert wire.got("notifications/crm/flush") == [{"all": True}]

        wire.say(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": {"message": "Sure?"}})
        )
        office.approve(office.request(wire))
        office.desk.decide(question := office.request(wire), {"type": "decline"})
        office.desk.becomes(question, "delivered")
        assert "decline" in wire.received.read_text()
    assert [outcomes(office, request) for request in (purge, flush, question)] == [["delivered"]] * 3


def test_an_edit_must_fit_the_tools_schema_and_a_useless_schema_blocks_nothing(office):
    with wire_of(office) as wire:
        wire.send("tools/call", {"name": "charge", "arguments": {"amount": 5}})
        request = office.request(wire)
        for misfit in ('{"amount":"lots","amuont":9999}', '{"amount":101}', '{"amuont":5}'):
            with pytest.raises(CommandError, match="amount"):
                office.desk.decide(request, verdicts(edit(misfit)), confirmed=True)
        office.desk.decide(request, verdicts(edit('{"amount":100}')), confirmed=True)
        wire.read()
        for tool in ("refers", "invalid"):
            wire.send("tools/call", {"name": tool})
            request = office.request(wire)
            assert "an edit is not checked" in office.desk.view(request)["message"]
            office.approve(request)
            wire.read()
        assert [call["arguments"] for call in wire.got("tools/call")] == [{"amount": 100}, {}, {}]
