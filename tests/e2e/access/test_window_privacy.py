"""Find by value, erase and masking rules in the window."""

from support.access import (
    ALERT,
    EMAIL,
    RUN,
    SENSITIVE,
    add_accounts,
    choose,
    close,
    logged,
    passphrase,
    scroll_to,
    sign_in,
    submit,
)
from support.leaks import assert_not_stored, places_holding
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, go_to, open_run, post, wait_agents

TRIAL = 'textarea[aria-label="Text to try"]'
ALLOW = 'input[aria-label="Value to allow"]'
TRIED = ".trial output"


def run(agent, day, **fields):
    return {
        "id": agent.lower(),
        "status": "completed",
        "agent": agent,
        "started_at": f"2026-03-{day}T10:00:00Z",
    } | fields


def open_masking(window):
    go_to(window, "Settings")
    window.click('[role="tab"]', "Masking")


def save(window):
    window.click(".save-bar button", "Save")
    window.wait_gone(".save-bar")


def test_the_hits_of_a_find_by_value_are_erased(open_window, watchdesk):
    add_accounts(watchdesk)
    runs = [
        run("Billing", 13, input=f"Quillfeather asks, from {EMAIL}"),
        run("Support", 12, input={"from": EMAIL.upper()}),
        run("Other", 11, input="someone.else@example.org"),
        run("Last", 10),
    ]
    watchdesk.add(*runs)
    window = open_window()
    open_run(window, "Support")
    window.click(SENSITIVE)
    window.click(f"{DIALOG} button", "Other executions with this value")
    wait_agents(window, "Billing", "Support")
    hits = window.value(QUERY)

    window.fill(QUERY, EMAIL)
    window.click(".notices button", "Find by value")
    submit(window, name="ada", passphrase=passphrase("ada"))
    assert window.value(f'{DIALOG} input[name="value"]') == EMAIL
    submit(window, value="nobody@example.org")
    window.wait_text("No execution holds this", DIALOG)
    submit(window, value=EMAIL, reason="privacy request 7")
    wait_agents(window, "Billing", "Support")
    assert window.value(QUERY) == hits
    window.click("nav button", "Back")
    window.until(lambda: window.value(QUERY) == "", "the search without the value")
    assert window.js("return location.search") == ""

    window.fill(QUERY, hits)
    window.click(".notices button", "Erase all")
    window.wait_text("Sources and backups keep their copies", DIALOG)
    window.click(f"{DIALOG} button", "Erase 2 executions")
    window.wait_text("Give a reason", DIALOG)
    submit(window, reason="privacy request 7")
    window.wait_text("Erased 2 executions", DIALOG)
    close(window)
    wait_agents(window, "Other", "Last")
    assert_not_stored(watchdesk.data_dir, [EMAIL, "Quillfeather"])

    open_run(window, "Other")
    window.click(f"{EXECUTION} button", "More for this execution")
    window.click('[role="menuitem"]', "Erase this execution")
    submit(window, reason="privacy request 8")
    window.wait_text("Erased 1 execution", DIALOG)
    close(window)
    wait_agents(window, "Last")
    watchdesk.add(*runs)
    assert watchdesk.count() == 1
    assert logged(watchdesk, "find", "erase") == [("ada", "find", "ok")] * 2 + [("ada", "erase", "ok")] * 3


def test_a_rule_is_tried_saved_and_applied_to_stored_data(open_window, watchdesk):
    watchdesk.add(run("Payroll", 10, input={"employee": "Quillfeather"}))
    assert places_holding(watchdesk.data_dir, ["Quillfeather"])
    window = open_window()
    open_run(window, "Payroll")
    window.wait_text("Quillfeather", EXECUTION)

    open_masking(window)
    window.click(f"{SCREEN} button", "Add a rule")
    window.click(f'{DIALOG} [role="radio"]', "Pattern")
    submit(window, match="(unclosed")
    window.find(ALERT)
    window.click(f'{DIALOG} [role="radio"]', "Key")
    choose(window, "Class", "Secret")
    submit(window, match="employee", kind="person")
    window.wait_gone(DIALOG)
    window.fill(TRIAL, '{"employee": "Someone", "team": "north"}')
    window.wait_text("north", TRIED)
    assert window.texts(f"{TRIED} .mask") == ["secret person"]

    save(window)
    window.click(f"{SCREEN} button", "Apply to stored data")
    window.wait_text("Masked more in 1 execution", SCREEN)
    assert_not_stored(watchdesk.data_dir, ["Quillfeather"])
    go_to(window, "Executions")
    window.wait_text("secret person", f"{EXECUTION} .mask")
    assert "Quillfeather" not in window.js("return document.documentElement.outerHTML")


def test_only_an_admin_loosens_the_masking(open_window, watchdesk):
    add_accounts(watchdesk)
    watchdesk.add(RUN)
    window = open_window()
    open_masking(window)
    window.wait_text("Only an admin can change what is masked", SCREEN)
    window.find(".switch[data-disabled]")
    assert window.all(f"{SCREEN} button", "Add a rule") == []

    sign_in(window, "ada")
    window.fill(TRIAL, "card 4111 1111 1111 1111, help@example.com")
    window.until(lambda: len(window.all(f"{TRIED} .mask")) == 2, "two masks")
    scroll_to(window, ".switch", "card")
    window.click(".switch .detector-name", "card")
    scroll_to(window, ALLOW)
    window.fill(ALLOW, "help@example.com")
    window.keys("Enter")
    window.wait_text("card 4111 1111 1111 1111, help@example.com", TRIED)
    save(window)
    assert_not_stored(watchdesk.data_dir, ["help@example.com"])

    go_to(window, "Executions")
    open_run(window, "Refunds")
    window.click(SENSITIVE)
    window.click(f"{DIALOG} button", "Allow as a false hit")
    window.click(f'{DIALOG} button[type="submit"]', "Allow")
    window.wait_text("no longer masked in new executions", DIALOG)
    close(window)
    subject = f"{EMAIL} help@example.com 4111 1111 1111 1111"
    assert post(window.listen, "/v1/executions?source=test", run("Later", 10, subject=subject)) == 200
    window.wait_text(subject, ROW)
    assert logged(watchdesk, "config_apply") == [("ada", "config_apply", "ok")] * 2
