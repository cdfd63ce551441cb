"""The short form of the benchmark's part `waiting`."""

import json
import urllib.request

from support.gate_wire import Wire
from support.mcp_clients import error_text
from support.programs import direct, until
from support.waiting import Callers, sockets_of


def test_hundreds_of_callers_wait_and_only_the_one_concerned_is_answered(watchdesk, serve):
    token = watchdesk("token").stdout.strip()
    with Callers(serve, token, 400) as callers:
        until(lambda: len(watchdesk.json("inbox")) == 400, "all requests")
        headers = {"Authorization": f"Bearer {token}"}
        direct.open(urllib.request.Request(f"{serve.url}/v1/requests/7?agent=crowd", None, headers, method="DELETE"))
        ((name, answer),) = until(lambda: callers.attend(1), "an answer")
        assert (name, "withdrawn" in answer) == ("7", True)


def test_a_gate_waits_for_all_its_calls_on_one_connection(watchdesk, serve, tmp_path):
    with Wire(watchdesk, tmp_path, "--console", serve.url) as wire:
        idle = sockets_of(wire.process)
        for number in range(40):
            wire.send("tools/call", {"name": "wipe", "arguments": {"number": number}})
        until(lambda: len(watchdesk.json("inbox")) == 40, "all requests")
        until(lambda: sockets_of(wire.process) == idle + 1, "one connection", seconds=20)

        (tmp_path / "deny.toml").write_text("[gate]\ndeny_all = true")
        watchdesk("config", "apply", tmp_path / "deny.toml")
        assert all("are denied" in error_text(json.loads(wire.read())["result"]) for _ in range(40))
