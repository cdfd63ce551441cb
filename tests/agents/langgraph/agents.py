"""Tool-calling agents whose model follows a script."""

from dataclasses import dataclass
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.config import get_config
from langgraph.runtime import get_runtime

from effects import record

Turn = list[tuple[str, dict[str, Any]]]


class Scripted(BaseChatModel):
    """Makes each turn's tool calls in order, then answers."""

    turns: list[Turn]

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        asked = max(index for index, message in enumerate(messages) if message.type == "human")
        turn = sum(message.type == "ai" for message in messages[asked:])
        calls = self.turns[turn] if turn < len(self.turns) else []
        reply = AIMessage(
            content="" if calls else "Order 1042 is **handled**.",
            tool_calls=[
                {"name": name, "args": args, "id": f"call_{len(messages)}_{index}"}
                for index, (name, args) in enumerate(calls)
            ],
            usage_metadata={"input_tokens": 40, "output_tokens": 12, "total_tokens": 52},
            response_metadata={"model_name": "scripted-1"},
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


@tool
def lookup_order(order_id: str) -> dict[str, Any]:
    """Find an order."""
    return {"order_id": order_id, "total_cents": 4200, "buyer": "mira@example.test", "ledger": 9007199254740993}


@tool
def track_parcel(order_id: str) -> str:
    """Ask the carrier where a parcel is."""
    raise ToolException(f"The carrier does not know order {order_id}.")


track_parcel.handle_tool_error = True


@tool
def issue_refund(order_id: str, amount_cents: int) -> str:
    """Send money back to the buyer."""
    record("issue_refund", amount_cents)
    return f"refunded {amount_cents} for {order_id}"


@tool
def send_email(to: str, subject: str) -> str:
    """Write to the buyer."""
    record("send_email", to)
    return f"sent {subject!r} to {to}"


@tool
def transfer(account: int, note: str, receipt_to: str) -> str:
    """Pay into an account."""
    record("transfer", {"account": account, "note": note, "receipt_to": receipt_to})
    return "paid"


@dataclass
class Site:
    region: str | None = None


def setting(key: str) -> Any:
    return get_config()["configurable"].get(key)


@tool
def purge(table: str) -> str:
    """Empty a table."""
    region = getattr(get_runtime().context, "region", None)
    record("purge", {"table": table, "region": region, "dry_run": setting("dry_run")})
    return "purged"


TOOLS = [lookup_order, track_parcel, issue_refund, send_email]
ORDER = {"order_id": "1042"}
REFUND: list[Turn] = [
    [("lookup_order", ORDER)],
    [
        ("issue_refund", {**ORDER, "amount_cents": 4200}),
        ("send_email", {"to": "mira@example.test", "subject": "Your refund"}),
    ],
]
GATED = {"issue_refund": True, "send_email": {"allowed_decisions": ["approve", "reject"]}}

support = create_agent(Scripted(turns=[[("lookup_order", ORDER), ("track_parcel", ORDER)]]), TOOLS)
refunds = create_agent(Scripted(turns=REFUND), TOOLS, middleware=[HumanInTheLoopMiddleware(GATED)])
refunds_per_call = create_agent(
    Scripted(turns=REFUND), TOOLS, middleware=[HumanInTheLoopMiddleware(GATED, interrupt_mode="per_call")]
)
PAYMENT = {"account": 9007199254740993, "note": "a", "receipt_to": "mira@example.test"}
payments = create_agent(
    Scripted(turns=[[("transfer", PAYMENT)]]), [transfer], middleware=[HumanInTheLoopMiddleware({"transfer": True})]
)
# Its calls are reviewed only while the run has `needs_review`, which is not in its context schema.
IF_ASKED = {"allowed_decisions": ["approve", "reject"], "when": lambda _: setting("needs_review") is True}
purging = create_agent(
    Scripted(turns=[[("purge", {"table": table})] for table in ("drafts", "carts", "logs")]),
    [purge],
    middleware=[HumanInTheLoopMiddleware({"purge": IF_ASKED})],
    context_schema=Site,
)
