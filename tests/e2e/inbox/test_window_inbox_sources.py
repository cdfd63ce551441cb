"""The cards that only a fetched source leads to, on a real LangGraph server."""

from support.inbox import ACTIONS, ARMED, CARD, REQUEST, STATE, choose_verdict, press, wait_state
from support.screens import DIALOG, EXECUTION, SCREEN, go_to


def park_and_open(desk, graph):
    thread, row = desk.park(graph)
    go_to(desk.window, "Inbox")
    desk.window.fill('input[aria-label="Search requests"]', thread)
    desk.window.until(lambda: len(desk.window.all(REQUEST)) == 1, "the run's request to be found by its id")
    desk.window.click(f"#request-{row['id']}")
    desk.window.find(f'#request-{row["id"]}[aria-selected="true"]')
    desk.window.find(ARMED)
    return thread


def test_each_call_needs_its_own_verdict(desk):
    window, thread = desk.window, park_and_open(desk, "refunds")
    choose_verdict(window, 1, "Approve")
    window.wait_text("1 of 2 calls decided", ACTIONS)
    assert window.all(f"{ACTIONS} button:enabled", "Send decisions") == []
    assert window.texts('.call[aria-label="Call 2 of 2"] button') == ["Approve", "Reject"]
    choose_verdict(window, 2, "Reject")
    press(window, "Send decisions")
    window.wait_text("1 approved, 1 rejected", STATE)
    wait_state(window, "delivered")
    assert desk.effects(thread) == [("issue_refund", 4200)]


def test_a_response_stands_in_for_the_tool(desk):
    window, thread = desk.window, park_and_open(desk, "payments")
    press(window, "Respond")
    window.fill(f"{CARD} textarea", "Paid by hand")
    press(window, "Send response")
    wait_state(window, "delivered")
    window.wait_text("Paid by hand", '[aria-label="The decision"]')
    assert desk.effects(thread) == []


def test_a_replaced_card_stays_and_leads_to_the_new_request(desk):
    window, thread = desk.window, park_and_open(desk, "repriced")
    with desk.unsynced():
        window.wait_text("graphs is paused and has not been read", f"{SCREEN} .notice")
        (desk.server.folder / f"{thread}.price").write_text("2000")
        desk.server.join(desk.server.start("repriced", thread=thread, input=None))
    window.wait_text("Replaced", STATE)
    window.find(ARMED)
    assert window.all(f"{ACTIONS} button:enabled") == []
    window.click(f"{STATE} button", "Show the new request")
    window.wait_text("2000", f"{ARMED} .call")
    assert desk.sent(thread) == []
    press(window, "Approve")
    wait_state(window, "delivered")
    assert desk.effects(thread) == [("refund", 2000)]


def test_an_unknown_outcome_offers_what_to_do_and_warns_before_opening_again(desk):
    window, thread = desk.window, park_and_open(desk, "payments")
    desk.on_send(thread, lambda _pass_on: None)
    press(window, "Approve")
    wait_state(window, "outcome_unknown")
    window.wait_text("may or may not have arrived", STATE)
    assert window.texts(f"{ACTIONS} > .row button") == ["Take as delivered", "Open again", "Check again"]
    press(window, "Check again")
    press(window, "Open again")
    window.wait_text("act twice", DIALOG)
    window.click(f"{DIALOG} button", "Open again")
    wait_state(window, "open")
    window.wait_text("act twice", STATE)
    assert len(desk.sent(thread)) == 1


def test_a_run_is_cancelled_only_after_a_confirmation(desk):
    window, thread = desk.window, park_and_open(desk, "hanging")
    window.fill(f"{CARD} textarea", "go on")
    press(window, "Send answer")
    window.find(f"{CARD} .review")
    press(window, "Send answer")
    wait_state(window, "delivered")
    window.click(f"{CARD} button", "Show the execution")
    window.wait_text("Running", f"{EXECUTION} header")
    window.click(f"{EXECUTION} button", "Cancel run")
    window.find(DIALOG)
    assert desk.server.runs(thread)[0]["status"] == "running"
    window.click(f"{DIALOG} button", "Cancel run")
    window.wait_gone(DIALOG)
    assert desk.server.runs(desk.server.join(thread))[0]["status"] == "interrupted"
