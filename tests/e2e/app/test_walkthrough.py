"""docs/getting-started.md as a new user would follow it: on an empty data directory, and on the demo."""

from datetime import UTC, datetime, timedelta

import pytest

from support.access import EMAIL, ENTRY, REVEALED, RUN, passphrase
from support.inbox import ARMED, CARD, REVIEW, wait_state
from support.input_modes import Keyboard, Pointer
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, STEP_PANE, overflowing, post

REQUEST = ".request-row"


@pytest.fixture(params=[(Pointer, None), (Keyboard, (1024, 700))], ids=["pointer", "keyboard at 1024 x 700"])
def start(request, open_window):
    def start(*args):
        hands, size = request.param
        window = open_window(*args, link=None)
        window.find("nav button")
        if size:
            window.resize(*size)
        return window, hands(window)

    return start


def decide(window, hands, label):
    assert overflowing(window) == []
    hands.press(f"{ARMED} .card-actions button:enabled", label)


def fill_in(hands, button, **fields):
    for name, text in fields.items():
        hands.write(f'{DIALOG} input[name="{name}"]', text)
    hands.press(f"{DIALOG} button", button)


def explain_a_failure_of_yesterday(window, hands):
    """Returns what the failed step says."""
    hands.go("Overview")
    hands.choose(f'{SCREEN} [aria-label="Period"]', "Yesterday")
    window.find('.overview[aria-busy="false"]')
    assert overflowing(window) == []
    hands.press(f"{SCREEN} .tile", "Failure rate")
    window.until(lambda: window.value(QUERY) == "since:yesterday until:yesterday status:failed", "the filter")
    window.find('#executions[aria-busy="false"]')
    hands.pick(".execution-row", "Refund")
    hands.press(f"{EXECUTION} button", "Compare with last good")
    window.find(".aligned-row", "First divergence")
    hands.press(f"{EXECUTION} button", "Go to the failed step")
    window.find(f'{STEP_PANE} .notice[data-tone="error"]')
    assert overflowing(window) == []
    return window.text(STEP_PANE)


def answer(window, hands, question, words):
    hands.go("Inbox")
    hands.pick(REQUEST, question)
    window.find(ARMED, question)
    hands.write(f"{CARD} textarea", words)
    decide(window, hands, "Send answer")
    window.find(REVIEW, words)
    decide(window, hands, "Send answer")
    wait_state(window, "delivered")


def approve(window, hands, tool):
    hands.pick(REQUEST, tool)
    window.find(ARMED, tool)
    decide(window, hands, "Approve")
    wait_state(window, "delivered")


def open_a_mask(window, hands):
    hands.go("Executions")
    hands.press(f'{EXECUTION} [role="tab"][aria-selected="true"]')
    window.keys("o")
    hands.press(f'{EXECUTION} [aria-label="Input"] .mask[data-class="sensitive"]')


def reveal_and_find_it_on_record(window, hands, who):
    fill_in(hands, "Reveal", reason="ticket 4471")
    window.find(REVEALED)
    value = window.text(REVEALED)
    hands.press(f"{DIALOG} button", "Close")
    window.wait_gone(DIALOG)
    hands.go("Audit")
    window.find(ENTRY, "ticket 4471")
    [entry] = [text for text in window.texts(ENTRY) if "ticket 4471" in text]
    assert who in entry
    assert "Reveal" in entry
    assert overflowing(window) == []
    return value


def test_from_an_empty_data_directory(start, own_langgraph):
    server = own_langgraph
    asking, paying = server.run("ask"), server.run("inbox")
    window, hands = start()

    hands.press(f"{SCREEN} button", "Connect a source")
    fill_in(hands, "Save", name="dev", url=server.url)
    window.find(ROW, "ask")
    # A real server cannot be made to have run yesterday.
    for days, status, error in ((2, "completed", None), (1, "failed", "The card was closed")):
        step = {"id": "pay", "kind": "tool", "name": "issue_refund", "status": status, "error": error}
        run = {"id": status, "status": status, "started_at": (datetime.now(UTC) - timedelta(days)).isoformat()}
        assert post(window.listen, "/v1/executions?source=shop", RUN | run | {"steps": [step]}) == 200

    assert "The card was closed" in explain_a_failure_of_yesterday(window, hands)
    answer(window, hands, "Which warehouse", "north")
    approve(window, hands, "send_email")
    assert server.effects(server.join(asking)) == [("answer", "north")]
    assert [effect for effect, _ in server.effects(server.join(paying))] == ["answer"]

    open_a_mask(window, hands)
    fill_in(hands, "Set up", name="ada", passphrase=passphrase("ada"), again=passphrase("ada"))
    hands.press(f"{DIALOG} button", "I have written it down")
    assert reveal_and_find_it_on_record(window, hands, "ada") == EMAIL


def test_on_the_demo(start):
    window, hands = start()
    hands.press(f"{SCREEN} button", "Try the demo")
    window.find(f'{SCREEN} [aria-label="Waiting for you"] .panel-row')
    hands.press("nav button", "Sign in")
    hands.press(f"{DIALOG} button", "investigator")
    hands.press(f'{DIALOG} button[type="submit"]')
    window.wait_gone(DIALOG)

    assert "Failed" in explain_a_failure_of_yesterday(window, hands)
    answer(window, hands, "tagline", "Light enough")
    approve(window, hands, "send_email")
    open_a_mask(window, hands)
    assert reveal_and_find_it_on_record(window, hands, "investigator")
