"""The order desk on a2a-sdk 0.3."""

from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, DataPart, Part, TextPart
from a2a.utils import new_agent_text_message, new_task

import order_desk
from front_door import URL, serve


def parts(*contents):
    return [Part(TextPart(text=one) if isinstance(one, str) else DataPart(data=one)) for one in contents]


class OrderDesk(AgentExecutor):
    async def execute(self, context, event_queue):
        if context.get_user_input() == "hello":
            return await event_queue.enqueue_event(new_agent_text_message(order_desk.GREETING))
        if context.current_task is None:
            await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        part = context.message.parts[0].root
        given = part.data if isinstance(part, DataPart) else part.text
        await order_desk.work(
            context.task_id, given, updater, lambda *said: updater.new_agent_message(parts(*said)), parts
        )

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    name="Order desk",
    description="Ships and refunds fictional orders.",
    version="1.0.0",
    url=URL + "/rpc/",
    capabilities=AgentCapabilities(),
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    skills=[],
)
handler = DefaultRequestHandler(OrderDesk(), InMemoryTaskStore())
serve(A2AStarletteApplication(card, handler).build(rpc_url="/rpc/"), card)
