"""Saved views, the palette, completion, columns, the remembered layout, export, links and starting at login."""

import csv
import json
import shutil
import subprocess

from support.access import EMAIL, RUN, submit
from support.desktop import clipboard, is_visible, listens, press_close, save_as
from support.inbox import ARMED, CARD, Agent, open_request
from support.input_modes import run_command
from support.programs import PATIENCE, SAMPLE, Watchdesk, binary, environment, until
from support.screens import DIALOG, EXECUTION, QUERY, ROW, SCREEN, go_to, open_run, post, wait_agents
from support.session_bus import desktop_session

RUNS = [
    RUN | {"started_at": "2026-03-10T09:00:00Z", "model": "atlas", "input_tokens": 5},
    {"id": "f", "status": "failed", "agent": "=Fraud check", "started_at": "2026-03-10T10:00:00Z", "input_tokens": 1},
]
MENU_ITEM = '[role^="menuitem"]'


def test_a_saved_view_notifies_and_the_notification_opens_it(open_window, watchdesk, tmp_path):
    watchdesk.add(*RUNS)
    with desktop_session(tmp_path) as desktop:
        window = open_window(env=desktop.env)
        window.fill(QUERY, "status:failed")
        window.keys("Enter", "s")
        window.click(f"{DIALOG} .switch")
        submit(window, name="Failures")
        window.wait_gone(DIALOG)
        window.fill(QUERY, "")
        wait_agents(window, "=Fraud check", "Refunds")
        go_to(window, "Settings")

        numbers = iter(range(10_000))

        def told():
            # The first look at a new view only takes stock.
            # Too old to be a new problem.
            run = {"id": f"n{next(numbers)}", "status": "failed", "started_at": "2026-03-11T10:00:00Z"}
            post(window.listen, "/v1/executions", run | {"agent": "private"})
            return desktop.titles()

        assert until(told, "a notification") == ["Failures"]
        assert "private" not in json.dumps(desktop.notifications)
        desktop.click_notification("Failures")
        window.find(f"{SCREEN} {ROW}", "private")
        assert window.value(QUERY) == "status:failed"

        window.click(f"{SCREEN} button", "Saved views")
        window.click(MENU_ITEM, "Edit this view")
        window.click(f"{DIALOG} button", "Remove the view")
        window.wait_gone(DIALOG)
        window.click(f"{SCREEN} button", "Saved views")
        window.until(lambda: [text.split("…")[0] for text in window.texts(MENU_ITEM)] == ["Save this view"])


def test_a_query_is_completed_and_the_palette_searches_but_never_decides(open_window, watchdesk):
    watchdesk.add(*RUNS)
    window = open_window()
    window.fill(QUERY, "ag")
    window.find(".completions", "agent:")
    window.keys("Tab")
    window.find(".completions", "Refunds")
    window.keys("ArrowDown", "Enter")
    wait_agents(window, "=Fraud check")
    assert window.value(QUERY) == 'agent:"=Fraud check" '

    agent = Agent(window, watchdesk)
    agent.call("c", "issue_refund", {})
    open_request(window, "issue_refund")
    window.keys("Control+k")
    window.find(".palette", "History or waiting requests")
    assert "approve" not in window.text(".palette").lower()
    window.keys("Control+Enter", "Escape")
    window.wait_gone(".palette")
    run_command(window, "status:completed")
    wait_agents(window, "Refunds")
    assert agent.is_open("c")


def test_the_size_the_panes_and_the_columns_outlast_a_restart(open_window, watchdesk):
    watchdesk.add(*RUNS)
    window = open_window()
    window.resize(1200, 760)
    window.click(f"{SCREEN} button", "Export and columns")
    for column in ("Model", "Cost"):
        window.click(MENU_ITEM, column)
    window.find(ROW, "atlas")
    window.keys("Escape")
    open_run(window, "Refunds")
    window.js("arguments[0].focus()", window.find(f"{SCREEN} .divider"))
    window.keys("ArrowRight", "ArrowRight")
    window.until(
        lambda: window.rpc("app_state")["preferences"]["panes"].get("executions") == 37, "the divider to be saved"
    )
    press_close(window)
    until(lambda: not listens(window), "the program to end")

    window = open_window()
    window.until(lambda: window.js("return [innerWidth, innerHeight]") == [1200, 760], "the former size")
    window.find(ROW, "atlas")
    assert window.all(".list-columns button", "Cost") == []
    open_run(window, "Refunds")
    window.find(f'{SCREEN} .divider[aria-valuenow="37"]')


