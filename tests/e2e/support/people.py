"""Accounts for tests of the command line. Each passphrase derives from a name."""

EMAIL = "mira.holt@example.com"
KEY = "sk-test-FAKE0000aaaa1111bbbb"


def passphrase(name):
    return f"{name} opens the desk"


def act(watchdesk, *args, give=(), then="", status=0):
    """Runs a command with the passphrases of `give` on stdin, followed by `then`."""
    lines = "".join(f"{passphrase(name)}\n" for name in give)
    return watchdesk(*args, "--passphrase-stdin", stdin=lines + then, status=status)


def set_up(watchdesk, **others):
    """Adds the admin `ada`, and others as `name=role`. Returns the recovery code."""
    code = act(watchdesk, "user", "add", "ada", "--role", "admin", give=["ada"]).stdout.strip()
    for name, role in others.items():
        act(watchdesk, "user", "add", name, "--role", role, "--by", "ada", give=["ada", name])
    return code


def value_id(watchdesk, execution, path):
    return next(place["id"] for place in watchdesk.json("show", execution)["protected"] if place["path"] == path)


def reveal(watchdesk, name, execution, path, reason="ticket 7", status=0):
    value = value_id(watchdesk, execution, path)
    return act(watchdesk, "reveal", value, "--user", name, f"--reason={reason}", give=[name], status=status)
