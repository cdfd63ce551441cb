"""The ways in which a LangGraph server acts twice or misplaces an answer, none of which Watchdesk may cause."""

from contextlib import suppress

import pytest

from support.deciding import ACCEPT, APPROVE, CommandError, json_text, reject, seen, text, verdicts
from support.programs import until

CLICKS = """
const click = () => rpc("decide", arguments[0]).then((row) => row.state, () => "refused");
return Promise.all([click(), click(), click(), click()]);
"""


def transfers(desk, thread):
    return [name for name, _ in desk.effects(thread)].count("transfer")


def decide_too_late(desk, row, draft):
    """Returns the request's view. A pass that began before the pause may have settled it already."""
    with suppress(CommandError):
        desk.decide(row, draft)
    return desk.view(row)


def test_four_clicks_at_once_send_one_guarded_resume(desk):
    thread, row = desk.park("payments")
    state = desk.server.state(thread)
    outcomes = desk.window.js_with_rpc(CLICKS, {"seen": seen(row), "draft": verdicts(APPROVE), "confirmed": False})
    assert sorted(outcomes) == ["delivered", "refused", "refused", "refused"]
    assert transfers(desk, thread) == 1
    [run] = desk.sent(thread)
    assert (run["multitask_strategy"], run["assistant_id"]) == ("reject", state["metadata"]["assistant_id"])
    assert list(run["command"]["resume"]) == [state["interrupts"][0]["id"]]
    assert not {"checkpoint", "checkpoint_id", "input"} & set(run)


def test_a_dropped_reply_is_looked_up_and_not_sent_again(desk):
    thread, row = desk.park("payments")
    desk.on_send(thread, lambda pass_on: pass_on() and None)
    assert desk.decide(row, verdicts(APPROVE))["state"] == "delivered"
    assert (transfers(desk, thread), len(desk.sent(thread))) == (1, 1)


@pytest.mark.parametrize(("graph", "draft"), [("payments", verdicts(APPROVE)), ("breakpoint", ACCEPT)])
def test_an_outcome_is_unknown_until_the_delayed_resume_shows_up(desk, graph, draft):
    thread, row = desk.park(graph)
    held = []
    desk.on_send(thread, held.append)
    assert desk.decide(row, draft)["state"] == "outcome_unknown"
    assert desk.invoke("resolve_unknown", id=row["id"], resolution="check_again")["state"] == "outcome_unknown"
    with pytest.raises(CommandError):
        desk.decide(row, draft)
    assert desk.effects(thread) == []
    held[0]()
    desk.becomes(row, "delivered")
    assert (len(desk.effects(thread)), len(desk.sent(thread))) == (1, 1)


def test_changed_arguments_need_their_own_decision(desk):
    thread, twenty = desk.park("repriced")
    with desk.unsynced():
        (desk.server.folder / f"{thread}.price").write_text("2000")
        desk.server.join(desk.server.start("repriced", thread=thread, input=None))
        stale = decide_too_late(desk, twenty, verdicts(APPROVE))
    assert (stale["row"]["state"], desk.sent(thread)) == ("withdrawn", [])
    [more] = desk.asked(thread)
    assert stale["replaced_by"] == more["id"]
    assert "2000" in desk.view(more)["calls"][0]["json"]
    assert desk.deliver(thread, more, verdicts(APPROVE)) == [("refund", 2000)]


def test_an_answer_to_a_first_question_never_reaches_the_second(desk):
    thread, first = desk.park("twice")
    with desk.unsynced():
        desk.server.resume(thread, "theirs")
        stale = decide_too_late(desk, first, text("ours"))
    assert (stale["row"]["state"], desk.sent(thread)) == ("settled_elsewhere", [])
    [second] = desk.asked(thread)
    assert desk.view(second)["message"] == "Also close the account?"
    assert desk.deliver(thread, second, text("no")) == [("answers", ["theirs", "no"])]


