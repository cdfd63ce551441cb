"""What the window tests do again and again, in a user's terms."""

import json
import urllib.error
import urllib.request

from support.programs import PATIENCE, direct

ROW = '.virtual[role="listbox"] [role="option"]'
STEP = '[role="treeitem"]'
SELECTED = '[aria-selected="true"]'
QUERY = 'input[aria-label="Search executions"]'
EXECUTION = 'article[aria-label="Execution"]'
STEP_PANE = 'section[aria-label="Step"]'
DIALOG = '[role="dialog"]'
# The screens behind this one stay in the page.
SCREEN = '.screen[data-behind="false"]'


def go_to(window, screen):
    window.click("nav a", screen)
    window.find(f'{SCREEN}[aria-label="{screen}"]')


def wait_agents(window, *agents):
    """Waits until the list holds exactly these agents' runs, in this order."""
    window.until(lambda: window.texts(f"{ROW} .agent") == list(agents), f"the list to be {agents}")


def toggle_filter(window, label, choice):
    window.click("button.filter", label)
    window.click('[role="menuitemcheckbox"]', choice)
    window.keys("Escape")
    window.wait_gone('[role="menu"]')


def pick_dates(window, since, until):
    window.click('[data-filter="date"]')
    window.fill(f"{DIALOG} .field:first-child input", since)
    window.fill(f"{DIALOG} .field:last-child input", until)
    window.click(f"{DIALOG} button", "Apply")
    window.wait_gone(DIALOG)


def open_run(window, text, tab=None):
    window.click(ROW, text)
    window.wait_text(text, f"{EXECUTION} header")
    if tab:
        window.click('[role="tab"]', tab)


def overflowing(window):
    """The parts in front that are wider than their place, and the rail if it is higher."""
    script = """return [...document.querySelectorAll(arguments[0])]
        .filter((node) => node.scrollWidth > node.clientWidth + 1
            || (node.matches("nav") && node.scrollHeight > innerHeight))
        .map((node) => `${node.className} overflows`)"""
    return window.js(
        script, f"nav, .dialog, .messages, {SCREEN} :is(.page-header, .execution, .tab-list, .virtual, .scroll, .card)"
    )


def attributes(window, selector, name):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.getAttribute(arguments[1]))"
    return window.js(script, selector, name)


def post(address, path, body):
    """Sends JSON to the window's listener, and returns the status."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(f"http://{address}{path}", data, {"Content-Type": "application/json"})
    try:
        answer = direct.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        return answer.status
