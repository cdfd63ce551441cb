"""The instrumentation records the model calls, and the agent its own spans, by the GenAI convention."""

from contextlib import suppress

import loop
import shop
from openai import BadRequestError
from opentelemetry import trace

tracer = trace.get_tracer("shop")


def span(operation, name, attributes):
    return tracer.start_as_current_span(
        f"{operation} {name}", attributes={"gen_ai.operation.name": operation, **attributes}
    )


def find_order(order_id):
    with span("execute_tool", "find_order", {"gen_ai.tool.name": "find_order"}):
        return shop.find_order(order_id)


who = {"gen_ai.agent.name": shop.AGENT, "gen_ai.conversation.id": shop.CONVERSATION, "user.id": shop.USER}
for question in shop.QUESTIONS:
    with suppress(BadRequestError), span("invoke_agent", shop.AGENT, who):
        loop.answer(question, find_order)
