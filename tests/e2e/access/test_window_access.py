"""Revealing in the real window: who may, what crosses to the web view, and when the value hides again."""

from support.access import (
    ALERT,
    EMAIL,
    ENTRY,
    PASSWORD,
    REVEALED,
    RUN,
    SECRET,
    SENSITIVE,
    add_accounts,
    close,
    lock,
    logged,
    passphrase,
    reveal,
    sign_in,
    submit,
)
from support.programs import until
from support.screens import DIALOG, EXECUTION, QUERY, SCREEN, STEP, STEP_PANE, go_to, open_run, post, wait_agents

# Tauri hands every answer and every event to a callback from this table.
RECORD = """
const callbacks = window.__TAURI_INTERNALS__.callbacks;
const get = callbacks.get.bind(callbacks);
window.heard = [];
callbacks.get = (id) => {
  const callback = get(id);
  return callback && ((message) => (window.heard.push(JSON.stringify(message ?? null)), callback(message)));
};
"""
INVOKE = "return window.__TAURI_INTERNALS__.invoke(arguments[0]).then(() => 'done', (failure) => failure.message)"

STEP_CALL = {"id": "s1", "kind": "tool", "name": f"look up {EMAIL}", "input": {"password": PASSWORD}, "output": EMAIL}
EVERYWHERE = RUN | {"conclusion": f"Wrote to **{EMAIL}**.", "output": {EMAIL: {"sent": True}}, "steps": [STEP_CALL]}


def heard(window, text):
    return [message for message in window.js("return window.heard") if text in message]


def visit_every_pane(window):
    open_run(window, "Refunds", "Trace")
    window.click(f"{STEP} .step-duration")
    window.find(f'{STEP_PANE} [aria-label="Arguments"] .mask')
    window.keys("r")
    window.find(f"{STEP_PANE} pre .mask")
    panes = {
        "Input visibility": "",
        "About": "Watchdesk id",
        "Reveals": "Nobody has revealed",
        "Raw": "Copy, masked",
        "Overview": "Conclusion",
    }
    for tab, text in panes.items():
        window.click(f'{EXECUTION} [role="tab"]', tab)
        window.wait_text(text, f'{EXECUTION} [role="tabpanel"]')
    for screen in ("Sources", "Audit", "Settings", "Executions"):
        go_to(window, screen)


def test_each_role_reveals_what_it_may_and_all_is_on_record(open_window, watchdesk):
    add_accounts(watchdesk, "ines", "otto")
    window = open_window()
    window.wait_text("Welcome to Watchdesk", SCREEN)
    window.js(RECORD)
    assert post(window.listen, "/v1/executions?source=shop", EVERYWHERE) == 200
    visit_every_pane(window)

    window.click(SENSITIVE)
    submit(window, name="otto", passphrase=passphrase("otto"))
    window.wait_text("needs the role investigator or admin. You are an operator", DIALOG)
    submit(window, reason="curious")
    window.wait_text("otto is an operator", ALERT)
    # The recorder hears events, answers and failures.
    assert all(heard(window, text) for text in ('"event":"changed"', "example.org", "otto is an operator"))
    assert heard(window, "mira.holt") == []

    window.click(f"{DIALOG} button", "Switch account")
    submit(window, name="ines", passphrase=passphrase("ines"))
    submit(window, reason="ticket 41")
    window.find(REVEALED)
    assert window.text(REVEALED) == EMAIL
    assert len(heard(window, EMAIL)) == 1
    close(window)
    assert EMAIL not in window.js("return document.documentElement.outerHTML")
    window.until(lambda: "no value is revealed" in window.js(INVOKE, "copy_revealed"), "the engine to forget it")

    reveal(window, SECRET, "ticket 42")
    window.wait_text("needs the role admin, and ines is an investigator", ALERT)
    close(window)
    assert heard(window, PASSWORD) == []

    lock(window)
    sign_in(window, "ada")
    reveal(window, SECRET, "rotating it")
    window.wait_text(PASSWORD, REVEALED)
    window.wait_text("Hides in", '[role="timer"]')
    until(lambda: not window.all(REVEALED), "the countdown to end")
    assert PASSWORD not in window.js("return document.documentElement.outerHTML")
    assert len(heard(window, PASSWORD)) == 1
    close(window)

    assert logged(watchdesk, "reveal") == [
        ("otto", "reveal", "refused"),
        ("ines", "reveal", "ok"),
        ("ines", "reveal", "refused"),
        ("ada", "reveal", "ok"),
    ]
    newest_first = [
        ("ada", "Done", "rotating it"),
        ("ines", "Refused", "ticket 42"),
        ("ines", "Done", "ticket 41"),
        ("otto", "Refused", "curious"),
    ]

    def assert_lists_them(rows):
        window.until(lambda: len(window.all(rows)) == 4, "four entries")
        for row, words in zip(window.texts(rows), newest_first, strict=True):
            assert all(word in row for word in words), row

    window.click('[role="tab"]', "Reveals")
    assert_lists_them(".reveals tbody tr")
    window.click(f"{EXECUTION} button", "Show in the log")
    assert_lists_them(ENTRY)


