"""An MCP server of both eras: `order_desk.py EFFECTS_FILE [PORT [ERA]]`. With a port, it serves HTTP on loopback."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.exceptions import MCPError
from mcp_types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import Field
from starlette.responses import PlainTextResponse

MODERN = "2026-07-28"
READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)
DELIVERY = {
    "type": "object",
    "properties": {"boxes": {"type": "integer", "minimum": 1}, "note": {"type": "string", "default": "At the door"}},
    "required": ["boxes"],
}

effects = Path(sys.argv[1])
server = MCPServer("order-desk", version="1.0.0", instructions="Orders are numbered.", log_level="WARNING")


def effect(tool, **arguments):
    with effects.open("a") as file:
        file.write(json.dumps({"name": tool, "arguments": arguments}) + "\n")


def said(text):
    return CallToolResult(content=[TextContent(text=text)])


def input_required(method, params):
    return InputRequiredResult.model_validate(
        {"inputRequests": {"only": {"method": method, "params": params}}, "requestState": "asked"}
    )


@server.tool(annotations=READS)
def lookup_order(order: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Order"})]) -> dict[str, str | float]:
    """Read one order."""
    if order == "missing":
        raise MCPError(-32001, "No such order", {"order": order})
    return {"order": order, "contact": "mira.holt@example.org", "total": 12.5}


@server.tool(annotations=ADDS)
def add_note(message: str, account: int = 0) -> str:
    """Append a note to an order."""
    effect("add_note", message=message, **({"account": account} if account else {}))
    return f"Echo: {message}"


@server.tool(annotations=ADDS)
async def ship(go: str) -> str:
    """Ship an order, and answer once the file `go` exists."""
    effect("ship", go=go)
    try:
        while not Path(go).exists():
            await anyio.sleep(0.02)
    except anyio.get_cancelled_exc_class():
        effect("ship was cancelled", go=go)
        raise
    return "shipped"


@server.tool()
def issue_refund(cents: int) -> str:
    """Send money back. It has no annotations."""
    effect("issue_refund", cents=cents)
    return "refunded"


@server.tool(annotations=READS)
async def book_delivery(ctx: Context, url: str | None = None) -> CallToolResult | InputRequiredResult:
    """Ask for details, or for a visit to a page."""
    message = "Sign in to the carrier." if url else "How many boxes?"
    if ctx.protocol_version != MODERN:
        asking = ctx.session.elicit_url if url else ctx.session.elicit_form
        answer = await asking(message, *([url, "login"] if url else [DELIVERY]), related_request_id=ctx.request_id)
    elif ctx.input_responses:
        answer = ctx.input_responses["only"]
    else:
        shape = {"mode": "url", "url": url} if url else {"mode": "form", "requestedSchema": DELIVERY}
        return input_required("elicitation/create", {"message": message, **shape})
    effect("book_delivery", action=answer.action)
    return said(json.dumps([answer.action, answer.content]))


@server.tool(annotations=ADDS)
async def file_report(ctx: Context) -> CallToolResult | InputRequiredResult:
    """Ask the agent for its roots."""
    if ctx.protocol_version != MODERN:
        roots = await ctx.session.list_roots()
    elif ctx.input_responses:
        roots = ctx.input_responses["only"]
    else:
        return input_required("roots/list", {})
    effect("file_report")
    return said(str(roots.roots[0].uri))


@server.tool(annotations=READS)
async def restock(ctx: Context) -> str:
    """Report progress, and that the prices and the tools have changed."""
    await ctx.report_progress(1, 2, "half way")
    if ctx.protocol_version == MODERN:
        await ctx.notify_resource_updated("desk://prices")
        await ctx.notify_tools_changed()
    else:
        await ctx.session.send_tool_list_changed()
    return "restocked"


@server.resource("desk://prices")
def prices() -> str:
    return "boxes: 2.50"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


def in_one_era(app, era):
    async def guarded(scope, receive, send):
        is_modern = (b"mcp-protocol-version", MODERN.encode()) in scope.get("headers", [])
        if scope["type"] == "http" and era != "both" and is_modern != (era == "modern"):
            return await PlainTextResponse("Unsupported protocol version", 400)(scope, receive, send)
        token = os.environ.get("DESK_TOKEN")
        if scope["type"] == "http" and token and (b"authorization", f"Bearer {token}".encode()) not in scope["headers"]:
            return await PlainTextResponse("Unauthorized", 401)(scope, receive, send)
        await app(scope, receive, send)

    return guarded


if len(sys.argv) > 2:
    app = in_one_era(server.streamable_http_app(), sys.argv[3])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning")
else:
    server.run("stdio")
