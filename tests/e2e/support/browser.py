"""Drives headless Chromium, with the methods that drive the window."""

import base64
import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from support.access import passphrase
from support.programs import environment, free_port, stop, until
from support.webdriver import KEYS, DriverError, Page

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    # Whatever else Chromium would call on its own, it finds no host for.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--disable-dev-shm-usage",
    # A turning spinner takes a tenth of a core.
    "--force-prefers-reduced-motion",
]
DESKTOP, PHONE = (1440, 900), (390, 844)
SIGN_IN = 'main[aria-label="Sign in"]'


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is missing: run `make setup`"
    return path


class Browser(Page):
    """One person's Chromium, with its profile, its log and its `downloads` in `folder`."""

    def __init__(self, folder):
        self.downloads = folder / "downloads"
        self.downloads.mkdir(parents=True)
        with ExitStack() as running:
            output, port = running.enter_context((folder / "browser.log").open("ab")), free_port()
            home = {f"XDG_{kind}_HOME": folder / kind.lower() for kind in ("CACHE", "CONFIG", "DATA")}
            driver = subprocess.Popen(
                [program("chromedriver"), f"--port={port}"],
                env=environment(home | {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            running.callback(stop, driver)
            self.url = f"http://127.0.0.1:{port}"
            until(lambda: self.call("GET", "/status"), "chromedriver", ignoring=OSError)

            # Chromium's sandbox refuses to run as root.
            flags = [*FLAGS, f"--user-data-dir={folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
            preferences = {
                "download.default_directory": str(self.downloads),
                "credentials_enable_service": False,
                # The first tab would otherwise load a search engine's page.
                "session.restore_on_startup": 4,
                "session.startup_urls": ["about:blank"],
            }
            wanted = {
                "goog:chromeOptions": {"binary": program("chromium"), "args": flags, "prefs": preferences},
                "goog:loggingPrefs": {"browser": "WARNING"},
            }
            self.url += (
                "/session/" + self.call("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            )
            running.callback(self._end_session)
            self._running = running.pop_all()

    def devtools(self, command, **parameters):
        return self.call("POST", "/goog/cdp/execute", {"cmd": command, "params": parameters})

    def visit(self, address):
        self.call("POST", "/url", {"url": address})

    @property
    def address(self):
        return self.call("GET", "/url")

    @property
    def title(self):
        return self.call("GET", "/title")

    def press_toolbar(self, button):
        """The browser's own "back", "forward" or "refresh"."""
        self.call("POST", f"/{button}", {})

    @property
    def tabs(self):
        return self.call("GET", "/window/handles")

    def switch_to(self, tab):
        self.call("POST", "/window", {"handle": tab})

    def new_tab(self, address="about:blank"):
        self.switch_to(tab := self.call("POST", "/window/new", {"type": "tab"})["handle"])
        self.resize(*DESKTOP)
        self.visit(address)
        return tab

    def resize(self, width, height):
        """At a phone's width it is a phone, with a touch screen."""
        is_phone = width <= PHONE[0]
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}
        self.devtools("Emulation.setDeviceMetricsOverride", **size)
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=is_phone)

    def sign_in(self, name, words=None):
        """On the sign-in page."""
        self.fill(f'{SIGN_IN} input[name="name"]', name)
        self.fill(f'{SIGN_IN} input[name="passphrase"]', words or passphrase(name))
        self.keys("Enter")
        self.find("nav a")

    def rpc(self, command, **arguments):
        script = """return fetch(`/api/${arguments[0]}`,
            { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(arguments[1]) })
          .then(async (answer) => (answer.ok ? answer.json() : Promise.reject(new Error(await answer.text()))))"""
        return self.js(script, command, arguments)

    def complaints(self):
        """The console's warnings and errors since the last call, with what the content security policy refused."""
        return [entry["message"] for entry in self.call("POST", "/se/log", {"type": "browser"})]

    def choose_files(self, open_picker, *paths):
        """Answers the file picker that `open_picker` opens."""
        self.devtools("Page.setInterceptFileChooserDialog", enabled=True)
        open_picker()
        picker = self.until(lambda: self.js("return document.querySelector('body > input[type=file]')"), "the picker")
        self.call("POST", f"/element/{next(iter(picker.values()))}/value", {"text": "\n".join(map(str, paths))})

    def click_holding(self, key, selector, text=None):
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._act("key", [{"type": "keyDown", "value": KEYS[key]}])
        self._act("pointer", [self._move(self.find(selector, text), 0.5), *press])
        self._act("key", [{"type": "keyUp", "value": KEYS[key]}])

    def downloaded(self, pattern):
        return until(lambda: list(self.downloads.glob(pattern)), f"the download of {pattern}")[0]

    def screenshot(self, path):
        self.settle()
        Path(path).write_bytes(base64.b64decode(self.call("GET", "/screenshot")))

    def start_afresh(self):
        """One blank tab, without history, cookies or downloads."""
        old, tab = self.tabs, self.new_tab()
        for each in old:
            self.switch_to(each)
            self.call("DELETE", "/window")
        self.switch_to(tab)
        self.devtools("Network.clearBrowserCookies")
        self.complaints()
        for file in self.downloads.iterdir():
            file.unlink()


@pytest.fixture(scope="module")
def browsers():
    """Those that no test is using. A file's tests share them, since starting one takes seconds."""
    idle = []
    yield idle
    for browser in idle:
        browser.close()


@pytest.fixture
def open_browser(browsers, tmp_path, tmp_path_factory, request):
    """Opens an address in a browser of its own, and signs in if given a name: `open_browser(team.url, "otto")`."""
    failed_before, opened = request.session.testsfailed, []

    def start(address, name=None, size=DESKTOP):
        opened.append(browser := browsers.pop() if browsers else Browser(tmp_path_factory.mktemp("browser")))
        browser.resize(*size)
        browser.visit(address)
        if name:
            browser.sign_in(name)
        return browser

    yield start
    browsers.extend(opened)
    for number, browser in enumerate(opened):
        if request.session.testsfailed > failed_before:
            with suppress(OSError, DriverError):
                browser.screenshot(tmp_path / f"browser-{number}.png")
        browser.start_afresh()
