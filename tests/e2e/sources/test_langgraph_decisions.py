"""Each kind of LangGraph interrupt, decided in the real window, with the graphs' side effects counted."""

import json

import pytest

from support.deciding import ACCEPT, APPROVE, CommandError, edit, json_text, reject, seen, text, verdicts
from support.inbox import ACTIONS, CARD, press, send_answer, wait_state
from support.leaks import assert_not_stored
from support.programs import until
from support.screens import go_to

REFUND = ("issue_refund", 4200)
MAIL = ("send_email", "mira@example.test")


def tool_results(desk, thread):
    messages = desk.server.state(thread)["values"]["messages"]
    return {message["name"]: message["content"] for message in messages if message["type"] == "tool"}


def test_approving_rejecting_and_answering_by_clicks(desk):
    window = desk.window
    refunding, refund, mail = desk.park("refunds_per_call", 2)
    asking, question = desk.park("ask")
    go_to(window, "Inbox")

    desk.open_card(refunding, refund)
    window.find(f"{CARD} .request-quote", "Refund order 1042")
    window.find(f"{CARD} .request-results", "lookup_order")
    window.find(f"{CARD} .value-origins li:first-child", "The person's message")
    press(window, "Approve")
    wait_state(window, "delivered")
    assert desk.effects(refunding) == [REFUND]

    desk.open_card(refunding, mail)
    window.fill(f"{ACTIONS} input", "She knows already.")
    press(window, "Reject")
    wait_state(window, "delivered")
    assert desk.effects(refunding) == [REFUND]
    assert "She knows already." in tool_results(desk, refunding)["send_email"]

    desk.open_card(asking, question)
    window.fill(f"{CARD} textarea", "north")
    send_answer(window)
    wait_state(window, "delivered")
    assert desk.effects(asking) == [("answer", "north")]


def test_a_bare_list_is_shown_as_it_is_and_its_answer_resumes_that_run(desk):
    thread, row = desk.park("choice")
    view = desk.view(row)
    assert [item["value"]["text"] for item in view["value"]["value"]["items"]] == ["north", "south"]
    assert (view["message"], view["schema"], view["verbs"]) == (None, None, ["answer"])
    threads = desk.server.call("POST", "/threads/count", {})
    assert desk.deliver(thread, row, text("north")) == [("answer", "north")]
    assert [run["kwargs"]["input"] is None for run in desk.server.runs(thread)] == [True, False]
    assert desk.server.call("POST", "/threads/count", {}) == threads


@pytest.mark.parametrize("answer", ["false", "null", "{}", '{"not an id": 9007199254740993}'])
def test_any_json_arrives_as_the_answer_of_a_nested_question(desk, answer):
    thread, row = desk.park("nested")
    assert desk.deliver(thread, row, json_text(answer)) == [("answer", json.loads(answer))]
    assert desk.server.state(thread)["values"]["notes"][-1] == "published"


def test_a_protected_answer_arrives_whole_and_is_stored_masked(desk):
    answer = "Ask tomas.lindqvist@example.org to charge 5555 5555 5555 4444"
    thread, row = desk.park("ask")
    assert desk.deliver(thread, row, text(answer)) == [("answer", answer)]
    until(lambda: desk.watchdesk.count(f"status:completed {thread}"), "the run to be synced")
    assert "example.org" in json.dumps(desk.view(row)["decision"])
    assert_not_stored(desk.watchdesk.data_dir, ["tomas.lindqvist", "5555 5555 5555 4444"])


def test_a_typed_answer_is_checked_before_it_is_sent(desk):
    thread, row = desk.park("ask_typed")
    with pytest.raises(CommandError, match="/boxes"):
        desk.decide(row, json_text('{"city": "Ghent", "boxes": 99}'))
    assert desk.sent(thread) == []
    answer = {"city": "Ghent", "boxes": 2}
    assert desk.deliver(thread, row, json_text(json.dumps(answer))) == [("answer", answer)]


@pytest.mark.parametrize("graph", ["parallel", "nested_parallel"])
def test_parallel_questions_are_answered_one_at_a_time(desk, graph):
    thread, finance, legal = desk.park(graph, 2)
    assert desk.deliver(thread, legal, text("legal agrees")) == [("answer", "legal agrees")]
    assert [one["value"] for one in desk.server.state(thread)["interrupts"]] == ["Finance sign-off?"]
    assert desk.deliver(thread, finance, text("so does finance"))[1:] == [("answer", "so does finance")]
    assert len(desk.requests(thread)) == 2


def test_a_batch_runs_what_was_approved_and_nothing_else(desk):
    thread, row = desk.park("refunds")
    for misfit in (verdicts(APPROVE), verdicts(APPROVE, edit('{"to": "x"}'))):
        with pytest.raises(CommandError):
            desk.decide(row, misfit)
    assert desk.sent(thread) == []
    assert desk.deliver(thread, row, verdicts(APPROVE, reject("No mail today."))) == [REFUND]
    assert "No mail today." in tool_results(desk, thread)["send_email"]


def test_a_response_stands_in_for_the_tool(desk):
    thread, row = desk.park("payments")
    assert desk.deliver(thread, row, verdicts({"type": "respond", "message": "Paid by hand."})) == []
    assert tool_results(desk, thread) == {"transfer": "Paid by hand."}


