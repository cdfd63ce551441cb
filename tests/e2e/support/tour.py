"""Visits every screen and its main states in the demo. `make screenshots` runs this to picture them."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image

from support.access import ENTRY, REVEALED, choose, scroll_to, submit
from support.desktop import park_the_pointer
from support.inbox import ARMED, REVIEW, open_request, press
from support.input_modes import run_command
from support.programs import ROOT, Watchdesk, free_port
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, STEP_PANE, go_to
from support.window import Window

IN_THE_MANUAL = {"overview", "executions", "comparison", "inbox", "conversations"}
TABS = {"Input visibility": "table", "About": "dl", "Reveals": "h2", "Raw": "pre", "Compare": ".pick-row"}


def leave(window, overlay):
    window.keys("Escape")
    window.wait_gone(overlay)


def executions(window):
    go_to(window, "Executions")
    window.find(ROW)
    yield "list"
    for name, button in (("filter", "Status"), ("dates", "Any time"), ("columns", "Export and columns")):
        window.click(f"{SCREEN} .toolbar button", button)
        window.find(".popover")
        yield name
        leave(window, ".popover")
    window.fill(QUERY, "stauts:failed")
    window.find(".notices [role=alert]")
    yield "bad-query"
    window.fill(QUERY, "zzzz")
    window.find(SCREEN, "No execution matches")
    yield "no-match"
    window.fill(QUERY, "status:")
    window.find(".completions")
    yield "completion"
    window.fill(QUERY, 'status:failed agent:"Refund desk" tool:issue_refund')
    window.keys("Enter")
    window.until(lambda: set(window.texts(f"{ROW} .agent")) == {"Refund desk"}, "the refunds")
    window.keys("s")
    window.find(DIALOG, "Save this view")
    yield "save-view"
    leave(window, DIALOG)
    window.click(ROW)
    window.find(f'{EXECUTION} [aria-label="Why it failed"]')
    window.fill(QUERY, "status:failed")
    window.keys("Enter")
    # Which agents failed last depends on the day.
    window.until(lambda: len(set(window.texts(f"{ROW} .agent"))) > 1, "the other agents' failures")
    yield "execution"
    window.keys("e")
    window.find(STEP_PANE)
    yield "executions"
    for tab, content in (TABS | {"Lineage": '[role="tree"]'}).items():
        window.click(f'{EXECUTION} [role="tab"]', tab)
        window.find(f'{EXECUTION} [role="tabpanel"] {content}')
        yield tab.lower().replace(" ", "-")
    window.keys("Shift+M")
    window.find('[aria-label="Differences"]')
    yield "comparison"
    window.click(f'{EXECUTION} [role="radio"]', "Whole run")
    yield "comparison-whole"


def revealing(window):
    window.click(f'{EXECUTION} [role="tab"]', "Overview")
    window.click(f'{EXECUTION} [aria-label="Input"] .mask[data-class="sensitive"]')
    window.find(f'{DIALOG} input[name="passphrase"]')
    yield "sign-in"
    submit(window, name="admin", passphrase="watchdesk-demo")
    submit(window, reason="ticket 4471")
    window.find(REVEALED)
    yield "reveal"
    leave(window, DIALOG)
    window.keys("Shift+F")
    window.find(DIALOG, "Find by value")
    yield "find-by-value"
    leave(window, DIALOG)
    go_to(window, "Audit")
    window.find(ENTRY, "ticket 4471")
    yield "audit"


def personal_data(window):
    go_to(window, "Executions")
    window.fill(QUERY, "has:leak")
    window.keys("Enter")
    window.until(lambda: set(window.texts(f"{ROW} .agent")) == {"Refund desk"}, "the leaks")
    window.click(f'{ROW}:has(.badge[data-tone="error"])')
    window.click(f'{EXECUTION} [aria-label="Leaks"] button')
    window.find('[aria-label="Observed values"]', "Leak")
    yield "leak"
    go_to(window, "Inventory")
    window.click(f"{SCREEN} .inventory-agent", "Refund desk")
    window.find(f"{SCREEN} h2", "Refund desk")
    yield "inventory"
    field = f'{SCREEN} [aria-label="Text in clear"] tbody button'
    scroll_to(window, field)
    window.click(field)
    window.find(DIALOG, "It would mask")
    yield "new-rule"
    leave(window, DIALOG)


def inbox(window):
    open_request(window, "issue_refund")
    yield "inbox"
    press(window, "Approve")
    window.find(f"{ARMED} button", "Confirm and approve")
    yield "confirmation"
    open_request(window, "reorder")
    yield "form"
    open_request(window, "tagline")
    window.fill(f"{ARMED} textarea", "Light enough")
    press(window, "Send answer")
    window.find(REVIEW)
    yield "review"
    window.click(f'{SCREEN} [role="radio"]', "History")
    yield "history"


def the_rest(window, watchdesk):
    go_to(window, "Problems")
    window.find(f"{SCREEN} .problem-pane .finding")
    yield "problems"
    go_to(window, "Conversations")
    choose(window, "Agent", "Freight advisor")
    window.click(f"{SCREEN} .conversation-row", "Freight advisor")
    window.find(f"{SCREEN} .message")
    yield "conversations"
    go_to(window, "Run")
    yield "run-empty"
    staging = ["langgraph", "staging", "--url", f"http://127.0.0.1:{free_port()}"]
    watchdesk("--demo", "source", "add", *staging, "--by", "admin", "--passphrase-stdin", stdin="watchdesk-demo")
    window.find(f"{SCREEN} form")
    yield "run"
    go_to(window, "Sources")
    window.find(SCREEN, "Failing")
    yield "sources"
    window.click(f"{SCREEN} .page-header button", "Add")
    window.find(DIALOG)
    yield "add-source"
    leave(window, DIALOG)
    go_to(window, "Overview")
    window.find(SCREEN, "Failing")
    yield "overview-offline"
    go_to(window, "Settings")
    for page in ("General", "Accounts", "Tokens", "Masking", "Gate", "Alerts", "Data", "Prices"):
        window.click(f'{SCREEN} [role="tab"]', page)
        yield f"settings-{page.lower()}"
    window.click(f"{SCREEN} button", "Add a price")
    yield "add-price"
    leave(window, DIALOG)
    for name, keys in (("palette", "Control+k"), ("shortcuts", "Shift+?"), ("deny-all", "Shift+D")):
        window.keys(keys)
        window.find(DIALOG)
        yield name
        leave(window, DIALOG)


def tour(window, watchdesk, theme):
    """Yields each state's name while it is on screen. The window must be on an empty data directory."""
    window.find(SCREEN, "Welcome to Watchdesk")
    run_command(window, f"theme {theme}")
    window.find(f'html[data-theme="{theme}"]')
    yield "welcome"
    for screen in ("Overview", "Inbox", "Conversations", "Inventory", "Audit"):
        go_to(window, screen)
        window.find(f"{SCREEN} .state:not(.loading)")
        yield f"{screen.lower()}-empty"
    run_command(window, "open the demo")
    window.find(f"{SCREEN} .tile")
    run_command(window, f"theme {theme}")
    window.find(f'html[data-theme="{theme}"]')
    yield "overview"
    for part in (executions, revealing, personal_data, inbox):
        yield from part(window)
    yield from the_rest(window, watchdesk)


def loaded(window):
    window.wait_gone(f"{SCREEN} .state.loading")
    window.settle()


def photograph(out, theme, size):
    with tempfile.TemporaryDirectory() as name:
        watchdesk = Watchdesk(Path(name) / "data")
        with closing(Window.on(watchdesk, Path(name), link=None)) as window:
            window.resize(*size)
            park_the_pointer(window)
            for state in tour(window, watchdesk, theme):
                loaded(window)
                window.screenshot(out / f"{state}-{theme}-{size[0]}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for all the pictures")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    photograph(out, "light", (1440, 900))
    photograph(out, "dark", (1024, 700))
    for state in IN_THE_MANUAL:
        Image.open(out / f"{state}-light-1440.png").save(ROOT / "docs" / "images" / f"{state}.png", optimize=True)
