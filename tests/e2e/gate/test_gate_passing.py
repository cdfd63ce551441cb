"""What is allowed passes as if there were no gate, in either era on either side, with no console running."""

import anyio
import pytest
from mcp_types import ElicitResult

from support.gate_env import allow, last_run
from support.leaks import assert_not_stored
from support.mcp_clients import connect, text
from support.mcp_servers import Server
from support.programs import PATIENCE, until

LISTS = [(method, {}) for method in ("listTools", "listResources", "listResourceTemplates", "listPrompts")]
DESK = [
    ("callTool", {"name": "lookup_order", "arguments": {"order": "Zürich \u2028 7"}}),
    ("callTool", {"name": "lookup_order", "arguments": {"order": "missing"}}),
    ("callTool", {"name": "lookup_order", "arguments": {}}),
    ("readResource", {"uri": "desk://prices"}),
    ("readResource", {"uri": "desk://nothing"}),
    ("getPrompt", {"name": "greet", "arguments": {"name": "Mira"}}),
]
EVERYTHING = [
    ("callTool", {"name": "get-sum", "arguments": {"a": 0.1, "b": 1e21}}),
    ("callTool", {"name": "get-sum", "arguments": {"a": "one"}}),
    ("callTool", {"name": "get-tiny-image", "arguments": {}}),
    ("callTool", {"name": "get-structured-content", "arguments": {"location": "Chicago"}}),
    ("callTool", {"name": "get-annotated-message", "arguments": {"messageType": "error", "includeImage": True}}),
    ("readResource", {"uri": "demo://resource/static/document/features.md"}),
    ("getPrompt", {"name": "args-prompt", "arguments": {"city": "Bern"}}),
    ("getPrompt", {"name": "nothing"}),
]
# What only the modern era has.
ENVELOPE = ("_meta", "resultType", "ttlMs", "cacheScope")


def gate(watchdesk, *target):
    allow(watchdesk, "*")
    return watchdesk.command("gate", "--name", "desk", *target)


def replies(agent, requests):
    return [agent.ask(method, **params) for method, params in requests]


def without_envelope(replies):
    return [{key: value for key, value in reply.items() if key not in ENVELOPE} for reply in replies]


@pytest.mark.parametrize(
    ("client", "kind"),
    [("python:legacy", "both"), ("python:auto", "both"), ("client:modern", "both"), ("sdk:legacy", "everything")],
)
def test_replies_equal_direct_ones(watchdesk, tmp_path, client, kind):
    server, log = Server(kind, tmp_path), tmp_path / "log"
    # The gate takes questions, so `server-everything` lists more tools to it.
    requests = LISTS[1:] + EVERYTHING if server.is_everything else LISTS + DESK
    with connect(client, server.bare, log) as agent:
        direct = replies(agent, requests)
    with connect(client, gate(watchdesk, "--", *server.bare), log) as agent:
        assert replies(agent, requests) == direct
    assert {"error" in reply for reply in direct} == {True, False}
    assert watchdesk.count("source:desk") == 1


def test_a_modern_agent_gets_the_same_from_a_legacy_server(watchdesk, tmp_path):
    async def cancel(*_):
        return ElicitResult(action="cancel")

    server, log = Server("everything", tmp_path), tmp_path / "log"
    with connect("python:legacy", server.bare, log, elicitation_callback=cancel) as agent:
        direct = replies(agent, LISTS + EVERYTHING)
        greeting = (agent.client.server_info, agent.client.instructions)
    # The modern era has no such field.
    for tool in direct[0]["tools"]:
        del tool["execution"]
    with connect("python:auto", gate(watchdesk, "--", *server.bare), log) as agent:
        assert agent.client.protocol_version == "2026-07-28"
        assert (agent.client.server_info, agent.client.instructions) == greeting
        gated = replies(agent, LISTS + EVERYTHING)
        for tool in gated[0]["tools"]:
            tool.pop("execution", None)
        assert gated == direct

        async def listen():
            uri = "demo://resource/dynamic/text/1"
            with anyio.fail_after(PATIENCE):
                async with agent.client.listen(resource_subscriptions=[uri]) as events:
                    await agent.client.call_tool("toggle-subscriber-updates", {})
                    assert (await anext(aiter(events))).uri == uri

        agent.portal.call(listen)


@pytest.mark.parametrize("kind", ["legacy", "modern"])
def test_either_era_reaches_either_over_http(watchdesk, tmp_path, kind):
    server, log = Server(kind, tmp_path), tmp_path / "log"
    with server.over_http() as url:
        with connect(f"python:{kind}", url, log) as agent:
            direct = replies(agent, LISTS + DESK)
        for era in ("legacy", "modern"):
            with connect(f"python:{era}", gate(watchdesk, "--url", url), log) as agent:
                gated = replies(agent, LISTS + DESK)
                assert without_envelope(gated) == without_envelope(direct)
                assert era != kind or gated == direct
                assert text(agent.call("book_delivery")) == '["cancel", null]'


@pytest.mark.filterwarnings("ignore:.* is removed as of")
@pytest.mark.parametrize("kind", ["legacy", "modern"])
def test_a_legacy_agent_hears_notifications(watchdesk, tmp_path, kind):
    heard = []

    async def hear(message):
        heard.append(message.method)

    async def progress(*reported):
        heard.append(reported)

    server = Server(kind, tmp_path)
    with connect(
        "python:legacy", gate(watchdesk, "--", *server.command), tmp_path / "log", message_handler=hear
    ) as agent:
        expected = {(1, 2, "half way"), "notifications/tools/list_changed"}
        if kind == "modern":
            assert "error" not in agent.ask("sendPing")
            assert "error" not in agent.ask("subscribeResource", uri="desk://prices")
            expected.add("notifications/resources/updated")
        assert text(agent.ask("callTool", name="restock", progress_callback=progress)) == "restocked"
        until(lambda: expected <= set(heard), f"{expected} in {heard}")


def test_a_connection_is_a_masked_execution_and_each_call_a_step(watchdesk, tmp_path):
    with connect("sdk:legacy", gate(watchdesk, "--", *Server("both", tmp_path).bare), tmp_path / "log") as agent:
        assert "mira.holt@example.org" in text(replies(agent, DESK)[0])
        assert last_run(watchdesk, "desk")["status"] == "running"
    run = last_run(watchdesk, "desk")
    assert (run["status"], run["agent"], run["tool_calls"]) == ("completed", "typescript sdk", 3)
    assert [(step["kind"], step["name"], step["status"]) for step in run["steps"]] == [
        ("tool", "lookup_order", "completed"),
        ("tool", "lookup_order", "failed"),
        ("tool", "lookup_order", "failed"),
        ("retrieval", "desk://prices", "completed"),
        ("retrieval", "desk://nothing", "failed"),
        ("other", "greet", "completed"),
    ]
    assert run["steps"][0]["output"]["structuredContent"]["contact"].startswith("[masked:email:")
    assert_not_stored(watchdesk.data_dir, ["mira.holt@example.org"])
