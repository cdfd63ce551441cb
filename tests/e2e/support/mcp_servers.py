"""Real MCP servers, whose effects can be counted. Each keeps its files in a folder of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

from support.mcp_clients import AGENTS
from support.programs import environment, free_port, stop, until

EVERYTHING = AGENTS / "node_modules" / "@modelcontextprotocol" / "server-everything" / "dist" / "index.js"


def json_lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


class Server:
    """`kind` is `everything`, or the era of the Python server: `legacy`, `modern` or `both`."""

    def __init__(self, kind, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.kind, self.folder = kind, folder
        self.is_everything = kind == "everything"
        # Each takes a `message`, and echoes it.
        self.tool = "echo" if self.is_everything else "add_note"
        desk = [sys.executable, AGENTS / "order_desk.py", folder / "effects"]
        # Its HTTP mode listens on all interfaces, so it is only ever started on stdio.
        self.bare = [str(word) for word in (["node", EVERYTHING, "stdio"] if self.is_everything else desk)]
        era = "both" if self.is_everything else kind
        self.command = [sys.executable, "-S", str(AGENTS / "tap.py"), str(folder), era, *self.bare]

    def received(self, method):
        return [one.get("params") for one in json_lines(self.folder / "received") if one.get("method") == method]

    def effects(self, tool=None):
        """The arguments of each run of a tool."""
        runs = self.received("tools/call") if self.is_everything else json_lines(self.folder / "effects")
        return [run["arguments"] for run in runs if run["name"] == (tool or self.tool)]

    def count(self, message):
        return [run["message"] for run in self.effects()].count(message)

    def crash(self):
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)

    @contextmanager
    def over_http(self, port=None, env=None):
        """Yields the address. It ends as in a crash."""
        assert not self.is_everything
        port = port or free_port()
        process = subprocess.Popen([*self.bare, str(port), self.kind], env=environment(env), start_new_session=True)
        try:
            until(lambda: socket.create_connection(("127.0.0.1", port)).close() or True, "the server", ignoring=OSError)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            stop(process, signal.SIGKILL)
