"""Setting up the first admin, recovering, and managing accounts in the window."""

from support.access import (
    ALERT,
    EMAIL,
    REVEALED,
    RUN,
    SENSITIVE,
    add_accounts,
    choose,
    close,
    lock,
    logged,
    passphrase,
    sign_in,
    submit,
)
from support.screens import DIALOG, ROW, SCREEN, go_to, open_run

CODE = ".recovery-code"


def note_the_code(window):
    window.find(CODE)
    code = window.text(CODE)
    window.click(f"{DIALOG} button", "I have written it down")
    window.wait_gone(CODE)
    return code


def test_the_first_reveal_sets_up_an_admin_whose_code_recovers(open_window, watchdesk):
    watchdesk.add(RUN)
    window = open_window()
    open_run(window, "Refunds")
    window.click(SENSITIVE)
    window.wait_text("Set up the first admin", DIALOG)
    submit(window, name="ada", passphrase=passphrase("ada"), again="something else")
    window.wait_text("The two passphrases differ", DIALOG)
    submit(window, again=passphrase("ada"))
    code = note_the_code(window)
    submit(window, reason="ticket 41")
    window.wait_text(EMAIL, REVEALED)
    close(window)
    assert window.all(".recovery-reminder .notice") == []

    lock(window)
    window.click("nav button", "Sign in")
    submit(window, name="ada", passphrase="not her words")
    window.wait_text("is wrong", ALERT)
    assert window.value(f'{DIALOG} input[name="passphrase"]') == ""
    window.click(f"{DIALOG} button", "Forgot your passphrase?")
    submit(window, code=code, name="ada", passphrase="her new words", again="her new words")
    window.find(CODE)
    unnoted = window.text(CODE)
    close(window)

    window.click(".recovery-reminder button", "New code")
    window.click(f"{DIALOG} button", "Make a new code")
    assert len({code, unnoted, note_the_code(window)}) == 3
    window.wait_gone(".recovery-reminder .notice")
    lock(window)
    sign_in(window, "ada", "her new words")
    assert logged(watchdesk, "set_up", "recover") == [("ada", "set_up", "ok"), ("ada", "recover", "ok")]


def test_an_admin_manages_accounts(open_window, watchdesk):
    add_accounts(watchdesk)
    window = open_window()
    go_to(window, "Settings")
    window.click('[role="tab"]', "Accounts")
    window.wait_text("Only an admin can change accounts", SCREEN)
    assert window.all(".account button") == []
    sign_in(window, "ada")

    window.click(f"{SCREEN} button", "Add an account")
    submit(window, name="otto", passphrase=passphrase("otto"), again=passphrase("otto"))
    window.click('[data-account="otto"] button', "Change role")
    choose(window, "Role", "investigator")
    window.click(f"{DIALOG} button", "Change role")
    window.wait_text("investigator", '[data-account="otto"] .badge')
    window.click('[data-account="otto"] button', "Reset passphrase")
    submit(window, passphrase="given by ada", again="given by ada")
    window.wait_gone(DIALOG)
    choose(window, "Lock when idle", "30 minutes")
    window.wait_text("30 minutes", '[data-choice="Lock when idle"] button')
    assert "lock_after_seconds = 1800" in watchdesk("config", "show").stdout
    window.click(".account button", "Remove ada")
    window.click(f"{DIALOG} button", "Remove")
    window.wait_text("is the last admin", ALERT)
    close(window)

    lock(window)
    sign_in(window, "otto", "given by ada")
    assert window.texts(".account button") == ["Change passphrase…"]
    window.click(".account button")
    submit(window, present="given by ada", passphrase=passphrase("otto"), again=passphrase("otto"))
    window.wait_gone(DIALOG)
    lock(window)
    sign_in(window, "otto")

    lock(window)
    sign_in(window, "ada")
    window.click(".account button", "Remove otto")
    window.click(f"{DIALOG} button", "Remove")
    window.wait_gone('[data-account="otto"]')


def test_the_demo_shows_a_passphrase_that_works(open_window):
    window = open_window("--demo")
    window.find(ROW)
    sign_in(window, "investigator", window.text('aside[aria-label="Demo"] code'))
    lock(window)
    window.click("nav button", "Sign in")
    window.click(".demo-accounts button", "admin")
    window.click(f"{DIALOG} button", "Sign in")
    window.wait_text("admin", ".rail-who")
