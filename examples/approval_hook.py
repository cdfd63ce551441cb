"""A pydantic-ai agent whose refunds wait for a person in Watchdesk. Its model is scripted, so it needs no API key.

Run it with `WATCHDESK_TOKEN=$(watchdesk token) python examples/approval_hook.py`, and open the Inbox.
"""

import asyncio
import json
import os
import time
import urllib.error
import urllib.request
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved, ToolDenied
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

URL = os.environ.get("WATCHDESK_URL", "http://127.0.0.1:4318") + "/v1/requests?wait=30"
HEADERS = {"Authorization": f"Bearer {os.environ['WATCHDESK_TOKEN']}"}
# The token must not go to a proxy.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(request: dict[str, Any]) -> dict[str, Any]:
    """Repeats the same call until it is settled, also while Watchdesk restarts."""
    call = urllib.request.Request(URL, json.dumps(request).encode(), HEADERS)
    while True:
        try:
            with DIRECT.open(call, timeout=45) as answer:
                if answer.status == 200:
                    return json.load(answer)
        except urllib.error.HTTPError as refusal:
            if refusal.code == 410:
                return {"decision": "reject", "reason": "No decision reached the agent."}
            if refusal.code != 503:
                raise RuntimeError(refusal.read().decode()) from refusal
        except OSError as error:
            print(f"Watchdesk does not answer: {error}")
        time.sleep(1)


async def ask_watchdesk(run: RunContext[None], requests: DeferredToolRequests) -> DeferredToolResults:
    async def decide(call: ToolCallPart) -> tuple[str, ToolApproved | ToolDenied]:
        request = {
            "id": f"{run.run_id}:{call.tool_call_id}",
            "kind": "approval",
            "agent": "refund desk",
            "tool": call.tool_name,
            "arguments": call.args_as_dict(),
            "risk": "high",
            "expires_in_s": 3600,
        }
        reply = await asyncio.to_thread(ask, request)
        if reply["decision"] == "approve":
            # The person may have edited them.
            return call.tool_call_id, ToolApproved(override_args=reply["arguments"])
        return call.tool_call_id, ToolDenied(reply.get("reason") or "A person rejected the call.")

    return requests.build_results(approvals=dict(await asyncio.gather(*map(decide, requests.approvals))))


def scripted_model(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Asks for a refund, then reports what came of it."""
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse([TextPart(f"Outcome: {last.content}")])
    return ModelResponse([ToolCallPart("issue_refund", {"order": 1042, "euros": 20})])


agent = Agent(FunctionModel(scripted_model), capabilities=[HandleDeferredToolCalls(ask_watchdesk)])


@agent.tool_plain(requires_approval=True)
def issue_refund(order: int, euros: int) -> str:
    print(f"Refunding {euros} EUR for order {order}")
    return "refunded"


if __name__ == "__main__":
    print(agent.run_sync("Refund order 1042.").output)
