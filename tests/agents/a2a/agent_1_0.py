"""The order desk on a2a-sdk 1.x."""

from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette

import order_desk
from front_door import OPTIONS, URL, serve

PATHS = {"JSONRPC": "/rpc", "HTTP+JSON": "/rest"}


def parts(*contents):
    return [Part(text=one) if isinstance(one, str) else new_data_part(one) for one in contents]


class OrderDesk(AgentExecutor):
    async def execute(self, context, event_queue):
        if context.get_user_input() == "hello":
            return await event_queue.enqueue_event(new_text_message(order_desk.GREETING))
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        part = context.message.parts[0]
        given = MessageToDict(part.data) if part.HasField("data") else part.text
        await order_desk.work(
            context.task_id, given, updater, lambda *said: updater.new_agent_message(parts(*said)), parts
        )

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = AgentCard(
    name="Order desk",
    description="Ships and refunds fictional orders.",
    version="1.0.0",
    capabilities=AgentCapabilities(),
    supported_interfaces=[
        AgentInterface(url=URL + PATHS[binding], protocol_binding=binding, protocol_version="1.0")
        for binding in OPTIONS.get("bindings", PATHS)
    ],
)
handler = DefaultRequestHandler(agent_executor=OrderDesk(), task_store=InMemoryTaskStore(), agent_card=card)
routes = create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/rpc")
serve(Starlette(routes=routes + create_rest_routes(handler, path_prefix="/rest")), card)
