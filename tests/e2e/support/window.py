"""Drives the real window on a virtual display, through WebKit's own WebDriver."""

import os
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from PIL import ImageGrab

from support.programs import binary, environment, free_port, stop, until
from support.webdriver import Page

EXECUTIONS = "watchdesk://executions"

# Lets a script call a command the way the page does.
RPC = "const rpc = (command, args = {}) => __TAURI_INTERNALS__.invoke('rpc', { command, args });"


class Window(Page):
    """`watchdesk-desktop` with `args`."""

    def __init__(self, args, log, env=None, program=None):
        with ExitStack() as running:
            output = running.enter_context(Path(log).open("ab"))

            def start(*command, **options):
                process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
                running.callback(stop, process)

            # Xvfb picks a free display, and writes its number once it is ready.
            read, write = os.pipe()
            screen = ("-screen", "0", "1920x1200x24", "-nolisten", "tcp")
            start("Xvfb", "-displayfd", str(write), *screen, pass_fds=[write])
            os.close(write)
            with os.fdopen(read) as pipe:
                self.display = ":" + pipe.readline().strip()
            assert self.display != ":", f"Xvfb did not start: see {log}"

            port = free_port()
            automated = {"DISPLAY": self.display, "TAURI_WEBVIEW_AUTOMATION": "true", "NO_AT_BRIDGE": "1"}
            # Without an address, the user's own desktop would be found, and get the notifications.
            automated["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
            # Xvfb has no GPU, and emulating one doubles the page's work.
            automated["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"
            # A test's page lives too briefly to repay the optimising compiler.
            automated["JSC_useDFGJIT"] = "0"
            start("WebKitWebDriver", f"--port={port}", env=environment(automated | (env or {})))
            self.url = f"http://127.0.0.1:{port}"
            until(lambda: self.call("GET", "/status"), "WebKitWebDriver", ignoring=OSError)

            browser = {"binary": str(program or binary("watchdesk-desktop")), "args": [str(arg) for arg in args]}
            wanted = {"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": browser}}}
            self.launched_at = time.time()
            self.url += "/session/" + self.call("POST", "/session", wanted)["sessionId"]
            running.callback(self._end_session)
            self._running = running.pop_all()

    @classmethod
    def on(cls, watchdesk, folder, *args, listen=None, link=EXECUTIONS, env=None, program=None):
        """On the command line's data directory. Its listener's address is `listen`, and its log is in `folder`."""
        listen = listen or f"127.0.0.1:{free_port()}"
        # WebKit keeps its own storage and caches in these.
        home = {f"XDG_{kind}_HOME": folder / "home" / kind.lower() for kind in ("CACHE", "CONFIG", "DATA")}
        # Without a GPU, one turning spinner takes a tenth of a core.
        gtk = home["XDG_CONFIG_HOME"] / "gtk-3.0"
        gtk.mkdir(parents=True, exist_ok=True)
        (gtk / "settings.ini").write_text("[Settings]\ngtk-enable-animations=0\ngtk-cursor-blink=0\n")
        args = ["--data-dir", watchdesk.data_dir, "--listen", listen, *args, *filter(None, [link])]
        window = cls(args, folder / "window.log", home | watchdesk.env | (env or {}), program)
        window.listen = listen
        return window

    def rpc(self, command, **arguments):
        return self.js_with_rpc("return rpc(...arguments)", command, arguments)

    def js_with_rpc(self, script, *arguments):
        return self.js(RPC + script, *arguments)

    def resize(self, width, height):
        self.call("POST", "/window/rect", {"width": width, "height": height})
        self.until(lambda: self.js("return [innerWidth, innerHeight]") == [width, height], f"{width} x {height}")

    def screenshot(self, path):
        self.settle()
        # From the display, because WebDriver's own screenshot at times never comes.
        picture = ImageGrab.grab(xdisplay=self.display)
        picture.crop(picture.getbbox()).save(path, compress_level=1)
