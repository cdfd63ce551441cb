"""Small graphs, one for each way in which a thread can stop."""

import asyncio
import operator
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langgraph.config import get_config
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import interrupt
from pydantic import BaseModel, Field

from effects import record, thread_file


class State(TypedDict, total=False):
    topic: str
    notes: Annotated[list[Any], operator.add]


class Delivery(BaseModel):
    city: str
    boxes: int = Field(ge=1, le=9)


def chain(**nodes: Any) -> StateGraph:
    return StateGraph(State).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))


def note(text: str) -> Callable[[State], State]:
    return lambda _: {"notes": [text]}


def question(value: Any, **options: Any) -> Callable[[State], State]:
    def ask(_: State) -> State:
        answer = interrupt(value, **options)
        record("answer", answer.model_dump() if isinstance(answer, BaseModel) else answer)
        return {"notes": [str(answer)]}

    return ask


def act(name: str) -> Callable[[State], None]:
    return lambda _: record(name, get_config()["configurable"].get("region"))


def ask_twice(_: State) -> None:
    record("answers", [interrupt("Refund 5 EUR?"), interrupt("Also close the account?")])


def pay_then_raise(_: State) -> None:
    record("pay", interrupt("Pay the supplier?"))
    raise OSError("the receipt could not be filed")


async def pay_then_hang(_: State) -> None:
    await asyncio.to_thread(record, "pay", interrupt("Pay the supplier?"))
    await asyncio.Event().wait()


def refund_at_todays_price(_: State) -> None:
    """Works its arguments out anew each time that it runs, from a file that a test may write."""
    price = thread_file(".price")
    amount = int(price.read_text()) if price.exists() else 20
    request = {"action_request": {"action": "refund", "args": {"amount": amount}}, "config": {"allow_accept": True}}
    if interrupt([request])[0]["type"] == "accept":
        record("refund", amount)


def report_settings(_: State) -> None:
    interrupt("Go on?")
    config = get_config()
    record("settings", [get_runtime().context, config["configurable"].get("region"), config.get("recursion_limit")])


def post_entry(_: State) -> State:
    raise ValueError("ledger 7 is locked")


async def wait_for_ever(_: State) -> State:
    await asyncio.Event().wait()
    return {}


MAIL = {
    "action_request": {"action": "send_email", "args": {"to": "mira@example.test", "subject": "Order 1042"}},
    "config": {"allow_accept": True, "allow_edit": True, "allow_respond": True, "allow_ignore": True},
    "description": "Check this mail before it leaves.",
}

failing = chain(plan=note("planned"), post_entry=post_entry).compile()
ask = chain(plan=note("planned"), ask=question("Which warehouse should ship order 1042?")).compile()
ask_typed = chain(ask=question("Where to, and how many boxes?", response_schema=Delivery)).compile()
inbox = chain(review=question([MAIL])).compile()
parallel = (
    chain(legal=question("Legal sign-off?"))
    .add_node("finance", question("Finance sign-off?"))
    .add_edge(START, "finance")
    .compile()
)
inbox_bare = chain(review=question(MAIL)).compile()
choice = chain(ask=question(["north", "south"])).compile()
nested_parallel = chain(sign_offs=parallel).compile()
twice = chain(ask=ask_twice).compile()
crashing = chain(pay=pay_then_raise).compile()
hanging = chain(pay=pay_then_hang).compile()
repriced = chain(refund=refund_at_todays_price).compile()
configured = chain(report=report_settings).compile()
shipping = chain(pack=act("pack"), label=act("label"), ship=act("ship")).compile()
editor = chain(draft=note("drafted"), review=question("Publish the draft?")).compile()
nested = chain(plan=note("planned"), editor=editor, publish=note("published")).compile()
at_breakpoint = chain(plan=note("planned"), ship=act("ship")).compile(interrupt_before=["ship"])
two_breakpoints = chain(pack=act("pack"), ship=act("ship")).compile(interrupt_before=["pack", "ship"])
nested_breakpoints = chain(dispatch=two_breakpoints).compile()
slow = chain(plan=note("planned"), wait=wait_for_ever).compile()
long = (
    chain(count=note("counted"))
    .add_conditional_edges("count", lambda state: END if len(state["notes"]) >= 130 else "count")
    .compile()
)
