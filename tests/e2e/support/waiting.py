"""Many callers that wait for decisions at once."""

import json
import resource
import selectors
import socket
from contextlib import ExitStack
from pathlib import Path

from support.programs import PATIENCE


def approval(name):
    return json.dumps({"id": name, "kind": "approval", "agent": "crowd", "tool": "refund", "arguments": {"n": name}})


def sockets_of(process):
    return sum(str(link.resolve()).count("socket:") for link in Path(f"/proc/{process.pid}/fd").iterdir())


class Callers(ExitStack):
    """Each has a connection and a request of its own, and calls again when it is told that this is still open."""

    def __init__(self, server, token, count):
        super().__init__()
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.token, self.selector = token, self.enter_context(selectors.DefaultSelector())
        host, port = server.listen.split(":")
        for number in range(count):
            caller = self.enter_context(socket.create_connection((host, int(port)), PATIENCE))
            self.selector.register(caller, selectors.EVENT_READ, str(number))
            self.call(caller, str(number))

    def call(self, caller, name):
        body = approval(name)
        head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\nContent-Length: {len(body)}"
        caller.sendall(f"POST /v1/requests?wait=60 HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())

    def attend(self, seconds):
        """The names and answers of those who are told anything but to go on waiting, if any is within that time."""
        told = []
        for key, _ in self.selector.select(seconds):
            answer = key.fileobj.recv(4096).decode()
            if answer.startswith("HTTP/1.1 202") and "retry-after" not in answer:
                self.call(key.fileobj, key.data)
            else:
                told.append((key.data, answer))
                self.selector.unregister(key.fileobj)
        return told
