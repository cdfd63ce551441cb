"""A shop's support agent with a scripted model, which sends its traces to the OTLP address in its argument.

On stdin it reads a JSON array of visits. Each has a customer's `record` and `order`, what the customer `says`, the
`calls` that the model makes one after another, and its `reply`.
"""

import json
import sys
from contextlib import suppress
from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic import BaseModel

VISITS = {visit["says"]: visit for visit in json.load(sys.stdin)}
BY_ORDER = {visit["order"]["order_id"]: visit for visit in VISITS.values()}


class Scripted(BaseChatModel):
    model_name: str = "scripted-1"

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        visit = VISITS[next(message.content for message in messages if message.type == "human")]
        turn = sum(message.type == "ai" for message in messages)
        calls = visit["calls"][turn : turn + 1]
        reply = AIMessage(
            content="" if calls else visit["reply"],
            tool_calls=[{"name": name, "args": args, "id": f"call_{turn}"} for name, args in calls],
            usage_metadata={"input_tokens": 1200, "output_tokens": 34, "total_tokens": 1234},
            response_metadata={"model_name": self.model_name},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Account(BaseModel):
    first_name: str
    last_name: str
    street: str
    phone: str
    iban: str
    order_id: str
    product: str
    total: str


class CourierError(Exception):
    pass


@tool
def find_customer(order_id: str) -> dict[str, Any]:
    """Finds who placed an order. LangChain writes the result as JSON."""
    return {"customer": BY_ORDER[order_id]["record"], "order": BY_ORDER[order_id]["order"]}


@tool
def find_account(order_id: str) -> Account:
    """Finds the account that paid for an order. LangChain writes the result as `field='value'`."""
    record, order = BY_ORDER[order_id]["record"], BY_ORDER[order_id]["order"]
    given, _, family = record["name"].partition(" ")
    return Account(first_name=given, last_name=family, street=record["address"]["street"], **record, **order)


@tool
def search_crm(query: str) -> str:
    """Searches the customers by name, and gives Python's own form of the matches."""
    return str([visit["record"] | visit["order"] for visit in VISITS.values() if visit["record"]["name"] == query])


@tool
def change_address(order_id: str, address: str) -> str:
    """Sends an order elsewhere."""
    return f"Order {order_id} now goes to {address}."


@tool
def issue_refund(order_id: str, amount: str, to: str) -> str:
    """Pays an amount back to a card or an account."""
    return f"Refunded {amount} for order {order_id} to {to}."


@tool
def verify_identity(full_name: str, date_of_birth: str, national_id: str) -> str:
    """Checks a person against the register."""
    return f"{full_name} ({date_of_birth}, {national_id}) is verified."


@tool
def send_sms(to: str, text: str) -> str:
    """Sends a text message."""
    raise ToolException(f"The carrier refused the message to {to} with code 30003")


@tool
def book_courier(order_id: str) -> str:
    """Has a return collected."""
    record = BY_ORDER[order_id]["record"]
    raise CourierError(f"No courier can collect {order_id} from {record['name']} at {record['address']['street']}")


def main() -> None:
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    # Only its size ends a batch, so the same traces are cut in two on every machine.
    exporter = OTLPSpanExporter(f"{sys.argv[1]}/v1/traces", timeout=120)
    provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=50_000, schedule_delay_millis=600_000))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    send_sms.handle_tool_error = True
    tools = [find_customer, find_account, search_crm, change_address, issue_refund, verify_identity, send_sms]
    prompt = "You are the support agent of Fernhill Outdoor. Look the customer up before you act."
    agent = create_agent(Scripted(), [*tools, book_courier], system_prompt=prompt, name="support_desk")
    for says, visit in VISITS.items():
        with suppress(CourierError):
            agent.invoke({"messages": [("user", says)]}, {"metadata": {"thread_id": visit["order"]["order_id"]}})
    provider.force_flush(180_000)
    provider.shutdown()


if __name__ == "__main__":
    main()
