from contextlib import suppress

import shop
from openai import BadRequestError
from openinference.instrumentation import using_attributes

from agents import Agent, Runner, function_tool

agent = Agent(name=shop.AGENT, model=shop.MODEL, instructions=shop.INSTRUCTIONS, tools=[function_tool(shop.find_order)])
for question in shop.QUESTIONS:
    with suppress(BadRequestError), using_attributes(session_id=shop.CONVERSATION, user_id=shop.USER):
        Runner.run_sync(agent, question)
