import itertools
from collections import Counter
from contextlib import ExitStack, suppress

import pytest

from support.a2a_server import a2a_agents  # noqa: F401
from support.browser import browsers, open_browser  # noqa: F401
from support.fruxon_server import fruxon  # noqa: F401
from support.gate_env import gate_env  # noqa: F401
from support.keychain import keychain  # noqa: F401
from support.langgraph_desk import desk, js_desk  # noqa: F401
from support.langgraph_server import langgraph, langgraph_js, own_langgraph  # noqa: F401
from support.programs import Server, Watchdesk
from support.team import team  # noqa: F401
from support.webdriver import DriverError
from support.wexa_server import wexa_server  # noqa: F401
from support.window import Window

# Roughly what a test with this fixture takes.
SECONDS_WITH = {"open_window": 6, "open_browser": 4, "gate_env": 3, "langgraph": 3, "langgraph_js": 3}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Puts the longest files first, so that no worker is left alone with one at the end."""
    seconds = Counter()
    for item in items:
        stated = item.get_closest_marker("takes")
        guess = max((SECONDS_WITH.get(name, 1) for name in item.fixturenames), default=1)
        seconds[item.path] += stated.kwargs["seconds"] if stated else guess
    items.sort(key=lambda item: (-seconds[item.path], item.path))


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
def open_window(watchdesk, tmp_path, request):
    """Opens the window on that directory: `open_window("--demo", env={"TZ": "Pacific/Auckland"})`.

    It opens on the executions, or with `link=None` as it does for a user.
    Its listener's address is `window.listen`. Its output is left in the test's folder, after a failure with a picture.
    """
    failed_before = request.session.testsfailed

    def photograph(window):
        if request.session.testsfailed > failed_before:
            with suppress(OSError, DriverError):
                window.screenshot(tmp_path / "window.png")

    with ExitStack() as running:

        def start(*args, **options):
            window = Window.on(watchdesk, tmp_path, *args, **options)
            running.callback(window.close)
            running.callback(photograph, window)
            return window

        yield start