@pytest.mark.parametrize("change", ["answer", "state edit", "new input"])
def test_nothing_is_sent_to_a_thread_that_someone_else_moved_on(desk, change):
    thread, row = desk.park("ask")
    with desk.unsynced():
        if change == "answer":
            desk.server.resume(thread, "theirs")
        elif change == "state edit":
            desk.server.call("POST", f"/threads/{thread}/state", {"values": {"topic": "Another order"}})
        else:
            desk.server.run("ask", "Another order", thread)
        stale = decide_too_late(desk, row, text("ours"))
    assert (stale["row"]["state"], desk.sent(thread)) == ("settled_elsewhere", [])


@pytest.mark.parametrize(
    ("theirs", "state", "city"),
    [({"city": "Lund", "boxes": 1}, "settled_elsewhere", "Lund"), ({"city": "Lund"}, "delivered", "Ghent")],
)
def test_an_answer_that_slips_in_before_ours_overtakes_it_unless_it_is_refused(desk, theirs, state, city):
    thread, row = desk.park("ask_typed")
    desk.on_send(thread, lambda pass_on: desk.server.resume(thread, theirs) and pass_on())
    assert desk.decide(row, json_text('{"city": "Ghent", "boxes": 1}'))["state"] == state
    assert desk.effects(thread) == [("answer", {"city": city, "boxes": 1})]


@pytest.mark.parametrize(
    ("graph", "effects"),
    [
        ("twice", [("answers", ["theirs", "ours"])]),
        ("crashing", [("pay", "theirs"), ("pay", "theirs")]),
        ("nested_breakpoints", [("pack", None), ("ship", None)]),
    ],
)
def test_a_race_that_cannot_be_prevented_is_not_reported_as_delivered(desk, graph, effects):
    thread, row = desk.park(graph)
    at_breakpoint = graph == "nested_breakpoints"

    def go_first(pass_on):
        if at_breakpoint:
            desk.server.join(desk.server.start(graph, thread=thread, input=None))
        else:
            desk.server.resume(thread, "theirs")
        return pass_on()

    desk.on_send(thread, go_first)
    assert desk.decide(row, ACCEPT if at_breakpoint else text("ours"))["state"] == "settled_elsewhere"
    assert desk.effects(thread) == effects


def test_a_resume_does_not_disturb_one_that_is_running(desk):
    thread, row = desk.park("hanging")

    def answer_first(pass_on):
        command = {"resume": {desk.server.state(thread)["interrupts"][0]["id"]: "theirs"}}
        desk.server.start("hanging", thread=thread, input=None, command=command)
        until(lambda: desk.server.effects(thread), "their payment")
        return pass_on()

    desk.on_send(thread, answer_first)
    after = desk.decide(row, text("ours"))
    assert (after["state"], "busy" in after["note"]) == ("open", True)
    assert [run["status"] for run in desk.server.runs(thread)] == ["running", "success"]

    desk.server.cancel(thread)
    [again] = desk.asked(thread, besides=[row])
    assert "act twice" in desk.view(again)["warning"]
    assert desk.effects(thread) == [("pay", "theirs")]


def test_a_node_that_acted_and_then_raised_is_not_run_again(desk):
    thread, row = desk.park("crashing")
    assert desk.deliver(thread, row, text("yes")) == [("pay", "yes")]
    [again] = desk.asked(thread)
    assert "the receipt could not be filed" in desk.view(again)["warning"]
    with pytest.raises(CommandError, match="cannot be answered"):
        desk.decide(again, text("no"))
    assert desk.effects(thread) == [("pay", "yes")]


def test_a_batch_that_holds_someone_elses_bad_answer_is_not_answerable(desk):
    thread, row = desk.park("refunds")
    desk.server.resume(thread, {"decisions": [APPROVE]})
    [stuck] = desk.asked(thread, besides=[row])
    assert not stuck["answerable"]
    assert "Number of human decisions" in desk.view(stuck)["warning"]


def test_a_call_whose_answer_was_refused_can_be_decided_again(desk):
    thread, *before = desk.park("refunds_per_call", 2)
    desk.server.resume(thread, {"type": "perhaps"})
    refund, warned = desk.asked(thread, 2, besides=before)
    assert "refused an earlier answer" in desk.view(refund)["warning"]
    assert desk.deliver(thread, refund, verdicts(APPROVE)) == [("issue_refund", 4200)]
    [mail] = desk.asked(thread, besides=[warned])
    assert desk.deliver(thread, mail, verdicts(reject())) == [("issue_refund", 4200)]
