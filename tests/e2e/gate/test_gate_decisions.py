"""Each official client through the gate, with each kind of server, deciding in the real window."""

import json
from contextlib import ExitStack

import pytest

from support.deciding import CommandError, edit, reject, verdicts
from support.mcp_clients import error_text, text
from support.programs import PATIENCE, until

PAIRS = [
    ("python:legacy", "legacy"),
    ("python:modern", "modern"),
    ("python:auto", "everything"),
    ("sdk:legacy", "modern"),
    ("sdk:legacy", "everything"),
    ("client:modern", "legacy"),
]


@pytest.fixture(scope="module")
def connections(gate_env):
    with ExitStack() as running:
        servers = {pair: gate_env.server(pair[1]) for pair in PAIRS}
        yield {
            pair: (running.enter_context(gate_env.connect(pair[0], server, "--hold", "600")), server)
            for pair, server in servers.items()
        }


@pytest.fixture(params=PAIRS, ids="-".join)
def pair(request, connections):
    return connections[request.param]


def test_an_approved_call_runs_once_and_the_next_needs_its_own_approval(gate_env, pair):
    agent, server = pair
    for done in range(2):
        call = agent.start(server.tool, message="approved")
        request = gate_env.request(server)
        assert server.count("approved") == done
        gate_env.approve(request)
        assert text(call.result(PATIENCE)) == "Echo: approved"
        assert server.count("approved") == done + 1


def test_an_edit_is_what_runs(gate_env, pair):
    agent, server = pair
    call = agent.start(server.tool, message="as asked")
    gate_env.desk.decide(gate_env.request(server), verdicts(edit(json.dumps({"message": "as edited"}))))
    assert text(call.result(PATIENCE)) == "Echo: as edited"
    assert (server.count("as asked"), server.count("as edited")) == (0, 1)

    def edited():
        return [step for step in gate_env.run(server)["steps"] if step.get("input") == {"message": "as edited"}]

    # A second copy of the arguments would be out of reach of a rule for `/input/message`.
    assert "as asked" not in json.dumps(until(edited, "the edited step"))


def test_a_rejection_is_the_tools_result(gate_env, pair):
    agent, server = pair
    call = agent.start(server.tool, message="rejected")
    gate_env.desk.decide(gate_env.request(server), verdicts(reject("Not on a Friday")))
    assert error_text(call.result(PATIENCE)) == "This call has not run. A person rejected it: Not on a Friday"
    assert server.count("rejected") == 0


def test_a_cancelled_call_is_withdrawn_and_cannot_be_approved(gate_env, pair):
    agent, server = pair
    call = agent.start(server.tool, message="cancelled")
    request = gate_env.request(server)
    call.cancel()
    gate_env.desk.becomes(request, "withdrawn")
    with pytest.raises(CommandError, match="no longer open"):
        gate_env.approve(request)
    assert agent.ask("listTools")["tools"]
    assert server.count("cancelled") == 0


def test_of_two_identical_parallel_calls_only_the_approved_one_runs(gate_env, pair):
    agent, server = pair
    calls = [agent.start(server.tool, message="parallel") for _ in range(2)]
    first, second = gate_env.requests(server, 2)
    gate_env.approve(first)
    [done] = until(lambda: [call for call in calls if call.done()], "one call to end")
    assert text(done.result()) == "Echo: parallel"
    assert gate_env.request(server)["id"] == second["id"]
    gate_env.desk.decide(second, verdicts(reject()))
    calls.remove(done)
    assert "rejected" in error_text(calls[0].result(PATIENCE))
    assert server.count("parallel") == 1


def test_held_calls_outlast_a_restart_of_the_console(gate_env, connections):
    held = []
    for agent, server in connections.values():
        cancelled = agent.start(server.tool, message="cancelled while down")
        first = gate_env.request(server)
        kept = agent.start(server.tool, message="kept")
        gate_env.requests(server, 2)
        held.append((server, cancelled, first, kept))
    gate_env.window.close()
    for _, cancelled, _, _ in held:
        cancelled.cancel()
    for agent, server in connections.values():
        assert "Watchdesk is not running" in error_text(agent.call(server.tool, message="while down"))
        allowed = agent.call("get-sum", a=1, b=2) if server.is_everything else agent.call("lookup_order", order="7")
        assert text(allowed)
        assert not allowed.get("isError")

    gate_env.open_window()
    for server, _, first, kept in held:
        gate_env.desk.becomes(first, "withdrawn")
        gate_env.approve(gate_env.request(server))
        assert text(kept.result(PATIENCE)) == "Echo: kept"
        assert [server.count(message) for message in ("kept", "while down", "cancelled while down")] == [1, 0, 0]


def test_a_crash_of_the_server_answers_each_call_and_runs_nothing_again(gate_env, pair):
    """The last test, since it ends the connections."""
    agent, server = pair
    if server.is_everything:
        tool, running = "trigger-long-running-operation", agent.start("trigger-long-running-operation", duration=600)
    else:
        tool, running = "ship", agent.start("ship", go=str(server.folder / "never"))
        gate_env.approve(started := gate_env.request(server))
    until(lambda: server.effects(tool), "the tool to start")
    held = agent.start(server.tool, message="held")
    request = gate_env.request(server)
    server.crash()
    assert "The call may have run, and was not repeated" in running.result(PATIENCE)["error"]["message"]
    assert "has not run" in error_text(held.result(PATIENCE))
    gate_env.desk.becomes(request, "withdrawn")
    if not server.is_everything:
        gate_env.desk.becomes(started, "outcome_unknown")
    until(lambda: gate_env.run(server)["status"] == "failed", "the run to fail")
    assert "the MCP server ended" in gate_env.run(server)["error"]
    assert (len(server.effects(tool)), server.count("held")) == (1, 0)
