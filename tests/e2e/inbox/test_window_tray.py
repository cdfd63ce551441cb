"""The tray, notifications and closing the window, on a real session bus and a real display."""

import json
import subprocess

import pytest

from support.desktop import is_visible, listens, press_close
from support.inbox import Agent
from support.programs import PATIENCE, binary, environment, until
from support.screens import SCREEN, go_to
from support.session_bus import desktop_session

PASSPHRASE = "a long enough passphrase"


@pytest.fixture
def desktop(tmp_path):
    with desktop_session(tmp_path) as desktop:
        yield desktop


def close_to_tray(window):
    window.find("nav")
    window.rpc("set_preferences", preferences={"close_to_tray": True})
    press_close(window)


def test_in_the_tray_it_is_locked_and_goes_on_counting_and_notifying(desktop, open_window, watchdesk):
    watchdesk("user", "add", "ada", "--role", "admin", "--passphrase-stdin", stdin=PASSPHRASE + "\n")
    window = open_window(env=desktop.env)
    agent = Agent(window, watchdesk, "private agent")
    window.find("nav")
    window.rpc("sign_in", name="ada", passphrase=PASSPHRASE)
    close_to_tray(window)
    until(lambda: not is_visible(window), "the window to hide")
    until(lambda: window.rpc("app_state")["access"]["signed_in"] is None, "the lock")

    agent.call("c", "private_tool", {"private": 1}, message="private")
    until(lambda: desktop.titles() == ["An approval is waiting"] and desktop.label() == "1", "one request")
    agent.ask("q", "private", expires_in_s=62)
    until(lambda: "A question expires within a minute" in desktop.titles(), "the reminder")
    until(lambda: desktop.label() == "2", "two requests")
    assert "private" not in json.dumps(desktop.notifications)

    desktop.click_notification("An approval is waiting")
    until(lambda: is_visible(window), "the window to come back")
    approval = next(row["id"] for row in watchdesk.json("inbox") if row["kind"] == "approval")
    window.find(f'{SCREEN} #request-{approval}[aria-selected="true"]')
    go_to(window, "Audit")
    desktop.choose("Inbox: 2 waiting")
    window.find(f'{SCREEN}[aria-label="Inbox"]')

    window.rpc("sign_in", name="ada", passphrase=PASSPHRASE)
    desktop.choose("Lock")
    until(lambda: window.rpc("app_state")["access"]["signed_in"] is None, "the lock")
    desktop.choose("Quit")
    until(lambda: not desktop.is_running(), "the program to end")


def test_the_window_comes_back_by_the_menu_by_a_second_start_and_when_the_tray_goes(desktop, open_window, watchdesk):
    window = open_window(env=desktop.env)

    def start_again():
        command = [binary("watchdesk-desktop"), "--data-dir", watchdesk.data_dir, "--listen", "127.0.0.1:0"]
        subprocess.run(command, env=environment({"DISPLAY": window.display}), check=True, timeout=PATIENCE)

    for way_back in (
        lambda: desktop.choose("Open Watchdesk"),
        start_again,
        lambda: setattr(desktop, "has_host", False),
    ):
        close_to_tray(window)
        until(lambda: not is_visible(window), "the window to hide")
        way_back()
        until(lambda: is_visible(window), "the window to come back")


def test_closing_ends_the_program_unless_the_tray_was_asked_for(desktop, open_window):
    window = open_window(env=desktop.env)
    until(lambda: desktop.icon and listens(window), "the tray icon")
    press_close(window)
    until(lambda: not listens(window), "the program to end")


@pytest.mark.parametrize("missing", ["bus", "host", "library"])
def test_without_a_tray_it_works_and_closing_ends_it(missing, desktop, open_window, watchdesk, tmp_path):
    desktop.has_host = missing != "host"
    env = {} if missing == "bus" else desktop.env
    if missing == "library":
        for name in ("libayatana-appindicator3", "libappindicator3"):
            (tmp_path / f"{name}.so.1").touch()
            (tmp_path / f"{name}.so").touch()
        env |= {"LD_LIBRARY_PATH": tmp_path}
    window = open_window(env=env)
    Agent(window, watchdesk).ask("q", "Which account?")
    if missing != "bus":
        until(desktop.titles, "a notification")

    close_to_tray(window)
    until(lambda: not listens(window), "the program to end")
    assert "panicked" not in (tmp_path / "window.log").read_text()
