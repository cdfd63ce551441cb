"""From the start screen to an incident's cause, and the same from the command line."""

import json

from support.access import submit
from support.desktop import clipboard
from support.mapped_http import ago
from support.programs import until
from support.screens import DIALOG, SCREEN, STEP_PANE, post
from support.session_bus import desktop_session

PANE = f'{SCREEN} [aria-label="Problem"]'


def failing(name, started_at):
    step = {"kind": "tool", "name": "lookup", "input": {"id": name}, "output": {"error": f"No ledger for {name}"}}
    return {"id": name, "status": "completed", "started_at": started_at, "user_id": name, "steps": [step]}


def test_the_demos_incident_is_within_three_clicks_of_the_start_screen(open_window):
    window = open_window("--demo", link=None)
    first = f'{SCREEN} [aria-label="Problems"] li:first-child'
    for sign in ("lookup_invoice", "2.14", "wholesale"):
        window.find(first, sign)

    window.click(f"{first} a", "lookup_invoice")
    for sign in ("2.14", "wholesale"):
        window.find(f"{PANE} .finding", sign)
    window.find(f'{PANE} [aria-label="It led to"]', "Recursion limit")
    assert not window.all(f"{SCREEN} .problem-row", "Recursion limit")

    window.click(f"{PANE} button", "Open an example")
    window.find(f"{SCREEN} {STEP_PANE}", "po_number")


def test_a_new_problem_notifies_and_is_copied_and_resolved(open_window, watchdesk, tmp_path):
    with desktop_session(tmp_path) as desktop:
        window = open_window(env=desktop.env)
        post(window.listen, "/v1/executions", failing("acme", ago(minutes=1)))
        assert until(desktop.titles, "a notification") == ["A new problem"]
        assert "lookup" not in json.dumps(desktop.notifications)
        desktop.click_notification("A new problem")
        window.click(f'{PANE} button[aria-label="Copy a report"]')
        (problem,) = watchdesk.json("problems")
        assert clipboard(window, "### Problem") == watchdesk("report", problem["id"]).stdout

        window.click(f"{PANE} button", "Resolve")
        window.fill(f"{DIALOG} input", "Told mira@example.org")
        submit(window)
        window.find(PANE, "Resolved by")
        assert "mira@" not in window.text(PANE)


def test_the_command_lists_problems_and_ignores_one(watchdesk):
    watchdesk.add(failing("acme", "2026-03-10T10:00:00Z"), failing("globex", "2026-03-11T10:00:00Z"))
    (problem,) = watchdesk.json("problems", "-status:failed")
    expected = {"kind": "tool_error", "title": "lookup fails: No ledger for …", "state": "ongoing", "runs": 2}
    assert problem.items() >= (expected | {"users": 2, "stands_out": []}).items()
    assert (problem["first_seen"][:10], problem["last_seen"][:10]) == ("2026-03-10", "2026-03-11")
    assert "degraded" in watchdesk("list").stdout
    assert watchdesk("report", "acme").stdout.startswith("### Run: degraded")
    watchdesk("problem", "ignore", problem["id"], "--note", "Known")
    assert watchdesk("problems").stdout.splitlines()[1].split()[:3] == [problem["id"], "ignored", "2"]
