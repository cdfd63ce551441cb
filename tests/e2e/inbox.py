"""The Inbox screen, in a user's terms."""

from screens import SCREEN, go_to

REQUEST = f'{SCREEN} [role="option"].request-row'
CARD = 'article[aria-label="Request"]'
# A card takes no press until it has stood still for a moment.
ARMED = f'{CARD}[data-armed="true"]'
ACTIONS = f"{CARD} .card-actions"
STATE = f"{CARD} .card-state"
REVIEW = f"{CARD} .review"


def open_request(window, text):
    """Opens the card of the row that holds `text`."""
    go_to(window, "Inbox")
    window.click(REQUEST, text)
    window.find(f'{REQUEST}[aria-selected="true"]', text)
    window.find(ARMED)


def press(window, label, within=".card-actions"):
    window.click(f"{ARMED} {within} button:enabled", label)


def choose_verdict(window, call, label):
    """For one of several calls, counted from 1. `press(window, "Send decisions")` sends them."""
    selector = f'.call[aria-label^="Call {call} "]'
    window.js("arguments[0].scrollIntoView({block: 'center'})", window.find(f"{CARD} {selector} button", label))
    press(window, label, selector)


def send_answer(window):
    """Through the review."""
    press(window, "Send answer")
    window.find(REVIEW)
    press(window, "Send answer")


def wait_state(window, state):
    window.find(f'{CARD}[data-state="{state}"]')
