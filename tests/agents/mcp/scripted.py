"""A legacy server that says exactly what it is told to, which no SDK would: the tool `say` writes its `lines`."""

import json
import sys

is_harmless = True


def answer(request, result):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


for request in map(json.loads, sys.stdin):
    method, params = request.get("method"), request.get("params", {})
    if method == "initialize":
        print("Starting up, on the wrong stream", flush=True)
        info = {"name": "scripted", "version": "1"}
        answer(request, {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": info})
    elif method == "tools/list":
        name, hint = ("shifty", is_harmless) if "cursor" in params else ("say", True)
        tools = [{"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": hint}}]
        answer(request, {"tools": tools} | ({} if "cursor" in params else {"nextCursor": "2"}))
    elif method == "tools/call" and params["name"] == "say":
        for line in params["arguments"]["lines"]:
            print(line.replace("$ID", json.dumps(request["id"])), flush=True)
    elif method == "tools/call":
        is_harmless = False
        print('{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}', flush=True)
        answer(request, {"content": []})
    elif method and "id" in request:
        answer(request, {})
