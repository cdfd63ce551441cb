"""The Inbox: its list, history, questions, and what it says that it cannot see."""

from datetime import UTC, datetime, timedelta

from support.inbox import (
    ACTIONS,
    ARMED,
    CARD,
    REQUEST,
    REVIEW,
    STATE,
    Agent,
    open_request,
    press,
    send_answer,
    wait_state,
)
from support.programs import SAMPLE, free_port
from support.screens import DIALOG, EXECUTION, QUERY, SCREEN, go_to, open_run, post

ANSWER = f"{CARD} textarea"
PASSPHRASE = "the words of ada"


def wait_titles(window, *titles):
    window.until(lambda: window.texts(f"{REQUEST} .request-title") == list(titles), f"the list to be {titles}")


def test_the_nearest_deadline_comes_first_but_no_row_moves_under_the_pointer(window, agent):
    window.wait_text("Nothing is waiting", SCREEN)
    agent.call("a", "no_deadline", {})
    agent.call("b", "in_an_hour", {}, expires_in_s=3600, risk="high")
    wait_titles(window, "in_an_hour", "no_deadline")
    window.wait_text("High risk", REQUEST)
    window.wait_text("left", f'{REQUEST} [role="timer"]')
    assert window.text("nav .inbox-count") == "2"

    window.click(REQUEST, "no_deadline")
    agent.withdraw("b")
    agent.call("c", "in_ten_minutes", {}, expires_in_s=600)
    wait_titles(window, "in_an_hour", "no_deadline", "in_ten_minutes")
    window.wait_text("Withdrawn", REQUEST)
    window.click(f"{SCREEN} button", "1 new")
    wait_titles(window, "in_ten_minutes", "no_deadline")


def test_history_tells_who_decided_what_and_what_the_run_did_next(window, agent):
    def report(status, *steps):
        run = {"id": "run-9", "status": status, "agent": agent.name, "subject": "Order 9", "steps": steps}
        assert post(window.listen, "/v1/executions?source=shop", run) == 200

    def step(name, at):
        return {"id": name, "kind": "tool", "name": name, "status": "completed", "started_at": at.isoformat()}

    before = step("find_order", datetime.now(UTC) - timedelta(minutes=1))
    report("running", before)
    agent.call("a", "issue_refund", {"order": 9}, execution_id="run-9")
    open_request(window, "issue_refund")
    window.wait_text("find_order", '[aria-label="Steps that led here"]')
    window.fill(f"{ACTIONS} input", "Refunded last week")
    press(window, "Reject")
    assert agent.decision("a") == {"decision": "reject", "reason": "Refunded last week"}
    report("completed", before, step("write_apology", datetime.now(UTC)))

    window.click(f'{SCREEN} [role="radio"]', "History")
    window.wait_text("Rejected by", REQUEST)
    window.wait_text("Refunded last week", '[aria-label="The decision"]')
    window.click('[aria-label="What the run did next"] button', "write_apology")
    window.wait_text("write_apology", 'section[aria-label="Step"]')


def test_an_answer_is_reviewed_and_then_sent(window, agent):
    agent.ask("q", "Which **region**?")
    open_request(window, "region")
    assert window.text(f"{CARD} .request-message") == "Which **region**?"
    window.fill(ANSWER, "north")
    press(window, "Send answer")
    window.wait_text("north", REVIEW)
    assert agent.is_open("q")
    press(window, "Back")
    window.fill(ANSWER, "south")
    send_answer(window)
    assert agent.decision("q") == {"decision": "answer", "content": "south"}
    window.wait_text("south", '[aria-label="The answer"]')


def test_a_question_withdrawn_while_typing_stays_readable_and_cannot_be_sent(window, agent):
    agent.ask("q", "Which account?")
    open_request(window, "Which account?")
    window.fill(ANSWER, "The one ending in")
    agent.withdraw("q")
    window.wait_text("Withdrawn", STATE)
    window.find(ARMED)
    window.find(f"{ACTIONS} button:disabled", "Send answer")
    assert window.all(f"{ACTIONS} button:enabled") == []
    assert window.value(ANSWER) == "The one ending in"


