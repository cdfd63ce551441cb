"""`watchdesk-desktop --connect`, against a real `serve --app`."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.access import EMAIL, RUN, SENSITIVE, add_accounts, logged, passphrase, reveal, submit
from support.certificates import Authority, tls_options
from support.desktop import clipboard, open_file, save_as
from support.inbox import CARD, Agent, press, wait_state
from support.programs import PATIENCE, Watchdesk, binary, environment, free_port, until
from support.screens import DIALOG, EXECUTION, ROW, go_to
from support.session_bus import desktop_session
from support.team import Team

BAR = 'aside[aria-label="Server"]'
CONNECT = "return __TAURI_INTERNALS__.invoke('connect', arguments[0]).catch((failure) => failure.message)"


@pytest.fixture
def desktop(tmp_path):
    with desktop_session(tmp_path) as desktop:
        yield desktop


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture
def server(tmp_path, authority):
    watchdesk = Watchdesk(tmp_path / "team")
    add_accounts(watchdesk, "ines")
    server = Team(watchdesk, tmp_path / "team.log", tls_options(*authority.issue()), authority.context())
    yield server
    server.stop()


@pytest.fixture
def stranger():
    """Another program's server. It answers with `status`, and notes the paths that it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            other.paths.append(self.path)
            self.send_response(other.status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Handler) as other:
        other.paths, other.url = [], f"http://127.0.0.1:{other.server_port}"
        threading.Thread(target=other.serve_forever, args=(0.05,)).start()
        yield other
        other.shutdown()


def sign_in(window, name):
    window.fill('input[name="name"]', name)
    window.fill('input[name="passphrase"]', passphrase(name))
    window.keys("Enter")
    window.wait_text(name, ".rail-who")


def test_the_window_works_on_a_server_and_goes_back(
    server, authority, stranger, desktop, open_window, watchdesk, tmp_path
):
    def start_again(*args):
        command = [binary("watchdesk-desktop"), "--data-dir", watchdesk.data_dir, *args]
        subprocess.run(command, env=environment({"DISPLAY": window.display}), check=True, timeout=PATIENCE)

    def refusal(url):
        return window.js(CONNECT, {"url": url, "chooseCaFile": False})

    watchdesk.add({"id": "own", "status": "completed", "agent": "My own agent"})
    window = open_window("--connect", server.url, env=desktop.env)
    window.wait_text("is not trusted. If it is self-signed or from your own authority, give a CA file (--ca-file)")
    assert "Could not connect" in refusal(f"http://127.0.0.1:{free_port()}")
    assert "use https://" in refusal("http://watchdesk.invalid")
    for stranger.status, message in ((200, "does not answer as Watchdesk"), (307, "redirects are not followed")):
        assert message in refusal(stranger.url)
    assert stranger.paths == ["/api/app_state"] * 2

    start_again("--connect", server.url, "--ca-file", authority.root)
    sign_in(window, "ines")
    (tmp_path / "runs.jsonl").write_text(json.dumps(RUN))
    window.js("__TAURI_INTERNALS__.invoke('import_files')")
    open_file(window, tmp_path / "runs.jsonl")
    window.wait_text("1 execution", ".messages")
    start_again(f"watchdesk://executions/{server.watchdesk.json('show', RUN['id'])['id']}")
    reveal(window, SENSITIVE, "ticket 7")
    window.click(f"{DIALOG} button", "Copy")
    assert clipboard(window, EMAIL) == EMAIL
    window.keys("Escape")
    window.click(f"{EXECUTION} button", "More for this execution")
    window.click('[role="menuitem"]', "Export as JSON")
    assert json.loads(save_as(window, tmp_path / "one.json"))["agent"] == "Refunds"
    window.wait_text("Exported 1 execution", ".messages")

    server.agent().call("c", "issue_refund", {"amount": 5})
    until(lambda: "An approval is waiting" in desktop.titles() and desktop.label() == "1", "the server's request")
    desktop.click_notification("An approval is waiting")
    window.find(CARD, "issue_refund")
    Agent(window, watchdesk).ask("q", "Which region?")
    until(lambda: "On this computer: A question is waiting" in desktop.titles(), "this computer's request")
    window.wait_text("On this computer: 1 request waiting", BAR)
    press(window, "Approve")
    wait_state(window, "decided")

    desktop.choose("Lock")
    window.find(".sign-in-page")
    sign_in(window, "ines")
    window.click(f"{BAR} button", "Back to this computer's data")
    window.wait_gone(BAR)
    go_to(window, "Executions")
    window.find(ROW, "My own agent")
    done = [action for _, action, _ in logged(server.watchdesk, "reveal", "copy", "export", "approve", "lock")]
    assert done == ["reveal", "copy", "export", "approve", "lock", "lock"]

    go_to(window, "Settings")
    window.click("button", "Connect to a server")
    window.until(lambda: window.value(f'{DIALOG} input[name="url"]') == server.url, "the last address")
    submit(window)
    window.find(".sign-in-page")
    remembered = {"server": {"url": server.url, "ca_file": str(authority.root)}, "connected": True}
    assert json.loads((watchdesk.data_dir / "server.json").read_text()) == remembered
    start_again("--local")
    window.wait_gone(BAR)
