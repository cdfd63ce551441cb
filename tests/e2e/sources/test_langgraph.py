"""The command line against a real LangGraph server."""

import pytest

from support.langgraph_server import serve
from support.leaks import assert_not_stored
from support.programs import Watchdesk, until

EDIT = {"type": "edit", "edited_action": {"name": "issue_refund", "args": {"order_id": "1042", "amount_cents": 100}}}
PRIVATE = "Refund card 4111 1111 1111 1111 for ines.okafor@example.com"


def connect(watchdesk, server, *options):
    watchdesk("source", "add", "langgraph", "dev", "--url", server.url, *options)


def outline(execution):
    return [(step["depth"], step["kind"], step["name"], step["status"]) for step in execution["steps"]]


def step(execution, name):
    return next(step for step in execution["steps"] if step["name"] == name)


@pytest.fixture(scope="module")
def synced(langgraph, tmp_path_factory):
    """Runs a thread into each situation and syncs once. Gives the data directory, and each execution by situation."""
    graphs = ["support", "refunds", "refunds_per_call", "inbox", "ask", "parallel", "breakpoint", "failing", "long"]
    threads = {graph: langgraph.start(graph) for graph in graphs}
    more = {"edited": "refunds", "nested": "nested", "invalid": "ask_typed", "abandoned": "ask", "two_turns": "support"}
    threads |= {name: langgraph.start(graph) for name, graph in more.items()}
    threads["private"] = langgraph.start("support", PRIVATE)
    for thread in threads.values():
        langgraph.join(thread)
    langgraph.resume(threads["edited"], {"decisions": [EDIT, {"type": "reject", "message": "No mail."}]})
    langgraph.resume(threads["nested"], "yes")
    langgraph.resume(threads["invalid"], {"city": "Ghent", "boxes": 99})
    langgraph.call("POST", f"/threads/{threads['abandoned']}/state", {"values": None, "as_node": "__end__"})
    langgraph.run("support", "And once more?", threads["two_turns"])
    threads["cancelled"] = langgraph.cancel(langgraph.reach(langgraph.start("slow"), "wait"))
    threads["empty"] = langgraph.call("POST", "/threads", {})["thread_id"]

    watchdesk = Watchdesk(tmp_path_factory.mktemp("synced"))
    connect(watchdesk, langgraph)
    watchdesk("sync")
    return watchdesk, lambda name: watchdesk.json("show", threads[name])


@pytest.fixture
def shown(synced):
    return synced[1]


@pytest.mark.parametrize(
    ("situation", "status", "waits_for"),
    [
        ("support", "completed", None),
        ("refunds", "awaiting_approval", "Approve issue_refund, send_email?"),
        ("refunds_per_call", "awaiting_approval", "Approve issue_refund?"),
        ("inbox", "awaiting_approval", "Approve send_email?"),
        ("ask", "interop_pending", "Which warehouse should ship order 1042?"),
        ("parallel", "interop_pending", "Legal sign-off?"),
        ("breakpoint", "interop_pending", "Paused at a breakpoint before ship."),
        ("failing", "failed", None),
        ("invalid", "failed", "Where to, and how many boxes?"),
        ("cancelled", "cancelled", None),
        ("abandoned", "cancelled", None),
        ("empty", "unknown", None),
    ],
)
def test_each_way_of_stopping_has_its_status(shown, situation, status, waits_for):
    execution = shown(situation)
    assert execution["status"] == status
    assert (execution.get("waiting_on") or {}).get("message") == waits_for


def test_an_agents_trace_holds_its_model_and_tool_calls(shown):
    run = shown("support")
    assert outline(run) == [
        (0, "agent", "support", "completed"),
        (1, "model", "model", "completed"),
        (1, "tool", "lookup_order", "completed"),
        (1, "tool", "track_parcel", "failed"),
        (1, "model", "model", "completed"),
    ]
    assert (run["agent"], run["subject"]) == ("support", "Refund order 1042")
    assert run["agent_type"] == "langgraph"
    assert run["conclusion"] == "Order 1042 is **handled**."
    assert (run["model_calls"], run["tool_calls"], run["input_tokens"], run["output_tokens"]) == (2, 2, 80, 24)
    assert step(run, "lookup_order")["input"] == {"order_id": "1042"}
    assert step(run, "lookup_order")["output"]["ledger"] == 9007199254740993
    assert step(run, "track_parcel")["error"] == "The carrier does not know order 1042."
    assert [message["type"] for message in run["steps"][-1]["input"]] == ["human", "ai", "tool", "tool"]


def test_a_failed_run_says_why_and_where(shown):
    run = shown("failing")
    assert run["error"] == "ValueError: ledger 7 is locked"
    assert outline(run)[1:] == [(1, "phase", "plan", "completed"), (1, "phase", "post_entry", "failed")]


def test_a_review_shows_the_decisions_and_what_really_ran(shown):
    run = shown("edited")
    assert step(run, "Approval for issue_refund, send_email")["output"]["decisions"][0] == EDIT
    assert step(run, "issue_refund")["input"]["amount_cents"] == 100
    assert step(run, "send_email")["status"] == "cancelled"
    assert (run["status"], run["model_calls"], run["input_tokens"]) == ("completed", 3, 120)


