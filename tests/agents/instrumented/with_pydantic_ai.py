from contextlib import suppress

import shop
from pydantic_ai import Agent, ModelHTTPError, ModelRetry

agent = Agent(f"openai:{shop.MODEL}", name=shop.AGENT, instructions=shop.INSTRUCTIONS)


@agent.tool_plain
def find_order(order_id: str) -> dict:
    """Finds an order and who placed it."""
    try:
        return shop.find_order(order_id)
    except TimeoutError as error:
        raise ModelRetry(str(error)) from error


for question in shop.QUESTIONS:
    with suppress(ModelHTTPError):
        agent.run_sync(question, conversation_id=shop.CONVERSATION, metadata={"user_id": shop.USER})
