"""A decision lets a run go on as it was started, on the Python and on the JavaScript server."""

import pytest

from support.deciding import ACCEPT, APPROVE, reject, text, verdicts
from support.inbox import press, wait_state
from support.langgraph_desk import desk_on
from support.programs import until
from support.screens import go_to

SETTINGS = {"needs_review": True, "dry_run": True, "region": "eu"}
CONFIGURED = {"config": {"configurable": SETTINGS}}


@pytest.fixture(scope="module", params=["langgraph", "langgraph_js"])
def desk(request, tmp_path_factory):
    with desk_on(request.getfixturevalue(request.param), tmp_path_factory.mktemp("desk")) as desk:
        yield desk


def purged(effects):
    """Each table that was purged, and whether it was a dry run."""
    return [(call["table"], call["dry_run"]) for _, call in effects]


def wait_for_runs(desk, thread, count):
    """Until that many runs of the thread have ended, and are synced."""
    execution = desk.execution_id(thread)

    def ended():
        runs = desk.watchdesk.json("show", execution)["details"]["runs"]
        return sum(run["status"] not in ("pending", "running") for run in runs)

    until(lambda: ended() == count, "the runs to be synced")


def test_a_rejection_runs_nothing_and_an_approval_keeps_the_settings(desk):
    thread = desk.server.start("purging", **CONFIGURED)
    go_to(desk.window, "Inbox")
    for button, effects in [("Reject", []), ("Approve", [("carts", True)]), ("Reject", [("carts", True)])]:
        [row] = desk.asked(thread)
        desk.open_card(thread, row)
        press(desk.window, button)
        wait_state(desk.window, "delivered")
        assert purged(desk.effects(thread)) == effects
    assert desk.server.call("GET", f"/threads/{thread}")["status"] == "idle"


def test_a_context_is_kept_over_several_breakpoints(desk):
    thread, row = desk.park("shipping", context={"region": "eu"}, interrupt_before=["label", "ship"])
    desk.deliver(thread, row, ACCEPT)
    [row] = desk.asked(thread)
    assert desk.deliver(thread, row, ACCEPT) == [("pack", "eu"), ("label", "eu"), ("ship", "eu")]


def test_a_run_that_began_at_a_checkpoint_is_not_forked(desk):
    server = desk.server
    thread = server.join(server.start("purging", **CONFIGURED))
    history = server.call("POST", f"/threads/{thread}/history", {"limit": 100})
    start = history[-2]["checkpoint"]["checkpoint_id"]
    config = {"configurable": SETTINGS | {"checkpoint_id": start}}
    server.join(server.start("purging", thread=thread, input=None, config=config))
    wait_for_runs(desk, thread, 2)
    for effects in (["drafts"], ["drafts", "carts"]):
        [row] = desk.asked(thread)
        assert purged(desk.deliver(thread, row, verdicts(APPROVE))) == [(table, True) for table in effects]


def test_nothing_is_sent_when_the_run_that_had_the_settings_is_gone(desk):
    original = desk.server.join(desk.server.start("purging", **CONFIGURED))
    thread = desk.server.call("POST", f"/threads/{original}/copy", {})["thread_id"]
    [row] = desk.asked(thread)
    after = desk.decide(row, verdicts(reject()))
    assert (after["state"], desk.sent(thread)) == ("open", [])
    assert "settings" in after["note"]


def test_a_question_stays_open_beside_a_scheduled_run_and_its_answer_leaves_that_run(desk):
    server = desk.server
    thread, row = desk.park("ask")
    server.start("ask", "A reminder", thread, after_seconds=3600)
    until(lambda: "scheduled" in str(desk.watchdesk.json("show", thread).get("diagnostics")), "the schedule")
    assert desk.open_requests(thread) == [row]
    assert desk.decide(row, text("north"))["state"] == "delivered"
    until(lambda: desk.watchdesk.count(f"status:queued {thread}"), "only the scheduled run to be left")
    assert server.effects(thread) == [("answer", "north")]
    assert [run["status"] for run in server.runs(thread)] == ["pending", "success", "success"]
    desk.cancel(thread)
    until(lambda: desk.watchdesk.count(f"status:cancelled {thread}"), "the run to be cancelled")


def test_a_scheduled_run_that_is_called_off_leaves_the_request_and_its_settings(desk):
    thread, row = desk.park("purging", **CONFIGURED)
    other = {"configurable": {"needs_review": False}}
    desk.server.cancel(desk.server.start("purging", thread=thread, after_seconds=3600, config=other))
    wait_for_runs(desk, thread, 2)
    assert desk.open_requests(thread) == [row]
    assert desk.deliver(thread, row, verdicts(reject())) == []