def test_the_list_and_one_execution_are_exported_masked(open_window, watchdesk, tmp_path):
    watchdesk.add(*RUNS, {"id": "left-out", "status": "running"})
    window = open_window()
    window.fill(QUERY, "-status:running")
    window.click(".list-columns button", "Tokens")
    wait_agents(window, "Refunds", "=Fraud check")
    run_command(window, "export csv")
    rows = list(csv.DictReader(save_as(window, tmp_path / "list.csv").splitlines()))
    assert [row["agent"] for row in rows] == ["Refunds", "'=Fraud check"]
    window.find(".messages", "Exported 2 executions")

    open_run(window, "Refunds")
    window.click(f"{EXECUTION} button", "More for this execution")
    window.click(MENU_ITEM, "Export as JSON")
    assert EMAIL not in save_as(window, tmp_path / "one.json") + json.dumps(rows)
    elsewhere = Watchdesk(tmp_path / "elsewhere")
    elsewhere("import", tmp_path / "one.json")
    assert elsewhere.json("show", RUN["id"])["id"] == watchdesk.json("show", RUN["id"])["id"]


def test_links_open_in_a_colleagues_window_and_decide_nothing(open_window, watchdesk, tmp_path):
    watchdesk("import", SAMPLE)
    window = open_window()
    open_run(window, "Fraud check")
    window.keys("y")
    run_link = clipboard(window, "watchdesk://executions/")
    go_to(window, "Inbox")
    window.click(f"{CARD} button", "Copy the link")
    request_link = clipboard(window, "watchdesk://inbox/")
    window.close()

    # The colleague has the same runs under other keys.
    shutil.rmtree(watchdesk.data_dir)
    watchdesk("import", SAMPLE)
    window = open_window(link=run_link)
    window.find(f"{SCREEN} {EXECUTION} header", "Fraud check")
    command = [binary("watchdesk-desktop"), "--data-dir", watchdesk.data_dir, "--listen", "127.0.0.1:0", "--"]
    env = environment({"DISPLAY": window.display})
    subprocess.run([*command, f"{request_link}&decision=approve"], env=env, check=True, timeout=PATIENCE)
    window.find(f"{SCREEN} {ARMED}")
    assert is_visible(window)
    assert [row["state"] for row in watchdesk.json("inbox", "--all")] == ["open"]

    run_command(window, "watchdesk://executions/0123456789abcdef")
    window.find(".messages", "not in this Watchdesk")
    refused = subprocess.run([*command, f"{run_link}/approve"], env=env, capture_output=True, timeout=PATIENCE)
    assert (refused.returncode, b"not a link" in refused.stderr) == (2, True)


def test_starting_at_login_writes_an_entry_that_opens_this_data(open_window, watchdesk, tmp_path):
    watchdesk.data_dir = tmp_path / 'my "$data" 100% \\ `x`'
    window = open_window(env={"HOME": tmp_path})
    entry = tmp_path / ".config" / "autostart" / "Watchdesk.desktop"
    go_to(window, "Settings")
    window.click(f"{SCREEN} .switch", "Start at login")
    window.find(f"{SCREEN} .switch[data-selected]", "Start at login")

    # GLib reads the entry as a desktop does, with a program in place that notes its arguments.
    noted, noting = tmp_path / "arguments", tmp_path / "noting.desktop"
    program = tmp_path / "note"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {noted}.part && mv {noted}.part {noted}\n')
    program.chmod(0o700)
    noting.write_text(entry.read_text().replace(str(binary("watchdesk-desktop")), str(program)))
    subprocess.run(["gio", "launch", noting], env=environment(), check=True, timeout=PATIENCE)
    until(noted.exists, "the entry to run")
    assert noted.read_text().splitlines() == ["--data-dir", str(watchdesk.data_dir), "--listen", window.listen]

    window.click(f"{SCREEN} .switch", "Start at login")
    until(lambda: not entry.exists(), "the entry to go")


def test_a_run_leads_to_its_page_on_the_platform(open_window, watchdesk, langgraph):
    thread = langgraph.run("support")
    page = "run_url=http://127.0.0.1:9/threads/{id}"
    watchdesk("source", "add", "langgraph", "dev", "--url", langgraph.url, "--set", page)
    [run] = watchdesk("track", "dev", thread).stdout.split()
    window = open_window(link=f"watchdesk://executions/{run}")
    window.click(f"{EXECUTION} button", "More for this execution")
    window.click(MENU_ITEM, "Open on its platform")
    window.find(DIALOG, f"http://127.0.0.1:9/threads/{thread}")
