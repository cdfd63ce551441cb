"""A real GNOME Keyring, on a session bus of the test's own."""

import subprocess

import pytest

from support.programs import environment, stop, until

SESSION = """
printf passphrase | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
echo "$DBUS_SESSION_BUS_ADDRESS"
wait
"""


@pytest.fixture
def keychain(tmp_path):
    """The environment in which a program finds the keyring."""
    home = tmp_path / "home"
    home.mkdir(mode=0o700)
    env = {"HOME": home, "XDG_DATA_HOME": home, "XDG_RUNTIME_DIR": home, "GNOME_KEYRING_CONTROL": None}
    command = ["dbus-run-session", "--", "sh", "-c", SESSION]
    with subprocess.Popen(command, env=environment(env), stdout=subprocess.PIPE, start_new_session=True) as session:
        try:
            env["DBUS_SESSION_BUS_ADDRESS"] = session.stdout.readline().decode().strip()
            until(lambda: "org.freedesktop.secrets" in names_on_bus(env), "the keyring")
            yield env | {"WATCHDESK_KEYCHAIN": None}
        finally:
            stop(session)


def names_on_bus(env):
    ask = "dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames"
    return subprocess.check_output(ask.split(), env=environment(env), text=True)
