"""Stands before the SDK's app: checks the token, records calls, breaks them on request and reports the effects."""

import asyncio
import json
import os
import socket

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse

import order_desk

OPTIONS = json.loads(os.environ["AGENT_OPTIONS"])
SOCKET = socket.socket(fileno=OPTIONS["socket"])
URL = OPTIONS.get("advertise", "http://127.0.0.1:{port}").format(port=SOCKET.getsockname()[1])


class FrontDoor:
    def __init__(self, app, card):
        self.app = app
        self.card = card
        self.calls = []
        # What happens to the next message: "drop_reply" once the agent has it, or "delay" it until it is released.
        self.trouble = None
        self.delayed = set()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        path, body = request.url.path, await request.body()
        if path.startswith("/test/"):
            return await JSONResponse(self.control(path.removeprefix("/test/"), json.loads(body)))(scope, receive, send)
        token = OPTIONS.get("token")
        if token and "/.well-known/" not in path and request.headers.get("authorization") != f"Bearer {token}":
            return await JSONResponse({}, 401)(scope, receive, send)
        method = json.loads(body or "{}").get("method", f"{request.method} {path}")
        if request.headers.get("user-agent", "").startswith("watchdesk/"):
            self.calls.append({"method": method, "body": body.decode()})
        if method in OPTIONS.get("without", []):
            error = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "Method not found"}}
            return await JSONResponse(error)(scope, receive, send)
        unread = [{"type": "http.request", "body": body}]

        async def replay():
            return unread.pop() if unread else await receive()

        async def ignore(_):
            pass

        async def deliver_late(task):
            await order_desk.released[task].wait()
            await self.app(scope, replay, ignore)

        if "send" not in method.lower() or not self.trouble:
            return await self.app(scope, replay, send)
        trouble, self.trouble = self.trouble, None
        if trouble == "drop_reply":
            await self.app(scope, replay, ignore)
        else:
            sent = json.loads(body)
            self.delayed.add(asyncio.create_task(deliver_late(sent.get("params", sent)["message"]["taskId"])))
        # The server closes the connection on a reply that is left unfinished.
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"100")]})

    def control(self, what, given):
        if what == "trouble":
            self.trouble = given
        if what == "streaming":
            self.card.capabilities.streaming = given
        if what == "release":
            order_desk.released[given].set()
        return order_desk.effects[given] if what == "effects" else self.calls


def serve(app, card):
    uvicorn.Server(uvicorn.Config(FrontDoor(app, card), lifespan="off", log_level="warning")).run([SOCKET])
