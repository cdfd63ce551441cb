"""`watchdesk serve --app` with accounts, and people who call it as its page does."""

import http.client
import json
import queue
import socket
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest

from support.access import ACCOUNTS, add_accounts, passphrase
from support.inbox import Agent
from support.programs import PATIENCE, Server


class Refused(Exception):
    """A command's failure."""

    def __init__(self, status, body):
        super().__init__(f"{status}: {body[:500]!r}")
        self.status, self.body = status, body

    @property
    def failure(self):
        return json.loads(self.body)


class Person:
    """One browser's cookie. `tls` is an `ssl.SSLContext` that trusts the server."""

    def __init__(self, url, tls=None):
        self.url, self.tls, self.cookie = url, tls, None

    def connect(self):
        address = urlsplit(self.url).netloc
        if self.url.startswith("https:"):
            return http.client.HTTPSConnection(address, timeout=PATIENCE, context=self.tls)
        return http.client.HTTPConnection(address, timeout=PATIENCE)

    def headers(self, more=None):
        """A value of None in `more` leaves that header out."""
        headers = {"Content-Type": "application/json", "Origin": self.url, "Cookie": self.cookie} | (more or {})
        return {name: value for name, value in headers.items() if value is not None}

    def request(self, path, body=None, headers=None):
        """POSTs `body`, or GETs without one. Returns the answer, with `status`, `headers` and its bytes in `body`."""
        with closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, body, self.headers(headers))
            answer = connection.getresponse()
            answer.body = answer.read()
        if cookie := answer.getheader("Set-Cookie"):
            self.cookie = cookie.partition(";")[0]
        return answer

    def post(self, command, /, **arguments):
        return self.request(f"/api/{command}", json.dumps(arguments).encode())

    def __call__(self, command, /, **arguments):
        """The command's result. A failure is raised as `Refused`."""
        answer = self.post(command, **arguments)
        if answer.status != 200:
            raise Refused(answer.status, answer.body)
        return json.loads(answer.body)

    def sign_in(self, name, words=None):
        self("sign_in", name=name, passphrase=words or passphrase(name))
        return self

    def events(self):
        return Events(self)


class Events:
    """A person's event stream. `heard` gets (name, payload) for each event, and None when the stream ends."""

    def __init__(self, person):
        self.heard, connection = queue.SimpleQueue(), person.connect()
        connection.request("GET", "/api/events", headers=person.headers({"Content-Type": None}))
        self._socket, answer = connection.sock, connection.getresponse()
        if answer.status != 200:
            with closing(connection):
                raise Refused(answer.status, answer.read())
        self._socket.settimeout(None)
        threading.Thread(target=self._read, args=(connection, answer), daemon=True).start()

    def _read(self, connection, answer):
        name = None
        with closing(connection), suppress(OSError, http.client.HTTPException):
            for line in answer:
                field, _, value = line.decode().rstrip("\r\n").partition(":")
                if field == "event":
                    name = value.strip()
                elif field == "data":
                    self.heard.put((name, json.loads(value.strip() or "null")))
        self.heard.put(None)

    def wait_for(self, name):
        """The payload of the next event of that name."""
        while event := self.heard.get(timeout=PATIENCE):
            if event[0] == name:
                return event[1]
        raise AssertionError(f"the stream ended before the event {name}")

    def wait_for_end(self):
        while self.heard.get(timeout=PATIENCE):
            pass

    def close(self):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


class Team(Server):
    """A running `serve --app`, on a data directory that has an admin."""

    def __init__(self, watchdesk, log, args=(), tls=None, **options):
        super().__init__(watchdesk, log, args=("--app", *args), **options)
        self.watchdesk, self.tls = watchdesk, tls

    def stranger(self):
        return Person(self.url, self.tls)

    def sign_in(self, name, words=None):
        return self.stranger().sign_in(name, words)

    def agent(self, name="Refund desk"):
        return Agent(self, self.watchdesk, name)


@pytest.fixture
def team(watchdesk, tmp_path):
    """With the admin ada, the investigator ines and the operator otto: `team.sign_in("otto")("inbox")`."""
    add_accounts(watchdesk, *(name for name in ACCOUNTS if name != "ada"))
    with ExitStack() as running:
        server = Team(watchdesk, tmp_path / "team.log")
        running.callback(server.stop)
        assert server.request("/healthz")[0] == 200
        yield server