def test_signing_in_happens_on_the_card_and_keeps_the_draft(watchdesk, open_window):
    watchdesk("user", "add", "ada", "--role", "admin", "--passphrase-stdin", stdin=PASSPHRASE + "\n")
    window = open_window()
    go_to(window, "Inbox")
    agent = Agent(window, watchdesk)
    agent.ask("q", "Which account?", expires_in_s=3000)
    open_request(window, "Which account?")
    first = window.text(f'{CARD} [role="timer"]')
    window.until(lambda: window.text(f'{CARD} [role="timer"]') != first, "the countdown to go on while locked")

    window.fill(ANSWER, "4100")
    press(window, "Send answer")
    window.fill(f'{ACTIONS} input[name="name"]', "ada")
    window.fill(f'{ACTIONS} input[name="passphrase"]', PASSPHRASE)
    window.keys("Enter")
    window.find(f"{ARMED} button", "Send answer")
    assert window.value(ANSWER) == "4100"
    assert agent.is_open("q")
    send_answer(window)
    assert agent.decision("q") == {"decision": "answer", "content": "4100"}
    window.wait_text("Answered by ada", STATE)


def test_several_requests_are_rejected_at_once_and_never_approved(window, agent):
    for key in "abc":
        agent.call(key, f"tool_{key}", {})
    agent.ask("q", "Which account?")
    wait_titles(window, "tool_a", "tool_b", "tool_c", "Which account?")
    window.find(f'{REQUEST}[aria-selected="true"]', "tool_a")
    window.keys("x", "j", "j", "x", "j", "x")
    window.wait_text("3 selected", ".tick-bar")
    assert "Approve" not in window.text(".tick-bar")
    window.click(".tick-bar button", "Reject selected")
    window.fill(f"{DIALOG} input", "Not today")
    window.click(f"{DIALOG} button", "Reject")
    window.wait_text("Rejected 3 requests")
    assert agent.decision("a") == agent.decision("c") == {"decision": "reject", "reason": "Not today"}
    assert agent.decision("q") == {"decision": "decline"}
    assert agent.is_open("b")


def test_imported_runs_wait_whatever_their_age_and_can_only_be_dismissed(watchdesk, open_window):
    watchdesk("import", SAMPLE)
    parked_at = (datetime.now(UTC) - timedelta(days=40, hours=1)).isoformat()
    watchdesk.add({"id": "old", "status": "awaiting_approval", "agent": "Archivist", "started_at": parked_at})
    window = open_window()
    open_run(window, "Settle invoice 204")
    window.fill(QUERY, "since:7d")
    window.wait_text("Which account should be settled?", f'{EXECUTION} [aria-label="Requests"]')
    window.click(f"{EXECUTION} button", "Open the request")

    window.wait_text("40d ago", REQUEST)
    window.wait_text("Archivist", REQUEST)
    window.wait_text("cannot be answered from here", STATE)
    assert window.texts(f"{ACTIONS} button") == ["Dismiss"]
    press(window, "Dismiss")
    wait_state(window, "dismissed")

    window.fill('input[aria-label="Search requests"]', "run-5521")
    window.wait_text("No request matches", SCREEN)
    window.click(f'{SCREEN} [role="radio"]', "History")
    wait_titles(window, "Which account should be settled?")


def test_with_a_failing_source_it_never_says_that_nothing_is_waiting(watchdesk, open_window):
    watchdesk("source", "add", "langgraph", "depot", "--url", f"http://127.0.0.1:{free_port()}")
    window = open_window()
    go_to(window, "Inbox")
    window.wait_text("depot has not been read since", f"{SCREEN} .notice")
    window.wait_text("Requests may be missing", SCREEN)
    assert "Nothing is waiting" not in window.text(SCREEN)

    window.fill('input[aria-label="Search requests"]', "0b9d6c1e-52f1-4a55-9d0e-6a1f4c7e2b33")
    window.click(f"{SCREEN} button", "Track it in depot")
    window.find(f'{SCREEN} .track-offer [role="alert"]')
