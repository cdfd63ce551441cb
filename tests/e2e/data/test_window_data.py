"""Retention in Settings, and the notice that nothing can be stored."""

from support.access import choose
from support.disk_faults import locked
from support.mapped_http import ago
from support.screens import DIALOG, SCREEN, go_to, post, wait_agents

ALARM = '.alarm-bar[role="alert"]'


def test_a_limit_is_confirmed_and_then_applied_at_once(watchdesk, open_window):
    watchdesk.add(
        *({"id": f"{n}", "agent": f"{n} days", "status": "failed", "started_at": ago(days=n)} for n in (1, 40))
    )
    window = open_window()
    wait_agents(window, "1 days", "40 days")
    go_to(window, "Settings")
    window.click(f'{SCREEN} [role="tab"]', "Data")
    window.click(f"{SCREEN} button", "Back up")
    window.wait_text("This passphrase locks them", DIALOG)
    window.click(f"{DIALOG} button", "Cancel")
    window.wait_gone(DIALOG)
    choose(window, "Keep executions", "30 days")
    window.wait_text("more than 30 days are removed", DIALOG)
    assert "max_age_days = 0" in watchdesk("config", "show").stdout
    window.click(f"{DIALOG} button", "Set the limit")
    window.wait_gone(DIALOG)
    window.wait_text("30 days", '[data-choice="Keep executions"] button')
    go_to(window, "Executions")
    wait_agents(window, "1 days")


def test_a_locked_database_shows_on_every_screen_until_it_is_free(watchdesk, open_window):
    window = open_window()
    window.find("nav button")
    with locked(watchdesk):
        assert post(window.listen, "/v1/executions", {"id": "a", "status": "failed"}) == 503
        for screen in ("Inbox", "Sources"):
            go_to(window, screen)
            window.wait_text("the database is locked", ALARM)
    window.wait_gone(ALARM)
