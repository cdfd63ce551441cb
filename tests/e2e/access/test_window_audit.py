"""The Audit screen."""

import sqlite3
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

from support.access import ENTRY, RUN, SENSITIVE, add_accounts, choose, close, reveal, sign_in
from support.screens import DIALOG, EXECUTION, SCREEN, attributes, go_to, open_run


def wait_actions(window, *actions):
    window.until(lambda: window.texts(f"{ENTRY} td:nth-child(4)") == list(actions), f"the log to be {actions}")


def pick_day(window, day):
    window.click(f'{SCREEN} [data-filter="date"]')
    for end in ("first", "last"):
        window.fill(f"{DIALOG} .field:{end}-child input", day)
    window.click(f"{DIALOG} button", "Apply")
    window.wait_gone(DIALOG)


def test_the_log_is_filtered_and_leads_to_the_execution(open_window, watchdesk):
    add_accounts(watchdesk, "ines")
    watchdesk.add(RUN)
    window = open_window()
    sign_in(window, "ines")
    open_run(window, "Refunds")
    reveal(window, SENSITIVE, "<b>ticket</b> 41")
    window.find(".revealed")
    close(window)
    window.click("nav a", "Audit")
    window.wait_text("<b>ticket</b> 41", ENTRY)

    choose(window, "Person", "ines")
    wait_actions(window, "Reveal", "Sign in")
    choose(window, "Action", "Sign in")
    wait_actions(window, "Sign in")
    pick_day(window, "2020-01-01")
    window.wait_text("No entry matches", SCREEN)
    window.click(f"{SCREEN} button", "Clear the filters")
    window.fill('input[aria-label="Filter by execution"]', "refund-1")
    window.keys("Enter")
    wait_actions(window, "Reveal")
    window.click(f"{ENTRY} a", "Refunds")
    window.wait_text("ticket", f"{EXECUTION} .reveals")
    window.click("nav button", "Back")
    wait_actions(window, "Reveal")


def test_a_long_log_is_paged_and_holds_still_while_it_is_read(open_window, watchdesk):
    window = open_window()
    go_to(window, "Audit")
    window.wait_text("Nothing is on record yet", SCREEN)
    refuse = """const unknown = {name: "x", passphrase: "y"};
        const attempt = () => rpc("sign_in", unknown).catch(() => {});
        return Array.from({length: arguments[0]}).reduce((done) => done.then(attempt), Promise.resolve())"""
    window.js_with_rpc(refuse, 250)

    def numbers():
        return window.texts(f"{ENTRY} td:first-child")

    window.until(lambda: numbers()[:1] == ["250"], "the newest entry")
    window.click(ENTRY)
    window.until(lambda: window.keys("End") or numbers()[-1] == "1", "the oldest entry")
    assert len(numbers()) < 60
    window.js_with_rpc(refuse, 1)
    window.click(f"{SCREEN} button", "New entries")
    window.until(lambda: numbers()[0] == "251", "the new entry")


def test_times_are_in_the_display_zone_which_is_named(open_window, watchdesk):
    add_accounts(watchdesk)
    window = open_window(env={"TZ": "Pacific/Auckland"})

    def assert_shown_in(zone):
        go_to(window, "Audit")
        window.wait_text(f"Times in {zone}", SCREEN)
        window.find(ENTRY)
        at = datetime.fromisoformat(attributes(window, f"{ENTRY} time", "datetime")[-1]).astimezone(ZoneInfo(zone))
        assert window.texts(f"{ENTRY} time")[-1].endswith(f"{at.day}, {at:%H:%M:%S}")
        assert attributes(window, f"{ENTRY} time", "title")[-1] == f"{at:%Y-%m-%d %H:%M:%S} {zone}"
        pick_day(window, f"{at:%Y-%m-%d}")
        window.wait_text("Set up", ENTRY)
        window.click("nav button", "Back")

    assert_shown_in("Pacific/Auckland")
    go_to(window, "Settings")
    window.fill(".zone-picker input", "UTC")
    window.click('.popover [role="option"]', "UTC")
    assert_shown_in("UTC")


def test_verify_tells_a_whole_chain_from_an_edited_one(open_window, watchdesk):
    add_accounts(watchdesk, "otto")
    window = open_window()
    go_to(window, "Audit")
    window.click(f"{SCREEN} button", "Verify chain")
    window.wait_text(f"The chain is whole: {len(watchdesk.json('audit'))} entries", SCREEN)

    with closing(sqlite3.connect(watchdesk.data_dir / "watchdesk.db")) as database, database:
        triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'audit'"
        for (name,) in database.execute(triggers).fetchall():
            database.execute(f'DROP TRIGGER "{name}"')
        database.execute("UPDATE audit SET actor = 'otto' WHERE seq = 1")
    window.click(f"{SCREEN} button", "Verify chain")
    window.wait_text("The chain is broken", f'{SCREEN} [role="alert"]')
