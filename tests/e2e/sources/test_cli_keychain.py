"""Secrets go to the system's keychain."""

import stat
import subprocess

from support.leaks import assert_not_stored, places_holding
from support.programs import SAMPLE, Watchdesk, environment, free_port

TOKEN = "test-token-for-the-keychain"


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
