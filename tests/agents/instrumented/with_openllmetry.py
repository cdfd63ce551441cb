from contextlib import suppress

import loop
import shop
from openai import BadRequestError
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent, tool

find_order = tool(name="find_order")(shop.find_order)


@agent(name=shop.AGENT)
def answer(question):
    return loop.answer(question, find_order)


Traceloop.set_association_properties({"session_id": shop.CONVERSATION, "user_id": shop.USER})
for question in shop.QUESTIONS:
    with suppress(BadRequestError):
        answer(question)
