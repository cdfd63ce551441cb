"""Approving in the window: exactly what was shown, once, and never by accident."""

import json

from support.inbox import ACTIONS, ARMED, CARD, REQUEST, REVIEW, STATE, Agent, open_request, press, wait_state
from support.screens import DIALOG
from support.wording import jargon

# Presses Approve in the very turn in which the card stops being armed or first appears, so that no timing is involved.
PRESS_AT_ONCE = """
const card = arguments[0];
window.pressed = false;
const observer = new MutationObserver(() => {
  const buttons = [...document.querySelectorAll(`${card}[data-armed="false"] button`)];
  const approve = buttons.find((button) => button.innerText.trim() === "Approve");
  if (!approve) return;
  observer.disconnect();
  approve.click();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
  window.pressed = true;
});
observer.observe(document.body, { subtree: true, childList: true, attributes: true });
"""


def approvals(watchdesk):
    return [entry["outcome"] for entry in watchdesk.json("audit") if entry["action"] == "approve"]


def box(window, label):
    return window.js("return arguments[0].getBoundingClientRect().toJSON()", window.find(f"{ARMED} button", label))


def double_click(window, label):
    window.hover(f"{ARMED} .card-actions button", label)
    window._act("pointer", [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}] * 2)


def test_a_double_click_approves_one_of_two_parallel_calls_once(window, agent, watchdesk):
    agent.call("a", "refund_first", {"amount": 20})
    agent.call("b", "refund_second", {"amount": 30})
    open_request(window, "refund_first")
    double_click(window, "Approve")
    assert agent.decision("a") == {"decision": "approve", "arguments": {"amount": 20}}
    wait_state(window, "delivered")
    window.wait_text("refund_first", CARD)
    assert agent.is_open("b")
    assert approvals(watchdesk) == ["ok"]


def test_a_card_that_has_just_appeared_or_moved_takes_no_press(window, agent):
    window.js(PRESS_AT_ONCE, CARD)
    agent.call("a", "issue_refund", {})
    window.until(lambda: window.js("return window.pressed"), "the press on a new card")
    window.find(ARMED)
    assert agent.is_open("a")

    window.js(PRESS_AT_ONCE, CARD)
    window.resize(1024, 700)
    window.until(lambda: window.js("return window.pressed"), "the press on a moved card")
    window.find(ARMED)
    assert agent.is_open("a")


def test_the_keyboard_is_enough_but_no_stray_key_approves(window, agent):
    agent.call("a", "issue_refund", {})
    window.find(ARMED)
    window.keys("Enter", "Enter", "Enter", "Space", "a", "y")
    held = 'new KeyboardEvent("keydown", {key: "Enter", ctrlKey: true, repeat: true, bubbles: true})'
    window.js(f"document.activeElement.dispatchEvent({held})")
    window.find(ARMED)
    assert agent.is_open("a")
    window.keys("Control+Enter")
    assert agent.decision("a")["decision"] == "approve"


def test_high_risk_is_confirmed_on_a_control_that_is_not_under_the_first(window, agent):
    agent.call("a", "drop_table", {"table": "orders"}, risk="high")
    open_request(window, "drop_table")
    first = box(window, "Approve")
    double_click(window, "Approve")
    assert box(window, "Confirm and approve")["right"] < first["left"]
    window.keys("Enter", "Control+Enter", "Enter")
    assert agent.is_open("a")
    press(window, "Confirm and approve")
    assert agent.decision("a")["decision"] == "approve"


def test_a_call_that_is_swapped_on_screen_needs_its_own_decision(window, agent):
    agent.call("a", "refund", {"amount": 20}, risk="high")
    open_request(window, "refund")
    press(window, "Approve")
    window.find(f"{ARMED} button", "Confirm and approve")
    agent.withdraw("a")
    agent.call("b", "refund", {"amount": 2000}, risk="high")
    window.wait_text("Withdrawn", STATE)
    window.find(ARMED)
    assert window.all(f"{ACTIONS} button:enabled") == []
    assert "2000" not in window.text(f"{CARD} .call")

    window.click(f"{CARD} button", "Next request")
    window.wait_text("2000", f"{ARMED} .call")
    assert window.all(f"{CARD} button", "Confirm") == []
    assert agent.is_open("b")


def test_when_someone_else_decides_first_the_card_says_so(window, agent, watchdesk):
    agent.call("a", "issue_refund", {})
    open_request(window, "issue_refund")
    window.fill(f"{ACTIONS} input", "Too much")
    decide_past_the_card = """
        const draft = { type: "verdicts", verdicts: [{ type: "approve" }] };
        return rpc("inbox")
            .then(([{ id, digest }]) => rpc("decide", { seen: { id, digest }, draft, confirmed: false }))"""
    window.js_with_rpc(decide_past_the_card)
    window.wait_text("Approved by", STATE)
    window.find(f"{ACTIONS} button:disabled", "Approve")
    assert window.all(f"{ACTIONS} button:enabled") == []
    assert window.value(f"{CARD} .call input") == "Too much"
    assert approvals(watchdesk) == ["ok"]


