"""One window on a real LangGraph server, through a relay, for a module's tests to share."""

import json
from contextlib import contextmanager

import pytest

from support.deciding import Desk, open_desk
from support.inbox import ARMED, REQUEST
from support.relay import relay_to

SOURCE = "graphs"


class LangGraphDesk(Desk):
    def __init__(self, desk, server, relay):
        super().__init__(desk.window, desk.watchdesk)
        self.server = server
        self.relay = relay

    def park(self, graph, count=1, **options):
        """Runs a graph until it waits. Returns the thread, then each of its open requests."""
        thread = self.server.start(graph, **options)
        return thread, *self.asked(thread, count)

    def asked(self, thread, count=1, besides=()):
        self.server.join(thread)
        self.invoke("sync_source", name=SOURCE)
        return sorted(self.open_requests(thread, count, besides), key=lambda row: row["title"])

    def open_card(self, thread, row):
        """Selects a request in the inbox, which must be on screen."""
        self.window.fill('input[aria-label="Search requests"]', thread)
        self.window.click(f"#request-{row['id']}")
        self.window.find(f'{REQUEST}#request-{row["id"]}[aria-selected="true"]')
        self.window.wait_text(row["title"], f'{ARMED}[data-state="open"]')

    def deliver(self, thread, row, draft):
        """Decides, lets the thread go on, and returns all its effects so far."""
        after = self.decide(row, draft)
        assert after["state"] == "delivered", after["note"]
        return self.effects(thread)

    def effects(self, thread):
        return self.server.effects(self.server.join(thread))

    def sent(self, thread):
        """The runs that Watchdesk tried to create."""
        return [json.loads(body) for path, body in self.relay.posts if path == f"/threads/{thread}/runs"]

    def on_send(self, thread, hook):
        self.relay.hooks[f"/threads/{thread}/runs"] = hook

    @contextmanager
    def unsynced(self):
        """Keeps what is on screen out of date."""
        self.invoke("pause_source", name=SOURCE, paused=True)
        try:
            yield
        finally:
            self.invoke("pause_source", name=SOURCE, paused=False)


@contextmanager
def desk_on(server, folder):
    with relay_to(server.url) as relay, open_desk(folder) as plain:
        plain.watchdesk("source", "add", "langgraph", SOURCE, "--url", relay.url)
        yield LangGraphDesk(plain, server, relay)


@pytest.fixture(scope="module")
def desk(langgraph, tmp_path_factory):
    with desk_on(langgraph, tmp_path_factory.mktemp("desk")) as desk:
        yield desk


@pytest.fixture(scope="module")
def js_desk(langgraph_js, tmp_path_factory):
    with desk_on(langgraph_js, tmp_path_factory.mktemp("js-desk")) as desk:
        yield desk