def test_a_subgraphs_steps_are_below_its_node(shown):
    run = shown("nested")
    expected = [(0, "nested"), (1, "plan"), (1, "editor"), (2, "draft"), (2, "review"), (3, "Question"), (1, "publish")]
    assert [(depth, name) for depth, _, name, _ in outline(run)] == expected
    assert step(run, "Question")["output"] == "yes"


def test_each_turn_of_a_thread_is_a_root(shown):
    run = shown("two_turns")
    asked = [step["input"]["messages"][0]["content"] for step in run["steps"] if step["depth"] == 0]
    assert (asked, run["model_calls"]) == (["Refund order 1042", "And once more?"], 4)


def test_a_run_that_keeps_only_its_last_checkpoint_has_its_calls_and_tokens(watchdesk, langgraph):
    exit_only = {"durability": "exit"}
    replayed = {"type": "ai", "content": "Hello.", "response_metadata": {"model_name": "earlier"}, "id": "run-0"}
    given = {"messages": [replayed, {"role": "user", "content": "Where is order 1042?"}]}
    plain = langgraph.start("support", input=given, **exit_only)
    batched, per_call = (langgraph.start(graph, **exit_only) for graph in ("refunds", "refunds_per_call"))
    langgraph.start("support", "And once more?", langgraph.join(plain), **exit_only)
    langgraph.resume(langgraph.join(per_call), EDIT, **exit_only)
    connect(watchdesk, langgraph)
    watchdesk("sync")
    langgraph.resume(langgraph.join(batched), {"decisions": [EDIT, {"type": "reject"}]}, **exit_only)
    langgraph.resume(per_call, {"type": "reject"}, **exit_only)
    langgraph.join(plain)
    watchdesk("sync")

    run = watchdesk.json("show", plain)
    turn = ["support", "scripted-1", "lookup_order", "track_parcel", "scripted-1"]
    assert [step["name"] for step in run["steps"]] == turn * 2
    assert (run["model_calls"], run["tool_calls"], run["input_tokens"], run["output_tokens"]) == (4, 4, 160, 48)
    for run in (watchdesk.json("show", thread) for thread in (batched, per_call)):
        assert (run["status"], run["model_calls"], run["tool_calls"], run["input_tokens"]) == ("completed", 3, 3, 120)
        assert step(run, "issue_refund")["input"]["amount_cents"] == 100
        assert step(run, "send_email")["status"] == "cancelled"


def test_a_history_of_several_pages_is_read_whole(shown):
    assert [step["name"] for step in shown("long")["steps"]] == ["long"] + ["count"] * 130


def test_personal_data_is_masked_before_it_is_stored(synced):
    watchdesk, shown = synced
    assert "[masked:email:" in shown("private")["subject"]
    assert_not_stored(watchdesk.data_dir, ["4111 1111 1111 1111", "ines.okafor@", "mira@example.test"])


def test_a_later_pass_follows_an_answer_and_keeps_step_ids(watchdesk, langgraph):
    thread = langgraph.run("ask")
    connect(watchdesk, langgraph)
    watchdesk("sync")
    before = watchdesk.json("show", thread)
    langgraph.resume(thread, "north")
    watchdesk("sync", "dev")
    after = watchdesk.json("show", thread)
    assert (before["status"], after["status"]) == ("interop_pending", "completed")
    assert after["output"]["notes"] == ["planned", "north"]
    assert [step["id"] for step in after["steps"]] == [step["id"] for step in before["steps"]]


def test_the_engine_follows_a_source_that_another_process_added(watchdesk, start_serve, langgraph):
    assert start_serve().request("/healthz")[0] == 200
    running, deleted = langgraph.reach(langgraph.start("slow"), "wait"), langgraph.run("ask")
    connect(watchdesk, langgraph)

    def becomes(thread, status):
        until(lambda: watchdesk.count(f"status:{status} {thread}") == 1, f"the run to be {status}")

    becomes(running, "running")
    becomes(deleted, "interop_pending")
    langgraph.cancel(running)
    becomes(running, "cancelled")
    langgraph.call("DELETE", f"/threads/{deleted}")
    watchdesk("sync")
    assert watchdesk.json("show", deleted)["status"] == "incomplete"


def test_a_server_with_auth_needs_the_right_token(watchdesk, tmp_path):
    key = "correct-horse-4711"
    with serve(tmp_path / "server", key) as guarded:
        thread = guarded.run("failing")
        connect(watchdesk, guarded, "--token-env", "AGENTS_KEY")
        assert "AGENTS_KEY" in watchdesk("sync", status=1).stderr
        refused = watchdesk("sync", status=1, env={"AGENTS_KEY": "wrong-horse-4711"})
        assert "401" in refused.stderr
        assert "horse" not in refused.stderr
        watchdesk("sync", env={"AGENTS_KEY": key})
        bearer = ["--token-env", "AGENTS_KEY", "--set", "auth_header=Authorization"]
        watchdesk("source", "add", "langgraph", "bearer", "--url", guarded.url, *bearer)
        watchdesk("sync", "bearer", env={"AGENTS_KEY": key})

    assert "Could not connect" in watchdesk("sync", "dev", status=1, env={"AGENTS_KEY": key}).stderr
    assert watchdesk.count(f"status:failed {thread}") == 2
    assert_not_stored(watchdesk.data_dir, ["horse-4711"])
