"""A person who takes longer than the agent waits: the gate answers in time, and one approval is still one run."""

import pytest

from support.deciding import edit, reject, verdicts
from support.gate_env import POLICY
from support.mcp_clients import error_text, text
from support.programs import PATIENCE, until

WAITING = "This call has not run. It is waiting for a person's approval in Watchdesk. Repeat the call"
STARTED = "The server has started this call"


@pytest.fixture(scope="module")
def desk_pair(gate_env):
    server = gate_env.server("modern")
    with gate_env.connect("sdk:legacy", server, "--hold", "0.3") as agent:
        yield agent, server


def outcome(agent, tool, **arguments):
    """Repeats the call, as the gate tells a model to."""

    def final():
        reply = agent.call(tool, **arguments)
        return not text(reply).startswith((WAITING, STARTED)) and reply

    return until(final, "the call to end")


@pytest.mark.parametrize(
    ("client", "kind"), [("python:legacy", "legacy"), ("python:modern", "everything"), ("client:modern", "modern")]
)
def test_an_approval_waits_for_the_repeated_call(gate_env, client, kind):
    server = gate_env.server(kind)
    with gate_env.connect(client, server, "--hold", "0.3") as agent:
        assert error_text(agent.call(server.tool, message="slow")).startswith(WAITING)
        request = gate_env.request(server)
        assert error_text(agent.call(server.tool, message="slow")).startswith(WAITING)
        assert gate_env.request(server)["id"] == request["id"]

        gate_env.approve(request)
        # Another call takes a whole hold, in which the approved one must not run.
        assert error_text(agent.call(server.tool, message="other")).startswith(WAITING)
        assert (gate_env.desk.view(request)["row"]["state"], server.effects()) == ("decided", [])
        assert text(outcome(agent, server.tool, message="slow")) == "Echo: slow"

        assert error_text(agent.call(server.tool, message="slow")).startswith(WAITING)
        approved, undecided = gate_env.requests(server, 2)
        gate_env.approve(approved)
    gate_env.desk.becomes(approved, "withdrawn")
    gate_env.desk.becomes(undecided, "withdrawn")
    assert server.effects() == [{"message": "slow"}]


def test_the_call_as_it_was_asked_joins_an_edit_or_a_rejection(gate_env, desk_pair):
    agent, server = desk_pair
    assert error_text(agent.call("add_note", message="asked", account=7)).startswith(WAITING)
    gate_env.desk.decide(gate_env.request(server), verdicts(edit('{"message": "edited", "account": 9007199254740993}')))
    assert text(outcome(agent, "add_note", account=7, message="asked")) == "Echo: edited"

    assert error_text(agent.call("add_note", message="unwanted")).startswith(WAITING)
    gate_env.desk.decide(gate_env.request(server), verdicts(reject("No")))
    assert error_text(outcome(agent, "add_note", message="unwanted")).endswith("rejected it: No")
    assert server.effects() == [{"message": "edited", "account": 9007199254740993}]


def test_the_result_of_a_started_tool_is_kept_for_the_repeated_call(gate_env, desk_pair):
    agent, server = desk_pair
    go = server.folder / "go"
    assert error_text(agent.call("ship", go=str(go))).startswith(WAITING)
    gate_env.approve(gate_env.request(server))
    for _ in range(2):
        until(lambda: error_text(agent.call("ship", go=str(go))).startswith(STARTED), "the tool to start")
    go.touch()
    until(lambda: gate_env.run(server)["steps"][-1]["status"] == "completed", "the tool to end")
    assert text(agent.call("ship", go=str(go))) == "shipped"
    assert len(server.effects("ship")) == 1
    assert gate_env.open_requests(server) == []


def test_a_question_outlasts_the_hold_too(gate_env, desk_pair):
    agent, server = desk_pair
    assert error_text(agent.call("book_delivery")).startswith(STARTED)
    request = gate_env.request(server)
    gate_env.desk.decide(request, {"type": "decline"})
    gate_env.desk.becomes(request, "sending")
    # Another call takes a whole hold, in which the server must not be called again.
    assert error_text(agent.call("issue_refund", cents=1)).startswith(WAITING)
    assert server.effects("book_delivery") == []
    gate_env.desk.decide(gate_env.request(server), verdicts(reject("No")))
    assert text(outcome(agent, "book_delivery")) == '["decline", null]'
    assert server.effects("book_delivery") == [{"action": "decline"}]
    assert gate_env.desk.view(request)["row"]["state"] == "delivered"


def test_the_switch_stops_a_call_that_is_approved_and_has_not_run(gate_env, desk_pair):
    agent, server = desk_pair
    assert error_text(agent.call("add_note", message="stopped")).startswith(WAITING)
    request = gate_env.request(server)
    gate_env.approve(request)
    gate_env.apply(f"[gate]\ndeny_all = true\n{POLICY}")
    try:
        assert "All calls are denied" in error_text(agent.call("add_note", message="stopped"))
        assert "All calls are denied" in error_text(agent.call("lookup_order", order="7"))
    finally:
        gate_env.apply(f"[gate]\ndeny_all = false\n{POLICY}")
    # The approval is spent.
    assert error_text(agent.call("add_note", message="stopped")).startswith(WAITING)
    assert gate_env.request(server)["id"] != request["id"]
    assert server.count("stopped") == 0


def test_a_decision_that_a_restart_lost_is_asked_for_again(gate_env):
    server = gate_env.server("everything")
    with gate_env.connect("sdk:legacy", server, "--hold", "0.3") as agent:
        assert error_text(agent.call("echo", message="twice")).startswith(WAITING)
        request = gate_env.request(server)
        gate_env.approve(request)
        gate_env.window.close()
        assert "not running at present" in error_text(agent.call("echo", message="twice"))
        gate_env.open_window()
        assert gate_env.request(server)["id"] == request["id"]
        gate_env.approve(request)
        assert text(outcome(agent, "echo", message="twice")) == "Echo: twice"
        assert server.count("twice") == 1


def test_an_allowed_call_may_take_longer_than_the_hold(gate_env):
    with gate_env.connect("sdk:legacy", gate_env.server("everything"), "--hold", "0.1") as agent:
        call = agent.start("trigger-long-running-operation", duration=0.5, steps=1)
        assert text(call.result(PATIENCE)).startswith("Long running operation completed")