def test_a_mask_opens_wherever_it_stands(open_window, watchdesk):
    add_accounts(watchdesk)
    hidden = {"id": "odd", "status": "completed", "agent": "Odd", "input": {"password": "ab\u200bcd\u202e<b>e</b>"}}
    at_source = {
        "input": {"iban": {"masked": True}},
        "classifications": [{"path": "/input/iban", "class": "sensitive"}],
    }
    watchdesk.add(EVERYWHERE, hidden, {"id": "far", "status": "completed", "agent": "Far"} | at_source)
    window = open_window()
    sign_in(window, "ada")

    def reveals_the_address(chip):
        reveal(window, chip, "checking")
        window.wait_text(EMAIL, REVEALED)
        window.keys("Escape")
        window.wait_gone(DIALOG)

    open_run(window, "Refunds")
    for place in (".execution-header", ".markdown", ".json-key"):
        reveals_the_address(f"{EXECUTION} {place} .mask")
    window.keys("r")
    reveals_the_address(f'{EXECUTION} pre .mask[data-class="sensitive"]')

    # By keyboard alone, from a trace row, and then out by the mouse's Back button.
    window.keys("t")
    window.find(STEP)
    window.keys("f")
    window.find('input[placeholder="Find in the trace"]:focus')
    window.keys("Escape", "ArrowDown")
    window.find(STEP_PANE)
    window.keys("Tab", "Enter")
    window.find(f'{DIALOG} input[name="reason"]:focus')
    window.keys("w", "h", "y", "Enter")
    window.wait_text(EMAIL, REVEALED)
    window.keys("Escape")
    window.find(f"{STEP} .mask:focus")
    window.keys("Space")
    submit(window, reason="again")
    window.find(REVEALED)
    window.js("dispatchEvent(new MouseEvent('mouseup', {button: 3}))")
    window.wait_gone(DIALOG)

    open_run(window, "Odd", "Overview")
    reveal(window, SECRET, "checking")
    window.wait_text("abU+200BcdU+202E<b>e</b>", REVEALED)
    close(window)

    open_run(window, "Far")
    window.click(SENSITIVE)
    window.wait_text("can only be revealed at its source", DIALOG)
    assert window.all(f"{DIALOG} button", "Reveal") == []


def test_a_copy_is_recorded_and_a_lock_clears_the_clipboard(open_window, watchdesk):
    add_accounts(watchdesk)
    watchdesk.add(RUN)
    window = open_window()
    sign_in(window, "ada")
    open_run(window, "Refunds")
    reveal(window, SECRET, "rotating it")
    window.click(f"{DIALOG} button", "Copy")
    window.wait_text("Copied", DIALOG)
    assert window.js("return getComputedStyle(arguments[0]).webkitUserSelect", window.find(REVEALED)) == "none"
    close(window)

    def pasted():
        window.fill(QUERY, "")
        window.keys("Control+v", "!")
        return window.until(lambda: window.value(QUERY).endswith("!") and window.value(QUERY), "the paste")

    assert pasted() == f"{PASSWORD}!"
    lock(window)
    # Far sooner than the clipboard's own time would run out.
    until(lambda: pasted() == "!", "the clipboard to be cleared", seconds=15)
    assert logged(watchdesk, "copy") == [("ada", "copy", "ok")]


def test_an_idle_window_locks_and_hides_the_value(open_window, watchdesk, tmp_path):
    add_accounts(watchdesk)
    watchdesk.add(RUN)
    window = open_window()
    sign_in(window, "ada")
    wait_agents(window, "Refunds")
    open_run(window, "Refunds")
    window.js("const send = fetch; window.sent = []; fetch = (url, init) => (sent.push(init.body), send(url, init))")
    reveal(window, SENSITIVE, "ticket 41")
    window.wait_text(EMAIL, REVEALED)
    assert any('"command":"touch"' in body for body in window.js("return sent"))

    config = tmp_path / "config.toml"
    config.write_text("[accounts]\nlock_after_seconds = 1\n")
    watchdesk("config", "apply", config, "--by", "ada", "--passphrase-stdin", stdin=passphrase("ada") + "\n")
    window.wait_text("Sign in to go on", DIALOG)
    assert EMAIL not in window.js("return document.documentElement.outerHTML")
    assert window.all(".rail-who") == []
    assert [entry["detail"] for entry in watchdesk.json("audit") if entry["action"] == "lock"] == ["idle"]
