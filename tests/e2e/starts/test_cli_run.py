"""`watchdesk run` against a real LangGraph server and real A2A agents."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from support.a2a_server import FLAVOURS
from support.leaks import assert_not_stored
from support.mapped_http import serve
from support.people import act, set_up
from support.programs import PATIENCE, environment, stop, until
from support.relay import relay_to
from support.wexa_server import AGENT

SPOKEN = ["noor.haddad", "4111 1111"]


@pytest.fixture
def graphs(watchdesk, langgraph):
    watchdesk("source", "add", "langgraph", "graphs", "--url", langgraph.url)
    return langgraph


@contextmanager
def running(watchdesk, log, *args):
    """A run in the background, with all that it prints in `log`."""
    with log.open("wb") as out:
        command = watchdesk.command("run", *args, "--yes")
        process = subprocess.Popen(
            command, env=environment(watchdesk.env), stdout=out, stderr=out, start_new_session=True
        )
    try:
        yield process
    finally:
        stop(process, signal.SIGKILL)


def audit(watchdesk):
    return [(entry["action"], entry["outcome"]) for entry in watchdesk.json("audit") if "run" in entry["action"]]


def test_output_streams_masked_and_the_agent_takes_one_start_at_a_time(watchdesk, graphs, tmp_path):
    log = tmp_path / "run.log"
    with running(watchdesk, log, "graphs", "talker", "Answer slowly") as process:
        until(lambda: "I found the order, and it" in log.read_text(), "live output")
        # Half of an address has arrived, and is held back with the words that might lead up to a name.
        assert "noor" not in log.read_text()
        [run] = watchdesk.json("list")
        assert (run["agent"], run["status"]) == ("talker", "running")

        assistant = graphs.runs(run["external_id"])[0]["assistant_id"]
        assert watchdesk.json("run", "graphs", assistant, "Again", "--yes", status=1)["state"] == "already_running"

        graphs.release(run["external_id"])
        assert process.wait(PATIENCE) == 0
    printed = log.read_text()
    for text in [
        "may be billed",
        "Calling lookup_order",
        "to [masked:email:",
        "card [masked:card:",
        "The run completed",
    ]:
        assert text in printed
    assert not any(value in printed for value in SPOKEN)
    assert watchdesk.json("show", run["id"])["conclusion"] in printed
    assert audit(watchdesk) == [("start_run", "ok"), ("start_run", "refused"), ("run_outcome", "ok")]
    assert_not_stored(watchdesk.data_dir, SPOKEN)


def test_killing_the_command_neither_ends_the_run_nor_blocks_the_agent(watchdesk, graphs, tmp_path):
    log = tmp_path / "run.log"
    with running(watchdesk, log, "graphs", "talker", "Answer slowly"):
        until(lambda: "I found the order" in log.read_text(), "live output")
    thread = watchdesk.json("list")[0]["external_id"]
    busy = watchdesk.json("run", "graphs", "talker", "And?", "--conversation", thread, "--yes", status=1)
    assert busy["state"] == "already_running"
    graphs.release(thread)
    graphs.join(thread)

    after = watchdesk.json("run", "graphs", "talker", "And?", "--conversation", thread, "--yes")
    assert (after["state"], after["conversation_id"]) == ("completed", thread)
    assert [run["status"] for run in graphs.runs(thread)] == ["success", "success"]


def test_a_parked_conversation_is_refused_until_it_is_answered(watchdesk, graphs, tmp_path):
    assert "awaiting approval" in watchdesk("run", "graphs", "refunds", "Refund order 1042", "--yes").stdout
    asked = watchdesk.json("run", "graphs", "ask", "Ship it", "--yes")
    thread = asked["conversation_id"]
    assert asked["state"] == "awaiting_answer"
    assert asked["request_id"] in [request["id"] for request in watchdesk.json("inbox")]
    assert graphs.state(thread)["values"]["topic"] == "Ship it"

    for parked in (thread, graphs.run("ask")):  # The second is not in the cache.
        refused = watchdesk("run", "graphs", "ask", "More", "--conversation", parked, "--yes", status=1)
        assert "open request" in refused.stderr
        assert len(graphs.runs(parked)) == 1
    graphs.resume(thread, "north")
    watchdesk("run", "graphs", "ask", "More", "--conversation", thread, "--yes")


def test_parameters_keep_their_digits_and_a_failure_says_why(watchdesk, graphs):
    failed = watchdesk.json(
        "run", "graphs", "failing", "--parameters", '{"notes": [9007199254740993]}', "--yes", status=1
    )
    assert failed["state"] == "failed"
    assert "ledger 7 is locked" in failed["error"]
    assert graphs.runs(failed["conversation_id"])[0]["kwargs"]["input"] == {"notes": [9007199254740993]}


def test_what_is_refused_starts_nothing(watchdesk, graphs):
    before = graphs.call("POST", "/threads/count", {})
    assert "may be billed" in watchdesk("run", "graphs", "support", "Hi", status=2).stderr
    for args, why in [
        (["nowhere", "support", "Hi"], "no source `nowhere`"),
        (["graphs", "suport", "Hi"], "Its agents are: ask,"),
        (["graphs", "support", " "], "give a message"),
        (["graphs", "support", "Hi", "--target", "live"], "no draft and live"),
        (["graphs", "support", "--parameters", "[1]"], "JSON object"),
        (["graphs", "support", "Hi", "--environment", "staging"], "cannot take an environment"),
        (["graphs", "support", "Hi", "--conversation", "../runs"], "no thread"),
        (["graphs", "ask", "Hi", "--parameters", '{"topic": "a"}'], "no field for a message"),
    ]:
        assert why in watchdesk("run", *args, "--yes", status=1).stderr
    set_up(watchdesk, omar="operator")
    assert "--user" in watchdesk("run", "graphs", "support", "Hi", "--yes", status=1).stderr
    assert audit(watchdesk)[-1] == ("start_run", "refused")
    assert graphs.call("POST", "/threads/count", {}) == before

    done = act(watchdesk, "run", "graphs", "support", "Hi", "--user", "omar", "--yes", give=["omar"])
    assert done.stdout.startswith("Order 1042 is **handled**.\nThe run completed")
    assert watchdesk.json("audit")[-1]["actor"] == "omar"


def test_a_lost_answer_is_not_sent_again(watchdesk, langgraph):
    thread = langgraph.run("support")
    with relay_to(langgraph.url) as relay:
        relay.hooks[f"/threads/{thread}/runs/stream"] = lambda pass_on: pass_on() and None
        watchdesk("source", "add", "langgraph", "graphs", "--url", relay.url)
        lost = watchdesk("run", "graphs", "support", "More", "--conversation", thread, "--yes", status=1)
    assert "outcome is unknown" in lost.stderr
    assert len(langgraph.runs(thread)) == 2


@pytest.fixture(params=[(name, streams) for name in FLAVOURS for streams in (True, False)], ids=str)
def agent(request, watchdesk, a2a_agents):
    name, streams = request.param
    agent = a2a_agents[name]
    agent.offer_streaming(streams)
    agent.streams = streams
    watchdesk("source", "add", "a2a", "desk", "--url", agent.url)
    yield agent
    agent.offer_streaming(False)


def test_an_a2a_agent_completes_fails_replies_and_asks(watchdesk, agent):
    def run(*args, status=0):
        return watchdesk.json("run", "desk", "Order desk", *args, "--yes", status=status)

    before = len(agent.calls())
    done = run("pieces", "--parameters", '{"order": 1042}')
    [sent] = [call for call in agent.calls()[before:] if '"parts"' in call["body"]]
    assert ("stream" in sent["method"].lower()) == agent.streams
    assert '{"order":1042}' in sent["body"]
    assert done["state"] == "completed"
    assert done["output"].startswith("Looking at order 1042.\n\nWrite to [masked:email:")
    assert done["output"].endswith(" today.\n\nOrder 1042 handled.\n\nDone.")
    assert "noor" not in json.dumps(watchdesk.json("show", done["execution_id"]))

    assert "Write to [masked:email:" in run("tokens")["output"]
    for way in ("messages", "artifacts", "parts"):
        said = run(f"cut {way} 17")["output"]
        assert "[masked:card:" in said
        assert not any(piece in said for piece in ("1735 ", "06 441", "Ylva", "arnst")), said
    assert_not_stored(watchdesk.data_dir, ["4929 1", "06 441", "Ylva", "arnst", "noor."])
    assert run("fail", status=1)["error"] == "Ledger 7 is locked."
    reply = run("hello")
    assert (reply["state"], reply["output"], reply["execution_id"]) == ("completed", "Hello from the order desk.", None)

    asked = run("ask", "--conversation", done["conversation_id"])
    assert (asked["state"], asked["conversation_id"]) == ("awaiting_answer", done["conversation_id"])
    refused = watchdesk("run", "desk", "any name", "ship", "--conversation", done["conversation_id"], "--yes", status=1)
    assert "open request" in refused.stderr


def test_wait_stays_through_a_hold_and_until_the_run_ends(watchdesk, wexa_server, tmp_path):
    wexa_server.add_to(watchdesk)
    log = tmp_path / "run.log"
    with running(watchdesk, log, "fabric", AGENT, "Book freight.", "--wait") as process:
        until(lambda: "Held for approval" in log.read_text(), "the hold")
        [approval], [token] = wexa_server.approvals, wexa_server.resumable
        wexa_server.sdk().approve(approval)
        [run] = until(lambda: list(wexa_server.executions.values()), "the resume")
        run |= {"status": "completed", "conclusion": "Booked."}
        assert process.wait(PATIENCE) == 0
    assert "Booked.\nThe run completed" in log.read_text()
    assert wexa_server.bodies("run-agent")[1:] == [{"resume_token": token}]
    assert_not_stored(watchdesk.data_dir, [token])


@pytest.mark.parametrize(("has_replied", "state"), [(False, "not_started"), (True, "unknown")])
def test_an_error_after_an_a2a_agents_reply_is_no_refusal(watchdesk, has_replied, state):
    reply = {"result": {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Booked."}]}}}
    events = [reply] * has_replied + [{"error": {"code": -32602}}]
    with serve() as app:
        interface = {"url": f"{app.url}/rpc", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        card = {"name": "desk", "capabilities": {"streaming": True}, "supportedInterfaces": [interface]}
        app.overrides[".well-known/agent-card.json"] = (200, card)
        app.overrides["rpc"] = (200, "".join(f"data: {json.dumps(event)}\n\n" for event in events))
        watchdesk("source", "add", "a2a", "agent", "--url", app.url)
        assert watchdesk.json("run", "agent", "desk", "Book it", "--yes", status=1)["state"] == state
        assert len(app.sent()) == 1


@pytest.mark.parametrize(("answer", "starts"), [((503, {}), 0), ((429, {}), 0), (None, 0), ((404, {}), 1)])
def test_a_message_is_not_sent_to_a_graph_whose_schema_is_out_of_reach(watchdesk, answer, starts):
    with serve() as app:
        app.overrides["assistants/desk/schemas"] = lambda _query: answer
        watchdesk("source", "add", "langgraph", "graphs", "--url", app.url)
        ended = watchdesk.json("run", "graphs", "desk", "Hi", "--yes", status=1)
        assert (ended["state"], "input schema could not be read" in ended["error"]) == ("not_started", not starts)
        assert sum(path.endswith("runs/stream") for _, path, _ in app.sent()) == starts


def test_another_agent_cannot_take_over_a_conversation(watchdesk, graphs):
    first = watchdesk.json("run", "graphs", "talker", "Where is order 1042?", "--yes")
    before = watchdesk.json("show", first["execution_id"])
    thread = first["conversation_id"]
    refused = watchdesk.json("run", "graphs", "support", "And?", "--conversation", thread, "--yes", status=1)
    assert (refused["state"], "belongs to talker" in refused["error"]) == ("not_started", True)
    watchdesk("sync")
    after = watchdesk.json("show", first["execution_id"])
    assert (after["agent"], after["steps"], len(graphs.runs(thread))) == ("talker", before["steps"], 1)


def test_a_graphs_state_is_its_result_but_its_messages_are_not(watchdesk, graphs):
    assert watchdesk.json("run", "graphs", "talker", "Hi", "--yes")["result"] is None
    printed = watchdesk("run", "graphs", "shipping", "--parameters", '{"notes": [9007199254740993]}', "--yes").stdout
    assert '{\n  "notes": [\n    9007199254740993\n  ]\n}\n' in printed