def test_an_edit_keeps_the_digits_and_the_masked_value_that_it_left_alone(desk):
    thread, row = desk.park("payments")
    shown = desk.view(row)["calls"][0]["json"]
    assert "mira@" not in shown
    paid = {"account": 9007199254740993, "note": "b", "receipt_to": "mira@example.test"}
    assert desk.deliver(thread, row, verdicts(edit(shown.replace('"a"', '"b"')))) == [("transfer", paid)]
    [[answer]] = [run["command"]["resume"].values() for run in desk.sent(thread)]
    assert answer["decisions"][0]["edited_action"]["args"] == paid


def test_approving_one_call_does_not_approve_the_other(desk):
    thread, refund, mail = desk.park("refunds_per_call", 2)
    assert desk.deliver(thread, mail, verdicts(APPROVE)) == [MAIL]
    assert desk.view(refund)["row"]["state"] == "open"
    assert desk.deliver(thread, refund, verdicts(reject())) == [MAIL]


def test_an_edit_of_one_call_must_fit_its_tool(desk):
    thread, refund, _ = desk.park("refunds_per_call", 2)
    with pytest.raises(CommandError, match="amount_cents"):
        desk.decide(refund, verdicts(edit('{"order_id": "1042", "amount_cents": "a lot"}')))
    assert desk.sent(thread) == []
    smaller = verdicts(edit('{"order_id": "1042", "amount_cents": 100}'))
    assert desk.deliver(thread, refund, smaller) == [("issue_refund", 100)]


def test_both_calls_of_a_thread_can_be_rejected_at_once(desk):
    thread, *rows = desk.park("refunds_per_call", 2)
    assert desk.invoke("refuse_all", seen=[seen(row) for row in rows], reason="Not today.") == 2
    assert desk.effects(thread) == []
    assert desk.server.state(thread)["next"] == []


@pytest.mark.parametrize(
    ("graph", "verdict", "word", "args"),
    [
        ("inbox", APPROVE, "accept", None),
        ("inbox", edit('{"to": "desk"}'), "edit", {"action": "send_email", "args": {"to": "desk"}}),
        ("inbox_bare", {"type": "respond", "message": "Call her."}, "response", "Call her."),
        ("inbox_bare", reject("No."), "ignore", None),
    ],
)
def test_the_agent_inbox_shape_gets_its_own_words(desk, graph, verdict, word, args):
    thread, row = desk.park(graph)
    assert desk.deliver(thread, row, verdicts(verdict)) == [("answer", [{"type": word, "args": args}])]


@pytest.mark.parametrize(
    ("graph", "options", "steps"),
    [
        ("nested_breakpoints", {}, [["pack"], ["pack", "ship"]]),
        ("shipping", {"interrupt_before": ["label", "ship"]}, [["pack", "label"], ["pack", "label", "ship"]]),
    ],
)
def test_passing_a_breakpoint_stops_at_the_next(desk, graph, options, steps):
    thread, first = desk.park(graph, **options)
    assert [name for name, _ in desk.deliver(thread, first, ACCEPT)] == steps[0]
    [second] = desk.asked(thread)
    assert desk.view(second)["message"] == "Paused at a breakpoint before ship."
    assert [name for name, _ in desk.deliver(thread, second, ACCEPT)] == steps[1]


def test_a_resumed_run_keeps_its_context_and_limit(desk):
    thread, row = desk.park("configured", context={"region": "eu"})
    assert desk.deliver(thread, row, text("yes")) == [("settings", [{"region": "eu"}, "eu", 200])]


def assert_cancelled(desk, thread):
    until(lambda: desk.watchdesk.count(f"status:cancelled {thread}"), "the run to be cancelled")
    assert desk.server.call("GET", f"/threads/{thread}")["status"] != "busy"
    assert desk.server.state(thread)["interrupts"] == []


def test_a_live_run_is_cancelled_with_what_is_queued_behind_it(desk):
    thread = desk.server.reach(desk.server.start("slow"), "wait")
    desk.server.start("slow", thread=thread)
    desk.cancel(thread)
    assert_cancelled(desk, thread)
    assert [run["status"] for run in desk.server.runs(thread)] == ["interrupted"] * 2


@pytest.mark.parametrize("graph", ["refunds", "breakpoint"])
def test_a_parked_thread_is_abandoned_and_nothing_runs(desk, graph):
    thread, row = desk.park(graph)
    desk.cancel(thread)
    assert_cancelled(desk, thread)
    desk.becomes(row, "withdrawn")
    assert (desk.effects(thread), len(desk.server.runs(thread))) == ([], 1)


def test_a_half_answered_thread_is_abandoned_whole(desk):
    thread, refund, mail = desk.park("refunds_per_call", 2)
    desk.deliver(thread, refund, verdicts(APPROVE))
    desk.cancel(thread)
    assert_cancelled(desk, thread)
    assert desk.view(mail)["row"]["state"] == "withdrawn"
    assert (desk.effects(thread), desk.server.state(thread)["next"]) == ([REFUND], [])


def test_cancelling_a_resumed_run_does_not_bring_its_question_back(desk):
    thread, row = desk.park("hanging")
    desk.decide(row, text("yes"))
    until(lambda: desk.server.effects(thread), "the payment")
    desk.cancel(thread)
    assert_cancelled(desk, thread)
    assert "open" not in [row["state"] for row in desk.requests(thread)]