def test_an_edit_is_reviewed_as_a_difference_and_keeps_the_rest(window, agent):
    arguments = {"account": 9007199254740993, "note": "a", "to": "mira.holt@example.org"}
    agent.call("a", "transfer", arguments)
    open_request(window, "transfer")
    window.wait_text("1 masked value", f"{CARD} header")
    assert "mira.holt" not in window.text(CARD)
    press(window, "Edit")
    editor = f"{CARD} textarea"
    edited = json.dumps(json.loads(window.value(editor)) | {"note": "b"})
    window.fill(editor, edited[:-1])
    press(window, "Review changes")
    window.wait_text("Nothing was sent", ACTIONS)
    window.fill(editor, edited)
    press(window, "Review changes")
    window.find(REVIEW)
    assert [text.split() for text in window.texts(f"{REVIEW} .change")] == [["/note", "Before", "a", "After", "b"]]
    press(window, "Approve")
    assert agent.decision("a") == {"decision": "approve", "arguments": arguments | {"note": "b"}}


def test_hidden_characters_are_spelt_out_and_sent_unchanged(window, agent):
    arguments = {"path": "report\u202efdp.exe", "command": "ls" + " " * 300 + "--delete", "k\u2060ey": 1}
    agent.call("a", "read\u200b_file", arguments)
    window.resize(1024, 700)
    window.wait_text("read\\u200B_file", REQUEST)
    window.wait_text("3 invisible or direction-changing characters and 1 unusual run of white space", CARD)
    assert window.texts(f"{CARD} .spelt") == ["\\u200B", "\\u202E", "300 spaces", "\\u2060"]
    window.wait_text("ls300 spaces--delete", CARD)
    assert not set(window.text(CARD)) & set("\u200b\u202e\u2060")
    overflowing = """return [...document.querySelectorAll(".request, .request *, .inbox-header")]
        .filter((node) => node.scrollWidth > node.clientWidth + 8 && node.clientWidth).map((node) => node.className)"""
    assert window.js(overflowing) == []
    press(window, "Approve")
    assert agent.decision("a") == {"decision": "approve", "arguments": arguments}


def test_an_address_is_shown_before_it_is_accepted(window, agent):
    agent.ask("q", "Connect your calendar", url="https://calendar.example.com/connect?step=1")
    open_request(window, "Connect your calendar")
    window.wait_text("https://calendar.example.com/connect?step=1", f"{CARD} pre")
    assert window.all(f"{CARD} button", "Send answer") == window.all(DIALOG) == []
    press(window, "Continue")
    assert agent.decision("q")["decision"] == "answer"


def test_an_edit_is_made_in_the_form_of_its_schema_and_must_fit_it(window, agent):
    fields = {"amount": {"type": "integer", "maximum": 100}, "note": {"type": "string"}, "to": {"type": "string"}}
    arguments = {"to": "mira.holt@example.com", "note": "", "amount": 20}
    agent.call("a", "refund", arguments, schema={"type": "object", "properties": fields, "required": ["amount"]})
    open_request(window, "refund")
    press(window, "Edit")
    amount = f'{CARD} [aria-label="Edited arguments"] [data-path="/amount"]'
    assert window.value(f"{amount} input") == "20"
    assert jargon(window.text()) == []
    for wrong, why in [("lots", "integer"), ("101", "maximum of 100")]:
        window.fill(f"{amount} input", wrong)
        press(window, "Review changes")
        window.wait_text(why, f"{amount} .field-error")
    assert agent.is_open("a")
    window.fill(f"{amount} input", "99")
    press(window, "Review changes")
    window.find(REVIEW)
    press(window, "Approve")
    assert list(agent.decision("a")["arguments"].items()) == list((arguments | {"amount": 99}).items())


def test_a_restore_does_not_let_an_approval_out_twice(open_window, watchdesk, tmp_path):
    window = open_window()
    agent = Agent(window, watchdesk)
    agent.call("a", "refund", {"amount": 20})
    watchdesk("backup", tmp_path / "backup.db", "--passphrase-stdin", stdin="a long passphrase")
    open_request(window, "refund")
    press(window, "Approve")
    assert agent.decision("a")["decision"] == "approve"
    window.close()
    watchdesk("restore", tmp_path / "backup.db", "--replace")
    assert [row["state"] for row in watchdesk.json("inbox", "--all")] == ["delivered"]
