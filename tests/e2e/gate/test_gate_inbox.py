"""The gate's cards, pressed as a person presses them, and the server's questions in both eras."""

import json

import pytest
from mcp_types import ListRootsResult, Root

from support.inbox import ACTIONS, ARMED, CARD, REQUEST, REVIEW, open_request, press, send_answer, wait_state
from support.leaks import assert_not_stored
from support.mcp_clients import error_text, text
from support.programs import PATIENCE, until
from support.screens import go_to

PAGE = "https://carrier.example.test/login"


async def roots(_):
    return ListRootsResult(roots=[Root(uri="file:///reports")])


@pytest.fixture(scope="module", params=[("auto", "legacy"), ("legacy", "modern"), ("modern", "modern")], ids="-".join)
def pair(request, gate_env):
    era, kind = request.param
    server = gate_env.server(kind)
    with gate_env.connect(f"python:{era}", server, list_roots_callback=roots) as agent:
        yield agent, server


def test_approving_editing_and_rejecting_on_the_card(gate_env):
    window, server = gate_env.window, gate_env.server("both")
    with gate_env.connect("python:auto", server) as agent:
        call = agent.start("issue_refund", cents=2000)
        open_request(window, "issue_refund")
        window.wait_text("python client", CARD)
        window.wait_text("Send money back.", CARD)
        assert "annotations" not in window.text(CARD)
        until(lambda: gate_env.run(server)["status"] == "awaiting_approval", "the run to wait")
        press(window, "Approve")
        press(window, "Confirm and approve")
        assert text(call.result(PATIENCE)) == "refunded"
        wait_state(window, "delivered")

        call = agent.start("add_note", message="for ida.berg@example.org", account=9007199254740993)
        open_request(window, "add_note")
        press(window, "Edit")
        message = f'{CARD} [data-path="/message"] :is(input, textarea)'
        window.fill(message, window.value(message).replace("for ", "from "))
        press(window, "Review changes")
        window.find(REVIEW)
        press(window, "Approve")
        assert text(call.result(PATIENCE)) == "Echo: from ida.berg@example.org"

        call = agent.start("ship", go="now")
        open_request(window, "ship")
        window.fill(f"{ACTIONS} input", "Out of stock")
        press(window, "Reject")
        assert error_text(call.result(PATIENCE)).endswith("Out of stock")

    assert server.effects("issue_refund") == [{"cents": 2000}]
    assert server.effects() == [{"message": "from ida.berg@example.org", "account": 9007199254740993}]
    assert server.effects("ship") == []
    run = gate_env.run(server)
    assert (run["status"], run["agent"]) == ("completed", "python client")
    steps = [(step["name"], step["status"], step["risk"]) for step in run["steps"]]
    assert steps == [
        ("issue_refund", "completed", "high"),
        ("add_note", "completed", "medium"),
        ("ship", "cancelled", "medium"),
    ]
    assert run["steps"][1]["input"]["message"].startswith("from [masked:email:")
    assert_not_stored(gate_env.watchdesk.data_dir, ["ida.berg@example.org"])


def test_a_form_is_answered_with_its_defaults(gate_env, pair):
    agent, server = pair
    call = agent.start("book_delivery")
    assert gate_env.request(server)["expires_at"]
    go_to(gate_env.window, "Inbox")
    gate_env.window.click(f'{REQUEST}[data-state="open"]', "How many boxes?")
    gate_env.window.find(f'{ARMED}[data-state="open"]')
    gate_env.window.fill(f"{CARD} input", "2")
    send_answer(gate_env.window)
    assert json.loads(text(call.result(PATIENCE))) == ["accept", {"boxes": 2, "note": "At the door"}]


@pytest.mark.parametrize("action", ["accept", "decline", "cancel"])
def test_a_page_is_accepted_declined_or_cancelled(gate_env, pair, action):
    agent, server = pair
    before = server.effects("book_delivery")
    call = agent.start("book_delivery", url=PAGE)
    request = gate_env.request(server)
    assert PAGE in json.dumps(gate_env.desk.view(request))
    gate_env.desk.decide(request, {"type": action})
    assert json.loads(text(call.result(PATIENCE))) == [action, None]
    assert server.effects("book_delivery") == [*before, {"action": action}]


def test_a_question_goes_when_its_call_is_cancelled(gate_env, pair):
    agent, server = pair
    call = agent.start("book_delivery")
    request = gate_env.request(server)
    call.cancel()
    gate_env.desk.becomes(request, "withdrawn")


def test_one_approval_covers_what_the_server_then_asks_the_agent(gate_env, pair):
    agent, server = pair
    call = agent.start("file_report")
    gate_env.approve(gate_env.request(server))
    assert text(call.result(PATIENCE)) == "file:///reports"
    assert server.effects("file_report") == [{}]


@pytest.mark.parametrize(("client", "kind"), [("client:modern", "everything"), ("sdk:legacy", "modern")])
def test_a_question_that_nobody_answers_expires_as_cancelled(gate_env, client, kind):
    server = gate_env.server(kind)
    with gate_env.connect(client, server, "--question-timeout", "1") as agent:
        reply = agent.call("trigger-elicitation-request" if server.is_everything else "book_delivery")
        assert "cancel" in text(reply)
    [request] = [row for row in gate_env.watchdesk.json("inbox", "--all") if row["source"] == server.folder.name]
    assert request["state"] == "expired"
    call, question = gate_env.run(server)["steps"]
    assert (question["kind"], question["status"], question["parent_id"]) == ("human", "cancelled", call["id"])


def test_a_page_that_an_error_demands_is_shown_and_the_error_passes(gate_env):
    server = gate_env.server("everything")
    with gate_env.connect("sdk:legacy", server) as agent:
        assert agent.call("trigger-url-elicitation", url=PAGE, errorPath=True)["error"]["code"] == -32042
        gate_env.desk.decide(gate_env.request(server), {"type": "accept"})
        call = agent.start("trigger-url-elicitation", url=PAGE, errorPath=True)
        gate_env.desk.decide(gate_env.request(server), {"type": "decline"})
        assert "declined" in text(call.result(PATIENCE))
