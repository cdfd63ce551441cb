"""A real MCP server on the official SDK. It has the tools that Flows names, with answers that are our own guesses."""

import json
import socket
from contextlib import contextmanager
from threading import Thread
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from starlette.responses import JSONResponse

from support.mapped_http import ago
from support.programs import ROOT

FLOWS = ROOT / "mappings" / "flows.toml"
ERAS = ["modern", "legacy"]
TOKEN = "stand-in-token"

# Flows has no such tools. They stand for any MCP server that takes decisions.
DECIDING = """
[approvals]
tool = "list_checks"
each = "/checks"
id = "/id"
execution = "/executionId"
action = { tool = "/tool", arguments = "/arguments", risk = "/risk" }
approve = { tool = "decide", arguments = { check = "{id}", allow = true, arguments = "{arguments}" } }
edit = { tool = "decide", arguments = { check = "{id}", allow = true, arguments = "{arguments}" } }
reject = { tool = "decide", arguments = { check = "{id}", allow = false } }
"""

TIMELINE = [
    {"id": "e1", "type": "agent_start"},
    {"id": "e2", "type": "delegation", "fromAgent": "triage", "toAgent": "ledger"},
    {"id": "e3", "type": "tool_call", "toolName": "find_invoice", "parentId": "e2", "input": {"n": 9007199254740993}},
    {"id": "e4", "type": "transfer", "fromAgent": "triage", "toAgent": "billing"},
    {"id": "e5", "type": "memory_sync", "slot": 3},
]
HISTORY = [{"role": "system", "content": "Route this."}, {"role": "user", "content": "Check invoice 204"}]
AGENT_IDS = {"7c1d9e40-52ab-4f6e-b0d3-19a8c2e4f7b5": "triage", "b7": "billing"}


def slug(given, agent_id):
    if bool(given) == bool(agent_id):
        raise ToolError("Give agentId or agentSlug")
    return given or AGENT_IDS[agent_id]


class Platform:
    """It acts on every decision that it gets, even a repeated one, so `effects` shows any second send."""

    def __init__(self, era):
        self.era, self.url = era, None
        self.executions, self.checks = {}, {}
        self.messages, self.effects, self.starts = [], [], []
        # How the next decision ends: "drop", "error" or "invalid" after acting, or an HTTP status without acting.
        self.trouble = None

    def add(self, execution, status="succeeded", agent="triage", conversation="c1", **more):
        self.executions[execution] = {
            "executionId": execution,
            "status": status,
            "agentSlug": agent,
            "conversationId": conversation,
            "startedAt": ago(seconds=0),
            "message": "Check invoice 204",
            "routingTimeline": TIMELINE,
        } | more
        return execution

    def park(self, execution, arguments):
        self.add(execution, "awaiting_approval", conversation=execution)
        check = len(self.executions)
        asked = {"id": check, "executionId": execution, "tool": "pay", "arguments": arguments, "risk": "low"}
        self.checks[check] = asked
        return asked

    def calls(self, tool):
        return [one["params"] for one in self.messages if one.get("params", {}).get("name") == tool]

    def app(self):
        server = MCPServer("stand-in", log_level="CRITICAL")

        @server.tool()
        def list_agent_conversations(agentSlug: str = "", agentId: str = "") -> dict[str, Any]:
            own = [one for one in self.executions.values() if one["agentSlug"] == slug(agentSlug, agentId)]
            latest = {one["conversationId"]: one["startedAt"] for one in sorted(own, key=lambda one: one["startedAt"])}
            return {"conversations": [{"id": key, "updatedAt": at} for key, at in latest.items()]}

        # JSON in a text, which the SDK also wraps as structured content.
        @server.tool()
        def list_conversation_executions(conversationId: str) -> str:
            own = [one for one in self.executions.values() if one["conversationId"] == conversationId]
            return json.dumps({"executions": own})

        @server.tool(structured_output=False)
        def get_workflow_execution(executionId: str) -> str:
            if executionId not in self.executions:
                raise ToolError("Execution not found")
            return json.dumps(self.executions[executionId])

        @server.tool()
        def get_session_history(sessionId: str) -> dict[str, Any]:
            return {"messages": HISTORY if sessionId in self.executions else []}

        @server.tool()
        def run_agent(message: str, agentSlug: str = "", agentId: str = "", target: str = "draft") -> dict[str, Any]:
            """The message names the outcome."""
            if message == "already_running":
                return {"status": message}
            agentSlug = slug(agentSlug, agentId)
            self.starts.append((agentSlug, message, target))
            execution = self.add(f"started-{len(self.starts)}", message, agentSlug, target=target)
            answer = {"answer": "Invoice 204 is paid."} if message == "succeeded" else {}
            return {"executionId": execution, "status": message} | answer

        @server.tool()
        def list_checks() -> dict[str, Any]:
            return {"checks": list(self.checks.values())}

        @server.tool()
        def decide(check: int, allow: bool, arguments: dict[str, Any] | None = None) -> dict[str, Any]:
            self.effects.append((allow, arguments))
            if asked := self.checks.pop(check, None):
                self.add(asked["executionId"], conversation=asked["executionId"])
            if self.trouble == "error":
                raise ToolError("It broke afterwards")
            if self.trouble == "invalid":
                raise MCPError(code=-32602, message="The result does not fit its schema")
            return {}

        return self.front_door(server.streamable_http_app())

    def front_door(self, inner):
        async def app(scope, receive, send):
            if scope["type"] != "http" or scope["method"] != "POST":
                return await inner(scope, receive, send)
            events = [await receive()]
            while events[-1].get("more_body"):
                events.append(await receive())
            message = json.loads(b"".join(event.get("body", b"") for event in events))
            self.messages.append(message)
            trouble = self.trouble if message.get("params", {}).get("name") == "decide" else None

            async def replay():
                return events.pop(0) if events else await receive()

            async def cut_short(event):
                if event["type"] == "http.response.start":
                    await send(event)

            if dict(scope["headers"]).get(b"authorization") != f"Bearer {TOKEN}".encode():
                reply = JSONResponse({}, 401)
            elif self.era == "legacy" and message.get("method") == "server/discover":
                unknown = {"code": -32601, "message": "Method not found"}
                reply = JSONResponse({"jsonrpc": "2.0", "id": message["id"], "error": unknown})
            else:
                reply = JSONResponse({}, trouble) if isinstance(trouble, int) else inner
            return await reply(scope, replay, cut_short if trouble == "drop" else send)

        return app


@contextmanager
def serve(era):
    platform = Platform(era)
    # Calls wait in the socket's backlog until the server is up.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        platform.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = uvicorn.Server(uvicorn.Config(platform.app(), log_level="critical", timeout_graceful_shutdown=1))
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield platform
        finally:
            server.should_exit = True
            thread.join()
