"""An MCP client that writes its own lines: to any server, or to a gate in front of the scripted one."""

import json
import subprocess
import sys

from support.mcp_clients import AGENTS
from support.mcp_servers import json_lines
from support.programs import environment, stop

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}


class Client:
    def __init__(self, command, version=HELLO["protocolVersion"], env=None):
        """Without a `version` it leaves out the handshake."""
        self.id = 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self.process = subprocess.Popen(command, env=environment(env), start_new_session=True, **pipes)
        if version:
            assert self.ask("initialize", HELLO | {"protocolVersion": version})["result"]["protocolVersion"] == version

    def __enter__(self):
        return self

    def __exit__(self, *_):
        stop(self.process)

    def write(self, line):
        self.process.stdin.write(line + "\n")

    def read(self):
        return self.process.stdout.readline().removesuffix("\n")

    def send(self, method, params):
        self.id += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params}))

    def notify(self, method, params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def ask(self, method, params):
        self.send(method, params)
        return json.loads(self.read())


class Wire(Client):
    def __init__(self, watchdesk, folder, *options, name="raw", **handshake):
        folder.mkdir(exist_ok=True)
        self.folder, self.received = folder, folder / "received"
        server = [sys.executable, AGENTS / "tap.py", folder, "both", sys.executable, AGENTS / "scripted.py"]
        super().__init__(watchdesk.command("gate", "--name", name, *options, "--", *server), **handshake)

    def say(self, *lines):
        self.send("tools/call", {"name": "say", "arguments": {"lines": lines}})

    def calls(self):
        return [one["params"]["name"] for one in json_lines(self.received) if one.get("method") == "tools/call"]

    def got(self, method):
        """The parameters of each such message that reached the server."""
        return [one.get("params") for one in json_lines(self.received) if one.get("method") == method]
