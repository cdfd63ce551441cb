"""Secrets go to a real GNOME Keyring, on a session bus of the test's own."""

import stat
import subprocess

import pytest

from leaks import assert_not_stored, places_holding
from programs import SAMPLE, Watchdesk, environment, free_port, stop, until

TOKEN = "test-token-for-the-keychain"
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


def kept_in(keychain):
    search = ["secret-tool", "search", "--all", "service", "watchdesk"]
    return subprocess.run(search, env=environment(keychain), capture_output=True, text=True).stdout


def add_source(watchdesk):
    url = f"http://127.0.0.1:{free_port()}"
    return watchdesk("source", "add", "langgraph", "prod", "--url", url, "--token-stdin", stdin=f"{TOKEN}\n")


def test_tokens_live_in_the_keychain_until_their_source_is_removed(tmp_path, keychain):
    watchdesk = Watchdesk(tmp_path / "data", keychain)
    add_source(watchdesk)
    listener_token = watchdesk("token").stdout.strip()

    assert watchdesk("token").stdout.strip() == listener_token
    assert TOKEN in kept_in(keychain)
    assert_not_stored(watchdesk.data_dir, [TOKEN, listener_token])

    watchdesk("source", "remove", "prod")
    assert TOKEN not in kept_in(keychain)


def test_fingerprints_do_not_change_when_the_keychain_is_away(tmp_path, keychain):
    watchdesk = Watchdesk(tmp_path / "data", keychain)
    watchdesk("import", SAMPLE)
    before = watchdesk.json("show", "run-5512")
    away = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/no-bus"}

    assert watchdesk.json("show", "run-5512", env=away) == before
    assert "keychain" in watchdesk("import", SAMPLE, env=away, status=1).stderr

    watchdesk("import", SAMPLE)
    assert watchdesk.json("show", "run-5512") == before


def test_without_a_keychain_a_token_goes_to_an_owner_only_file(watchdesk):
    assert "file" in add_source(watchdesk).stderr

    [(_, name)] = places_holding(watchdesk.data_dir, [TOKEN])
    [file] = watchdesk.data_dir.rglob(name)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
