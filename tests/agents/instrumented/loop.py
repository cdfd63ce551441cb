"""An agent without a framework: a loop around OpenAI's client."""

import json

import shop
from openai import OpenAI

PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "find_order", "parameters": PARAMETERS}}]
client = OpenAI()


def answer(question, find_order):
    messages = [{"role": "system", "content": shop.INSTRUCTIONS}, {"role": "user", "content": question}]
    while True:
        message = client.chat.completions.create(model=shop.MODEL, messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.to_dict())
        for call in message.tool_calls:
            try:
                result = json.dumps(find_order(**json.loads(call.function.arguments)))
            except TimeoutError as error:
                result = str(error)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
