import itertools
from contextlib import ExitStack, suppress

import pytest

from a2a_server import a2a_agents  # noqa: F401
from fruxon_server import fruxon  # noqa: F401
from gating import office  # noqa: F401
from langgraph_desk import desk  # noqa: F401
from langgraph_server import langgraph  # noqa: F401
from programs import Server, Watchdesk, free_port
from wexa_server import fabric  # noqa: F401
from window import DriverError, Window


@pytest.fixture
def watchdesk(tmp_path):
    """The command line, on an empty data directory: `watchdesk("list", status=0)`."""
    return Watchdesk(tmp_path / "data")


@pytest.fixture
def start_serve(watchdesk, tmp_path):
    """Starts `watchdesk serve` on that directory without waiting for it."""
    numbers = itertools.count(1)
    with ExitStack() as running:

        def start(**options):
            server = Server(watchdesk, tmp_path / f"serve-{next(numbers)}.log", **options)
            running.callback(server.stop)
            return server

        yield start


@pytest.fixture
def serve(start_serve):
    """`watchdesk serve`, ready on a free loopback port."""
    server = start_serve()
    assert server.request("/healthz")[0] == 200
    return server


@pytest.fixture
def open_window(watchdesk, tmp_path):
    """Opens the window on that directory: `open_window("--demo", env={"TZ": "Pacific/Auckland"})`.

    Its listener's address is `window.listen`. Its output and a last screenshot are left in the test's folder.
    """

    def photograph(window):
        with suppress(OSError, DriverError):
            window.screenshot(tmp_path / "window.png")

    with ExitStack() as running:

        def start(*args, env=None, listen=None):
            listen = listen or f"127.0.0.1:{free_port()}"
            # WebKit keeps its own storage and caches in these.
            home = {f"XDG_{kind}_HOME": tmp_path / "home" / kind.lower() for kind in ("CACHE", "CONFIG", "DATA")}
            args = ["--data-dir", watchdesk.data_dir, "--listen", listen, *args]
            window = Window(args, tmp_path / "window.log", home | watchdesk.env | (env or {}))
            window.listen = listen
            running.callback(window.close)
            running.callback(photograph, window)
            return window

        yield start
