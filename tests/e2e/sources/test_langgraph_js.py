"""The JavaScript LangGraph server, which differs from the Python one in its pages, its order and its spelling."""

import json

import pytest

from support.deciding import APPROVE, CommandError, edit, json_text, reject, text, verdicts
from support.programs import Watchdesk, until
from support.relay import relay_to


@pytest.fixture(scope="module")
def synced(langgraph_js, tmp_path_factory):
    """Runs each graph, with more threads than a page holds, and syncs once. Gives each execution by its graph."""
    server = langgraph_js
    graphs = ["support", "refunds", "refunds_per_call", "ask", "failing", "nested", "long"]
    threads = {graph: server.start(graph) for graph in graphs}
    for thread in threads.values():
        server.join(thread)
    server.resume(threads["nested"], "yes")
    for _ in range(25):
        server.call("POST", "/threads", {})
    watchdesk = Watchdesk(tmp_path_factory.mktemp("synced"))
    watchdesk("source", "add", "langgraph", "dev", "--url", server.url)
    watchdesk("sync")
    assert watchdesk.count() == server.call("POST", "/threads/count", {})
    return lambda graph: watchdesk.json("show", threads[graph])


def names(run):
    return [step["name"] for step in run["steps"]]


def test_every_thread_is_read_with_its_steps_tokens_and_errors(synced):
    run = synced("support")
    assert names(run) == ["support", "model_request", "lookup_order", "track_parcel", "model_request"]
    assert (run["status"], run["model_calls"], run["tool_calls"], run["input_tokens"]) == ("completed", 2, 2, 80)
    failed = synced("failing")
    assert (failed["error"], failed["steps"][-1]["status"]) == ("RangeError: ledger 7 is locked", "failed")
    assert names(synced("nested")) == ["nested", "plan", "editor", "draft", "review", "Question", "publish"]
    assert names(synced("long")) == ["long"] + ["count"] * 130
    statuses = [synced(graph)["status"] for graph in ("refunds", "refunds_per_call", "ask")]
    assert statuses == ["awaiting_approval", "awaiting_approval", "interop_pending"]


def test_a_server_whose_threads_cannot_be_read_is_neither_connected_nor_healthy(watchdesk, langgraph_js):
    threads = [langgraph_js.call("POST", "/threads", {})["thread_id"] for _ in range(3)]
    with relay_to(langgraph_js.url) as relay:
        relay.hooks |= {f"/threads/{thread}/history": lambda _: (200, [], b"{}") for thread in threads}
        watchdesk("source", "add", "langgraph", "dev", "--url", relay.url)
        assert "could not be read" in watchdesk("source", "test", "dev", status=1).stderr
        watchdesk("sync", status=1)
        assert watchdesk.json("source", "list")["fetched"][0]["health"] == "failing"


def test_a_batch_takes_each_verdict_in_its_own_spelling(js_desk):
    thread, row = js_desk.park("refunds")
    with pytest.raises(CommandError, match="amount_cents"):
        js_desk.decide(row, verdicts(edit('{"order_id": "1042", "amount_cents": "lots"}'), APPROVE))
    smaller = edit('{"order_id": "1042", "amount_cents": 100}')
    assert js_desk.deliver(thread, row, verdicts(smaller, reject("No mail."))) == [("issue_refund", 100)]
    until(lambda: js_desk.watchdesk.count(f"status:completed {thread}"), "the run to be synced")
    tools = {step["name"]: step for step in js_desk.watchdesk.json("show", thread)["steps"] if step["kind"] == "tool"}
    assert (tools["issue_refund"]["input"]["amount_cents"], tools["send_email"]["status"]) == (100, "cancelled")


def test_calls_that_are_reviewed_alone_run_once_each(js_desk):
    thread, refund, mail = js_desk.park("refunds_per_call", 2)
    smaller = verdicts(edit('{"order_id": "1042", "amount_cents": 100}'))
    assert js_desk.deliver(thread, refund, smaller) == [("issue_refund", 100)]
    assert js_desk.asked(thread) == [mail]
    assert js_desk.deliver(thread, mail, verdicts(APPROVE))[1:] == [("send_email", "mira@example.test")]


def test_a_question_that_was_answered_is_not_asked_again(js_desk):
    thread, finance, legal = js_desk.park("parallel", 2)
    js_desk.deliver(thread, legal, text("agreed"))
    js_desk.invoke("track", source="graphs", ids=[thread])
    assert js_desk.open_requests(thread) == [finance]

    thread, first = js_desk.park("twice")
    js_desk.deliver(thread, first, text("yes"))
    [second] = js_desk.asked(thread)
    assert js_desk.deliver(thread, second, text("no")) == [("answers", ["yes", "no"])]


def test_a_refused_answer_can_be_given_again_and_a_stored_one_cannot(js_desk):
    thread, row = js_desk.park("ask_typed")
    js_desk.server.resume(thread, {"city": "Lund", "boxes": 99})
    [again] = js_desk.asked(thread, besides=[row])
    answer = {"city": "Ghent", "boxes": 2}
    assert js_desk.deliver(thread, again, json_text(json.dumps(answer))) == [("answer", answer)]

    thread, row = js_desk.park("crashing")
    js_desk.deliver(thread, row, text("yes"))
    [stuck] = js_desk.asked(thread)
    with pytest.raises(CommandError, match="cannot be answered"):
        js_desk.decide(stuck, text("no"))


def test_the_newest_of_more_runs_than_a_page_holds_is_found(js_desk):
    server = js_desk.server
    thread = server.run("ask")
    for _ in range(101):
        run = server.call("POST", f"/threads/{thread}/runs", {"assistant_id": "ask", "after_seconds": 3600})
        server.call("POST", f"/threads/{thread}/runs/{run['run_id']}/cancel")
    js_desk.invoke("track", source="graphs", ids=[thread])
    assert len(js_desk.watchdesk.json("show", thread)["details"]["runs"]) == 102


def test_live_and_parked_threads_are_cancelled(js_desk):
    live = js_desk.server.reach(js_desk.server.start("slow"), "wait")
    parked, row = js_desk.park("refunds")
    for thread in (live, parked):
        js_desk.cancel(thread)
        until(lambda thread=thread: js_desk.watchdesk.count(f"status:cancelled {thread}"), "the run to be cancelled")
    js_desk.becomes(row, "withdrawn")
    assert js_desk.effects(parked) == []


def test_a_run_is_started_and_continued(watchdesk, langgraph_js):
    watchdesk("source", "add", "langgraph", "dev", "--url", langgraph_js.url)
    assert "Order 1042 is **handled**." in watchdesk("run", "dev", "support", "Where is order 1042?", "--yes").stdout
    first = watchdesk.json("run", "dev", "support", "Where is it?", "--yes")
    second = watchdesk.json("run", "dev", "support", "And?", "--conversation", first["conversation_id"], "--yes")
    assert watchdesk.json("show", second["conversation_id"])["model_calls"] == 4


def test_a_graph_without_a_schema_gets_the_message_unless_its_state_has_no_place_for_one(watchdesk, langgraph_js):
    watchdesk("source", "add", "langgraph", "dev", "--url", langgraph_js.url)
    thread = watchdesk.json("run", "dev", "echo", "Hello", "--yes")["conversation_id"]
    assert watchdesk.json("show", thread)["conclusion"] == "You said: Hello"
    langgraph_js.run("ask")
    assert "Give parameters instead: topic" in watchdesk("run", "dev", "ask", "Ship it", "--yes", status=1).stderr
