import asyncio
from contextlib import suppress

import shop
from google.adk.agents import Agent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai import errors, types

agent = Agent(
    name=shop.AGENT,
    model=Gemini(model=shop.MODEL, retry_options=types.HttpRetryOptions(attempts=2, initial_delay=0.01, jitter=0.01)),
    instruction=shop.INSTRUCTIONS,
    tools=[shop.find_order],
    on_tool_error_callback=lambda error, **_: {"error": str(error)},
    # As in the other frameworks, a question is asked without the earlier ones.
    include_contents="none",
)


async def main():
    runner = InMemoryRunner(agent, app_name="shop")
    await runner.session_service.create_session(app_name="shop", user_id=shop.USER, session_id=shop.CONVERSATION)
    for question in shop.QUESTIONS:
        message = types.UserContent(question)
        with suppress(errors.ClientError):
            async for _ in runner.run_async(user_id=shop.USER, session_id=shop.CONVERSATION, new_message=message):
                pass


asyncio.run(main())
