"""The Inbox screen, in a user's terms."""

import json
import urllib.error
import urllib.parse
import urllib.request

from support.programs import PATIENCE, direct
from support.screens import SCREEN, go_to

REQUEST = f'{SCREEN} [role="option"].request-row'
CARD = 'article[aria-label="Request"]'
# A card takes no press until it has stood still for a moment.
ARMED = f'{CARD}[data-armed="true"]'
ACTIONS = f"{CARD} .card-actions"
STATE = f"{CARD} .card-state"
REVIEW = f"{CARD} .review"
NOTE_CLICK = """
const label = arguments[0].innerText;
const hits = (window.hits = new Set());
const note = ({ target, type }) => target.closest("button:enabled")?.innerText === label && hits.add(type);
for (const type of ["pointerdown", "click"]) addEventListener(type, note, { capture: true, once: true });
"""


def open_request(window, text):
    """Opens the card of the row that holds `text`."""
    go_to(window, "Inbox")
    window.click(REQUEST, text)
    window.find(f'{REQUEST}[aria-selected="true"]', text)
    window.find(ARMED)


def press(window, label, within=".card-actions"):
    """Presses again if the card moved, and so disarmed, between finding the button and clicking it."""
    button = f"{ARMED} {within} button:enabled"

    def landed():
        window.js(NOTE_CLICK, window.find(button, label))
        window.click(button, label)
        return window.js("return hits.size === 2")

    window.until(landed, f"a press on {label!r}")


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


class Agent:
    """Parks requests at the window's listener."""

    def __init__(self, window, watchdesk, name="Refund desk"):
        self.name = name
        self.url = f"http://{window.listen}/v1/requests"
        self.token = watchdesk("token").stdout.strip()
        self.parked = {}

    def _send(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
        try:
            answer = direct.open(
                urllib.request.Request(self.url + path, data, headers, method=method), timeout=PATIENCE
            )
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, json.loads(answer.read() or "null")

    def _park(self, key, **body):
        self.parked[key] = {"id": key, "agent": self.name, **body}
        assert self.is_open(key)

    def call(self, key, tool, arguments, **more):
        self._park(key, kind="approval", tool=tool, arguments=arguments, **({"risk": "low"} | more))

    def ask(self, key, message, **more):
        self._park(key, kind="question", message=message, **more)

    def is_open(self, key):
        return self._send("POST", "", self.parked[key]) == (202, {"state": "open"})

    def decision(self, key):
        status, body = self._send("POST", "?wait=30", self.parked[key])
        assert status == 200, body
        return body

    def withdraw(self, key):
        assert self._send("DELETE", f"/{key}?agent={urllib.parse.quote(self.name)}")[0] < 300
