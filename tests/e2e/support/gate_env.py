"""A window with gates around it."""

import itertools
from contextlib import ExitStack

import pytest

from support.deciding import APPROVE, Desk, verdicts
from support.mcp_clients import connect
from support.mcp_servers import Server
from support.programs import Watchdesk, free_port, until
from support.window import Window


def allowing(*tools):
    return "".join(f'[[gate.rules]]\ntool = "{tool}"\naction = "allow"\n' for tool in tools)


def allow(watchdesk, *tools):
    """Replaces the settings with rules for these tools."""
    settings = watchdesk.data_dir.parent / "allowed.toml"
    settings.write_text(allowing(*tools))
    watchdesk("config", "apply", settings)


POLICY = allowing("lookup_order", "book_delivery", "get-sum", "trigger-*")


class GateEnv(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.listen = folder, f"127.0.0.1:{free_port()}"
        self.watchdesk, self.numbers = Watchdesk(folder / "data"), itertools.count(1)
        self.apply(POLICY)
        self.open_window()
        self.callback(lambda: self.window.close())

    def apply(self, settings):
        (self.folder / "settings.toml").write_text(settings)
        self.watchdesk("config", "apply", self.folder / "settings.toml")

    def open_window(self):
        self.window = Window.on(self.watchdesk, self.folder, listen=self.listen)
        self.window.find("nav button")
        self.desk = Desk(self.window, self.watchdesk)

    def server(self, kind):
        return Server(kind, self.folder / f"{kind}-{next(self.numbers)}")

    def gate(self, server, *options, url=None):
        """The command. The gate has the name of the server's folder."""
        target = ["--url", url] if url else ["--", *server.command]
        return self.watchdesk.command("gate", "--name", server.folder.name, "--console", self.listen, *options, *target)

    def connect(self, client, server, *options, url=None, **more):
        return connect(client, self.gate(server, *options, url=url), server.folder / "log", **more)

    def open_requests(self, server):
        rows = self.desk.invoke("inbox")
        return [row for row in rows if row["source"] == server.folder.name and row["state"] == "open"]

    def requests(self, server, count):
        return until(lambda: len(rows := self.open_requests(server)) == count and rows, f"{count} open requests")

    def request(self, server):
        return self.requests(server, 1)[0]

    def approve(self, row):
        self.desk.decide(row, verdicts(APPROVE), confirmed=True)

    def run(self, server):
        return last_run(self.watchdesk, server.folder.name)


def last_run(watchdesk, source):
    rows = until(lambda: watchdesk.json("list", f"source:{source}"), f"a run of {source}")
    return watchdesk.json("show", rows[0]["id"])


@pytest.fixture(scope="module")
def gate_env(tmp_path_factory):
    with GateEnv(tmp_path_factory.mktemp("office")) as gate_env:
        yield gate_env
