from contextlib import suppress

import shop
from langchain.agents import create_agent
from langchain_core.tools import ToolException, tool
from langchain_openai import ChatOpenAI
from openai import BadRequestError


@tool
def find_order(order_id: str) -> dict:
    """Finds an order and who placed it."""
    try:
        return shop.find_order(order_id)
    except TimeoutError as error:
        raise ToolException(str(error)) from error


find_order.handle_tool_error = True
agent = create_agent(ChatOpenAI(model=shop.MODEL), [find_order], system_prompt=shop.INSTRUCTIONS, name=shop.AGENT)
# Only Langfuse's lines make callbacks, and it has its own names for the ids.
callbacks = globals().get("callbacks")
names = ("langfuse_session_id", "langfuse_user_id") if callbacks else ("thread_id", "user_id")
metadata = dict(zip(names, (shop.CONVERSATION, shop.USER), strict=True))
for question in shop.QUESTIONS:
    with suppress(BadRequestError):
        agent.invoke({"messages": [("user", question)]}, {"callbacks": callbacks, "metadata": metadata})
