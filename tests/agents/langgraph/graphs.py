"""Small graphs, one for each way in which a thread can stop."""

import asyncio
import operator
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, Field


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
    return lambda _: {"notes": [str(interrupt(value, **options))]}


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
editor = chain(draft=note("drafted"), review=question("Publish the draft?")).compile()
nested = chain(plan=note("planned"), editor=editor, publish=note("published")).compile()
at_breakpoint = chain(plan=note("planned"), ship=note("shipped")).compile(interrupt_before=["ship"])
slow = chain(plan=note("planned"), wait=wait_for_ever).compile()
long = (
    chain(count=note("counted"))
    .add_conditional_edges("count", lambda state: END if len(state["notes"]) >= 130 else "count")
    .compile()
)
