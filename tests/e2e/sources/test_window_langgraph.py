"""From an empty window to the reason why a real LangGraph run failed."""

from support.programs import SAMPLE, free_port
from support.screens import (
    DIALOG,
    EXECUTION,
    QUERY,
    ROW,
    SCREEN,
    SELECTED,
    STEP,
    STEP_PANE,
    go_to,
    pick_dates,
    toggle_filter,
    wait_agents,
)

ADDRESS = "noor.haddad@example.net"
CARD = f'{SCREEN} section[aria-label="Source graphs"]'


def test_connect_filter_and_see_why_a_run_failed(langgraph, open_window, watchdesk):
    failed = langgraph.run("failing", f"Post the invoice of {ADDRESS}")
    langgraph.run("support")
    window = open_window()

    window.click(f"{SCREEN} button", "Connect a source")
    window.fill('input[name="name"]', "graphs")
    window.fill('input[name="url"]', langgraph.url)
    window.click(f"{DIALOG} button", "Test connection")
    window.wait_text("The connection works", DIALOG)
    window.click(f"{DIALOG} button", "Save")
    window.hover(QUERY)
    window.find(ROW, "support")
    go_to(window, "Sources")
    window.wait_text("Healthy", CARD)
    go_to(window, "Executions")

    watchdesk("import", SAMPLE, "--source", "sample")
    toggle_filter(window, "Source", "sample")
    window.wait_gone(ROW, "support")
    toggle_filter(window, "Status", "Completed")
    wait_agents(window, "Fraud check", "Refund desk")
    assert window.value(QUERY) == "source:sample status:completed"

    window.fill(QUERY, "status:completed")
    window.find(ROW, "support")
    pick_dates(window, "2026-03-10", "2026-03-10")
    wait_agents(window, "Fraud check", "Refund desk")

    window.fill(QUERY, failed)
    toggle_filter(window, "Status", "Failed")
    toggle_filter(window, "Source", "graphs")
    window.click('[data-filter="date"]')
    window.click(f"{DIALOG} button", "Last 24 hours")
    window.until(lambda: window.value(QUERY) == f"{failed} status:failed source:graphs since:24h")
    wait_agents(window, "failing")

    window.click(ROW)
    window.wait_text("ledger 7 is locked", '[aria-label="Why it failed"]')
    window.find(f"{EXECUTION} .mask", "example.net")
    assert ADDRESS not in window.js("return document.documentElement.outerHTML")
    window.click("button", "Go to the failed step")
    window.find(STEP + SELECTED, "post_entry")
    window.wait_text("ledger 7 is locked", STEP_PANE)
    window.keys("r")
    window.wait_text("post_entry", f"{STEP_PANE} pre")
    assert ADDRESS not in window.js("return document.documentElement.outerHTML")


def test_a_source_goes_offline_is_paused_and_is_removed(langgraph, open_window, watchdesk):
    langgraph.run("support")
    watchdesk("source", "add", "langgraph", "graphs", "--url", langgraph.url)
    watchdesk("sync")
    window = open_window()
    go_to(window, "Sources")

    window.click(f"{CARD} button", "Edit")
    window.fill('input[name="url"]', f"http://127.0.0.1:{free_port()}")
    window.click(f"{DIALOG} button", "Test connection")
    window.wait_text("No connection", DIALOG)
    window.click(f"{DIALOG} button", "Save")
    window.wait_text("Failing", CARD)

    go_to(window, "Executions")
    window.wait_text("graphs cannot be read (No connection). You see its executions as they were", SCREEN)
    window.find(ROW, "support")

    window.click("button", "See why")
    window.click(f"{CARD} button", "Pause")
    window.wait_text("Paused", CARD)
    cached = watchdesk.count()
    window.click(f"{CARD} button", "Remove graphs")
    window.click(f"{DIALOG} button", "Remove, keep data")
    window.wait_gone(CARD)
    assert watchdesk.count() == cached

    window.click(f"{SCREEN} table button", "Remove graphs")
    window.click(f"{DIALOG} button", "Remove and delete data")
    window.wait_gone(DIALOG)
    go_to(window, "Executions")
    window.wait_text("Welcome to Watchdesk", SCREEN)
    assert watchdesk.count() == 0
