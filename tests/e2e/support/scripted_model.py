"""A model server on loopback that plays one script through OpenAI's two APIs and Gemini's.

The question picks a run of the script, and the number of tool results in the request picks the turn.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted-mini"
SNAPSHOT = f"{MODEL}-2026-03-01"
CUSTOMER, EMAIL = "Mira Okafor", "mira.okafor@example.org"
ANSWER = "Your tandem left Leeds this morning."
REFUSAL = "The prompt was blocked by the content filter"


@dataclass(frozen=True)
class Turn:
    """`input` includes `cached`, and `output` includes `thinking`."""

    input: int
    cached: int
    output: int
    thinking: int
    # The order for which the model calls `find_order`. Without one it answers.
    order: str | None = None


# The first look-up of 1042 times out in the agent, and the model asks again. A turn past the last is refused.
SCRIPT = {
    "Where is order 1042?": [
        Turn(10_000, 9_000, 1_000, 900, order="1042"),
        Turn(11_000, 8_000, 300, 200, order="1042"),
        Turn(12_000, 7_000, 50, 0),
    ],
    "Please cancel order 2077.": [Turn(2_000, 1_000, 400, 300, order="2077")],
}


def arguments(turn):
    return {"order_id": turn.order}


def chat_completion(turn, number):
    call = {"name": "find_order", "arguments": json.dumps(arguments(turn))}
    calls = {"content": None, "tool_calls": [{"id": f"call_{number}", "type": "function", "function": call}]}
    message, reason = (calls, "tool_calls") if turn.order else ({"content": ANSWER}, "stop")
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": SNAPSHOT,
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": turn.input,
            "completion_tokens": turn.output,
            "total_tokens": turn.input + turn.output,
            "prompt_tokens_details": {"cached_tokens": turn.cached},
            "completion_tokens_details": {"reasoning_tokens": turn.thinking},
        },
    }


def response(turn, number):
    call = {"type": "function_call", "call_id": f"call_{number}", "name": "find_order"}
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    message = {"type": "message", "role": "assistant", "content": [text]}
    item = call | {"arguments": json.dumps(arguments(turn))} if turn.order else message
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1_790_000_000,
        "status": "completed",
        "model": SNAPSHOT,
        "output": [{"id": f"item_{number}", "status": "completed", **item}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": turn.input,
            "output_tokens": turn.output,
            "total_tokens": turn.input + turn.output,
            "input_tokens_details": {"cached_tokens": turn.cached, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": turn.thinking},
        },
    }


def generated_content(turn, number):
    part = {"functionCall": {"name": "find_order", "args": arguments(turn)}} if turn.order else {"text": ANSWER}
    return {
        "responseId": f"gen-{number}",
        "modelVersion": SNAPSHOT,
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": turn.input,
            "cachedContentTokenCount": turn.cached,
            # Gemini counts thoughts apart from the answer.
            "candidatesTokenCount": turn.output - turn.thinking,
            "thoughtsTokenCount": turn.thinking,
            "totalTokenCount": turn.input + turn.output,
        },
    }


# The end of each API's path, what marks a tool's result in its requests, and its answer.
APIS = [
    ("/chat/completions", '"role": "tool"', chat_completion),
    ("/responses", '"function_call_output"', response),
    (":generateContent", '"functionResponse"', generated_content),
]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.dumps(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        result_mark, answer = next(api[1:] for api in APIS if self.path.endswith(api[0]))
        turns = next(turns for question, turns in SCRIPT.items() if question in asked)
        done, statuses = asked.count(result_mark), self.server.statuses
        if not statuses:
            self.refuse(429, "Too many requests")
        elif done == len(turns):
            self.refuse(400, REFUSAL)
        else:
            self.reply(200, answer(turns[done], len(statuses)))

    def refuse(self, status, message):
        self.reply(status, {"error": {"code": status, "message": message}})

    def reply(self, status, document):
        self.server.statuses.append(status)
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """Turns the first request away, so that the provider's client retries. `statuses` has every answer's status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.statuses = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
