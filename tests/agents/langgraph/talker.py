"""An agent whose model streams its answer three characters at a time, and stops in the middle of an address."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk

from agents import ORDER, Scripted, lookup_order
from effects import thread_file

BEFORE = "I found the order, and it left the warehouse this morning. The receipt went to noor.haddad@exa"
AFTER = "mple.net, and the card 4111 1111 1111 1111 was **charged** once."


class Talker(Scripted):
    """A request that says "slowly" gets the rest only once the test has written the thread's `.go` file.

    One that begins with "Say " is repeated.
    """

    async def _astream(self, messages: list[BaseMessage], *_: Any, **__: Any) -> AsyncIterator[ChatGenerationChunk]:
        if calls := self._generate(messages).generations[0].message.tool_calls:
            yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_calls=calls))
            return
        request = [message for message in messages if message.type == "human"][-1]
        for text in [request.text] if request.text.startswith("Say ") else [BEFORE, AFTER]:
            while text is AFTER and "slowly" in request.text and not await asyncio.to_thread(may_go_on):
                await asyncio.sleep(0.05)
            for at in range(0, len(text), 3):
                yield ChatGenerationChunk(message=AIMessageChunk(content=text[at : at + 3]))


def may_go_on() -> bool:
    return thread_file(".go").exists()


talker = create_agent(Talker(turns=[[("lookup_order", ORDER)]]), [lookup_order])
