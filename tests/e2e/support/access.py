"""Accounts and masked values in the window, in a user's terms."""

from support.screens import DIALOG, EXECUTION

EMAIL = "mira.holt@example.org"
PASSWORD = "violet-gravel-8841"
RUN = {
    "id": "refund-1",
    "status": "completed",
    "agent": "Refunds",
    "subject": f"A refund for the order of {EMAIL}",
    "input": {"customer": EMAIL, "password": PASSWORD},
}
ACCOUNTS = {"ada": "admin", "ines": "investigator", "otto": "operator"}

SENSITIVE = f'{EXECUTION} [aria-label="Input"] .mask[data-class="sensitive"]'
SECRET = f'{EXECUTION} [aria-label="Input"] .mask[data-class="secret"]'
REVEALED = ".revealed"
ALERT = f'{DIALOG} [role="alert"]'
ENTRY = 'table[aria-label="Audit log"] tr[data-index]'


def passphrase(name):
    return f"the words of {name}"


def add_accounts(watchdesk, *names):
    """The admin ada, and these others."""
    watchdesk("user", "add", "ada", "--role", "admin", "--passphrase-stdin", stdin=passphrase("ada") + "\n")
    for name in names:
        typed = f"{passphrase('ada')}\n{passphrase(name)}\n"
        watchdesk("user", "add", name, "--role", ACCOUNTS[name], "--by", "ada", "--passphrase-stdin", stdin=typed)


def submit(window, **fields):
    """Fills the dialog's fields by name, and presses Enter."""
    for name, text in fields.items():
        window.fill(f'{DIALOG} input[name="{name}"]', text)
    window.keys("Enter")


def sign_in(window, name, words=None):
    window.click("nav button", "Sign in")
    submit(window, name=name, passphrase=words or passphrase(name))
    window.wait_gone(DIALOG)
    window.wait_text(name, ".rail-who")


def lock(window):
    window.click("nav button", "Lock")
    window.wait_gone(".rail-who")


def close(window):
    window.click(f"{DIALOG} button", "Close")
    window.wait_gone(DIALOG)


def reveal(window, chip, reason):
    window.click(chip)
    submit(window, reason=reason)


def choose(window, label, option):
    window.click(f'[data-choice="{label}"] button')
    window.click('.popover [role="option"]', option)
    window.wait_gone(".popover")


def scroll_to(window, selector, text=None):
    """The driver does not scroll a pane by itself."""
    window.js("arguments[0].scrollIntoView({block: 'center'})", window.find(selector, text))


def logged(watchdesk, *actions):
    """(actor, action, outcome) of these actions' entries, oldest first."""
    entries = sorted(watchdesk.json("audit"), key=lambda entry: entry["seq"])
    return [(entry["actor"], entry["action"], entry["outcome"]) for entry in entries if entry["action"] in actions]
