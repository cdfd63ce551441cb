"""HTML, script and Markdown images in every field stay text on every screen."""

import socket
from datetime import UTC, datetime

import pytest

from support.access import ENTRY, REVEALED, add_accounts, close, passphrase, sign_in, submit
from support.inbox import CARD, REQUEST, Agent, open_request, press, wait_state
from support.running import OUTPUT, START, choose, start
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, STEP, STEP_PANE, go_to, post

MARK = "<img src="
WATCH = """
window.faults = [];
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective), true);
new MutationObserver(() => {
  const live = "img, script, iframe, object, a[href]:not([data-place]), [onerror], [onload]";
  for (const node of document.body.querySelectorAll(live)) faults.push(node.outerHTML);
}).observe(document.body, { childList: true, subtree: true });
"""


@pytest.fixture
def bait():
    """A port that nothing may call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            listener.accept()


def run_of(text, name, status, **more):
    talk = [{"role": "user", "content": text}, {"role": "assistant", "name": text, "content": text}]
    step = {"name": text, "status": status, "error": text, "attributes": {text: text}}
    fields = "agent agent_type subject model trigger environment revision activity conversation_id conclusion run_type"
    return dict.fromkeys(fields.split(), text) | {
        "id": name,
        "status": status,
        "error": text,
        "started_at": datetime.now(UTC).isoformat(),
        "input": {text: text, "password": f"{text} kept"},
        "output": {text: f"{name} {text}"},
        "input_agent_visibility": {f"/{text.partition(' ![')[0]}": "forbidden"},
        "diagnostics": [{"level": "warning", "code": text, "message": text}],
        "messages": talk,
        "details": {text: text},
        "steps": [
            step | {"id": "m", "kind": "model", "model": text, "input": talk, "input_tokens": 5},
            step | {"id": "t", "kind": "tool", "input": {text: name}},
        ],
        **more,
    }


def test_a_hostile_payload_is_shown_as_text_everywhere(open_window, watchdesk, langgraph, bait):
    text = f'<img src="{bait}/a" onerror="faults.push(1)"><script>faults.push(2)</script> ![x]({bait}/b)'
    add_accounts(watchdesk)
    window = open_window()
    window.find("nav")
    window.js(WATCH)
    watchdesk.add(run_of(text, "good", "completed"), run_of(text, "bad", "failed", parent_id="good"))
    agent = Agent(window, watchdesk, text)
    agent.call("c", text, {text: text}, message=text, execution_id="bad")
    field = {"type": "string", "title": text, "description": text, "enum": [text], "default": text}
    agent.ask("q", f"Which? {text}", schema={"type": "object", "title": text, "properties": {text: field}})

    def shows(selector):
        window.find(selector, MARK)

    window.click(f'{ROW}:has([data-status="failed"])', MARK)
    shows(f'{EXECUTION} [aria-label="Conclusion"]')
    for tab in ("Lineage", "Input visibility", "About", "Raw", "Compare", "Trace"):
        window.click(f'{EXECUTION} [role="tab"]', tab)
        shows(f'{EXECUTION} [role="tabpanel"]')
    window.click(f"{STEP} .step-duration")
    shows(STEP_PANE)
    window.keys("Shift+M")
    shows(".aligned-row")
    window.click(f'{EXECUTION} [role="radio"]', "Whole run")
    shows('[aria-label="Differences"]')

    window.click(f"{SCREEN} button.filter", "Agent type")
    shows('[role="menu"]')
    window.keys("Escape")
    window.fill(QUERY, "agent:")
    shows(".completions")
    window.keys("Tab", "Enter", "s")
    submit(window, name=text[:80])
    window.wait_gone(DIALOG)
    window.keys("Control+k")
    shows(".palette")
    window.keys("Escape")

    sign_in(window, "ada")
    window.click(f'{EXECUTION} [role="tab"]', "Overview")
    window.click(f'{EXECUTION} [aria-label="Input"] .mask[data-class="secret"]')
    submit(window, reason=f"{MARK}x onerror=faults.push(3)>")
    shows(REVEALED)
    close(window)
    window.click(f'{EXECUTION} [role="tab"]', "Reveals")
    shows(f'{EXECUTION} [role="tabpanel"]')
    go_to(window, "Audit")
    shows(ENTRY)

    go_to(window, "Overview")
    for panel in ("Waiting for you", "Problems", "Breakdown"):
        shows(f'[aria-label="{panel}"]')
    go_to(window, "Conversations")
    shows(f"{SCREEN} .message")
    open_request(window, "Which?")
    shows(CARD)
    open_request(window, "Low risk")
    press(window, "Approve")
    assert agent.decision("c")["arguments"] == {text: text}
    wait_state(window, "delivered")
    window.click(f'{SCREEN} [role="radio"]', "History")
    shows(REQUEST)

    service = {"attributes": [{"key": "service.name", "value": {"stringValue": text}}]}
    span = {"traceId": "1" * 32, "spanId": "1" * 16, "name": text}
    traces = {"resourceSpans": [{"resource": service, "scopeSpans": [{"spans": [span]}]}]}
    assert post(window.listen, "/v1/traces", traces) == 200
    as_admin = ["--by", "ada", "--passphrase-stdin"]
    watchdesk("source", "add", "langgraph", "graphs", "--url", langgraph.url, *as_admin, stdin=passphrase("ada"))
    go_to(window, "Sources")
    shows(f"{SCREEN} table")
    go_to(window, "Run")
    choose(window, "talker")
    start(window, f"Say {text}")
    window.wait_text("Completed", START)
    shows(OUTPUT)
    go_to(window, "Settings")
    window.click(f'{SCREEN} [role="tab"]', "Masking")
    window.fill('textarea[aria-label="Text to try"]', text)
    shows(f"{SCREEN} output")
    assert window.js("return faults") == []
