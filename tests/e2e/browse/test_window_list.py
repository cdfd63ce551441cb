"""The list of executions: live updates, the query box, sorting and time zones."""

from support.screens import (
    EXECUTION,
    QUERY,
    ROW,
    SCREEN,
    SELECTED,
    attributes,
    go_to,
    open_run,
    pick_dates,
    toggle_filter,
    wait_agents,
)

MARCH_10 = 1_773_100_800
LIST = "document.querySelector('[role=listbox]')"


def run(agent, minute, status="completed", **more):
    return {"id": agent, "agent": agent, "status": status, "started_at": MARCH_10 + 60 * minute, **more}


def test_rows_hold_still_under_the_pointer_and_back_returns_to_them(open_window, watchdesk):
    watchdesk.add(*(run(f"agent {n:03}", n) for n in range(250)), run("busy", 250, "running"))
    window = open_window()
    window.hover(ROW, "agent 248")

    watchdesk.add(run("newcomer", 300), run("busy", 250, "failed", error="It ran out of time."))
    window.find("button", "1 new")
    window.find(ROW, "It ran out of time.")
    assert window.texts(f"{ROW} .agent")[0] == "busy"
    window.hover(QUERY)
    window.find(ROW, "newcomer")

    window.until(lambda: window.js(f"{LIST}.scrollTop = 6000; return {LIST}.scrollTop") == 6000, "the second page")
    open_run(window, "agent 133")
    watchdesk.add(run("latecomer", 301))
    window.find("button", "1 new")
    shown = window.texts(f"{ROW} .agent")

    toggle_filter(window, "Status", "Failed")
    wait_agents(window, "busy")
    go_to(window, "Sources")
    window.click("nav button", "Back")
    window.click("nav button", "Back")
    wait_agents(window, *shown)
    assert (window.value(QUERY), window.js(f"return {LIST}.scrollTop")) == ("", 6000)
    window.find(ROW + SELECTED, "agent 133")

    window.keys("j")
    window.wait_text("agent 132", f"{EXECUTION} h2")
    window.click("button", "1 new")
    window.find(ROW, "latecomer")
    window.wait_text("agent 132", f"{EXECUTION} h2")


def test_the_query_box_the_filters_and_sorting(open_window, watchdesk):
    watchdesk.add(
        run("cheap", 0, cost=0.0),
        run("dear", 1, "failed", cost=2.5),
        {"id": "undated", "agent": "undated", "status": "queued"},
    )
    window = open_window()
    wait_agents(window, "undated", "dear", "cheap")
    assert "first seen" in window.texts(ROW)[0]
    window.click(".list-columns button", "Cost")
    wait_agents(window, "dear", "cheap", "undated")
    assert window.texts(f"{ROW} .cell-cost") == ["$2.50", "$0.00", "\N{EN DASH}"]

    window.fill(QUERY, "stauts:failed")
    window.click('[role="alert"] button', "status")
    wait_agents(window, "dear")
    assert window.value(QUERY) == "status:failed"
    window.click("button.filter", "Status")
    window.find('[role="menuitemcheckbox"][aria-checked="true"]', "Failed")
    window.keys("Escape")

    window.fill(QUERY, "someone@example.org")
    window.wait_text("masked before they are stored", SCREEN)
    window.click("button", "Clear the filters")
    wait_agents(window, "dear", "cheap", "undated")


def test_every_time_follows_the_display_zone_and_names_it(open_window, watchdesk):
    watchdesk.add(run("morning", 9 * 60), run("evening", 20 * 60))
    window = open_window(env={"TZ": "Pacific/Auckland"})
    window.find(ROW, "evening")
    assert attributes(window, f"{ROW} time", "title")[0] == "Started 2026-03-11 09:00:00 Pacific/Auckland"
    pick_dates(window, "2026-03-10", "2026-03-10")
    wait_agents(window, "morning")

    go_to(window, "Settings")
    window.fill('input[aria-label="Time zone"]', "UTC")
    window.click('.popover [role="option"]', "UTC")
    go_to(window, "Executions")
    wait_agents(window, "evening", "morning")
    assert len(window.all(SCREEN)) == 1
    assert window.texts(f"{ROW} time")[0].endswith(", 20:00:00")
    assert attributes(window, f"{ROW} time", "title")[0] == "Started 2026-03-10 20:00:00 UTC"
    window.wait_text("Times in UTC")
    window.wait_text("UTC", ".histogram .legend")
    window.hover('.bucket:not([data-runs="0"])')
    window.wait_text("09:00 to", '[role="tooltip"]')
    window.wait_text("UTC", '[role="tooltip"]')

    window.drag(".bars", 0.6, 0.99)
    wait_agents(window, "evening")
    open_run(window, "evening")
    window.wait_text("2026-03-10 20:00:00 UTC", EXECUTION)
    assert "Auckland" not in window.text(SCREEN)


def test_a_run_that_changes_into_the_filter_is_announced_and_moves_nothing(open_window, watchdesk):
    failed = [run(f"agent {n:03}", n, "failed") for n in range(1, 150)]
    watchdesk.add(*failed, run("newest", 150, "running"))
    window = open_window()
    window.fill(QUERY, "status:failed")
    window.until(lambda: window.texts(f"{ROW} .agent")[0] == "agent 149", "the filter")
    window.hover(ROW, "agent 148")

    # One run leaves as the other joins, so the total does not tell.
    watchdesk.add(run("newest", 150, "failed"), run("agent 149", 149, "completed"))
    window.find("button", "1 new")
    assert window.texts(f"{ROW} .agent")[:2] == ["agent 149", "agent 148"]
    window.click("button", "1 new")
    window.until(lambda: window.texts(f"{ROW} .agent")[:2] == ["newest", "agent 148"], "the new rows")
    window.until(lambda: not window.all(".new-rows button"), "the button to go")
