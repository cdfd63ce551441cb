"""The official MCP clients behind one interface. A reply is the result as JSON, or `{"error": ...}`."""

import itertools
import json
import re
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.shared.exceptions import MCPError
from mcp_types import Implementation

from support.programs import PATIENCE, ROOT, environment

AGENTS = ROOT / "tests" / "agents" / "mcp"
MODERN = "2026-07-28"


class Agent(ExitStack):
    def start(self, tool, **arguments):
        """Returns a future, which can be cancelled."""
        return self.send("callTool", {"name": tool, "arguments": arguments})

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result(PATIENCE)

    def ask(self, method, **params):
        """`method` is the TypeScript client's name for it."""
        return self.send(method, params).result(PATIENCE)


class PythonAgent(Agent):
    """`server` is a command or an address. `era` may also be `auto`."""

    def __init__(self, era, server, log, env=None, **options):
        super().__init__()
        if isinstance(server, list):
            started = StdioServerParameters(command=server[0], args=server[1:], env=environment(env))
            server = stdio_client(started, self.enter_context(log.open("a")))
        info = Implementation(name="python client", version="1")
        client = Client(server, mode=MODERN if era == "modern" else era, client_info=info, cache=None, **options)
        self.portal = self.enter_context(start_blocking_portal())
        self.client = self.enter_context(self.portal.wrap_async_context_manager(client))

    def send(self, method, params):
        async def reply():
            try:
                result = await getattr(self.client, re.sub("[A-Z]", r"_\g<0>", method).lower())(**params)
            except MCPError as failure:
                return {"error": failure.error.model_dump(mode="json", exclude_none=True)}
            return result.model_dump(mode="json", by_alias=True, exclude_none=True)

        return self.portal.start_task_soon(reply)


class TypeScriptAgent(Agent):
    def __init__(self, package, era, command, log, env=None):
        super().__init__()
        self.ids, self.replies = itertools.count(), {}
        self.process = subprocess.Popen(
            ["node", AGENTS / "client.mjs", package, era, *command],
            env=environment(env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.enter_context(log.open("a")),
            bufsize=0,
        )
        self.callback(self.process.wait, PATIENCE)
        self.callback(self.process.stdin.close)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with open(self.process.stdout.fileno(), closefd=False) as lines:
            for message in map(json.loads, lines):
                if self.replies[message["id"]].set_running_or_notify_cancel():
                    self.replies[message["id"]].set_result(message["result"])

    def _write(self, **message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def send(self, method, params):
        number = next(self.ids)
        reply = self.replies[number] = Future()
        reply.add_done_callback(lambda _: reply.cancelled() and self._write(id=number, cancel=True))
        self._write(id=number, method=method, params=params)
        return reply


def connect(client, command, log, env=None, **options):
    """`client` is `python`, or the npm package `sdk` or `client`, with an era: `python:modern`."""
    package, era = client.split(":")
    if package == "python":
        return PythonAgent(era, command, log, env, **options)
    return TypeScriptAgent(package, era, command, log, env)


def text(reply):
    assert "content" in reply, reply
    return "\n".join(part["text"] for part in reply["content"])


def error_text(reply):
    assert reply.get("isError"), reply
    return text(reply)
