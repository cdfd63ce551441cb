"""A week of a LangChain support agent with a scripted model, traced by OpenInference and written as one OTLP request.

With --incident, release 2.14 breaks `lookup_invoice` for the customers on the enterprise plan. The agent tries again
and apologises, or runs into the recursion limit. What happened to each run is printed as a line of JSON.
"""

import argparse
import json
import random
import time
import uuid
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool
from langgraph.errors import GraphRecursionError
from openinference.instrumentation import using_attributes
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

WEEK = 7 * 86_400
# The share of the week that has passed when 2.14 is released.
RELEASED = 0.65
# What the tools answer in turn. An exception is raised.
results = []


def answer():
    result = results.pop(0)
    if isinstance(result, Exception):
        raise result
    return result


@tool
def lookup_invoice(invoice: str) -> dict:
    """Finds an invoice."""
    return answer()


@tool
def search_help(query: str) -> str:
    """Searches the help centre."""
    return answer()


@tool
def list_orders(page: int) -> dict:
    """Lists the customer's orders."""
    return answer()


@tool
def export_status(job: str) -> dict:
    """Says how far an export is."""
    return answer()


TOOLS = [lookup_invoice, search_help, list_orders, export_status]
for one in TOOLS:
    one.handle_tool_error = True


class Scripted(BaseChatModel):
    calls: tuple = ()
    last_word: str = ""
    model_name: str = "gpt-4.1-mini"

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        done = sum(isinstance(message, ToolMessage) for message in messages)
        calls = [{"name": name, "args": args, "id": f"call_{uuid.uuid4().hex}"} for name, args in self.calls[done:][:1]]
        read = 900 + 150 * done
        usage = {"input_tokens": read, "output_tokens": 40, "total_tokens": read + 40}
        message = AIMessage("" if calls else self.last_word, tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


def script(rng, is_broken):
    """What happens, the question, each call with its result, and the last word."""
    invoice, topic = f"INV-{rng.randrange(10_000, 99_999)}", rng.choices(range(4), [5, 2, 1, 1])[0]
    if topic == 0:
        question, lookup = f"Why is invoice {invoice} higher than usual?", ("lookup_invoice", {"invoice": invoice})
        if is_broken:
            error = ToolException(f"billing API returned 422: unknown field 'po_number' on invoice {invoice}")
            tries = rng.choice([1, 2, 2, 4, 4, 20])
            return "broken", question, [(*lookup, error)] * tries, "I am sorry, I cannot see that invoice right now."
        timeouts = [(*lookup, ToolException("timed out after 5 s"))] * (rng.random() < 0.12)
        found = (*lookup, {"total": rng.randrange(40, 900), "extra_seats": 2})
        return "retried" if timeouts else "plain", question, [*timeouts, found], "Two seats were added last month."
    if topic == 1:
        article = "Error 403: the export failed because the token has expired. Create a new token and try again."
        return "reads", "What does error 403 mean?", [("search_help", {"query": "403"}, article)], "Renew your token."
    if topic == 2:
        pages = [("list_orders", {"page": page}, {"orders": [page], "more": page < 5}) for page in range(1, 6)]
        return "pages", "How many orders have I placed?", pages, "Five."
    states = ["pending"] * rng.randrange(2, 7) + ["done"]
    polls = [("export_status", {"job": invoice.replace("INV", "job")}, {"state": state}) for state in states]
    return "polls", "Is my export ready?", polls, "Yes, it is ready."


def week(runs, seed, has_incident):
    rng, model, began = random.Random(seed), Scripted(), time.time() - WEEK - 3600
    agent = create_agent(model, TOOLS, system_prompt="You help our customers with their accounts.", name="support")
    exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource({"service.name": "helpdesk"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    for share in sorted(rng.random() for _ in range(runs)):
        user, revision = rng.randrange(60), "2.14" if share > RELEASED else "2.13"
        plan, region = ["free", "team", "enterprise"][user % 3], ["eu", "us"][user // 3 % 2]
        story, question, calls, model.last_word = script(
            rng, has_incident and (revision, plan) == ("2.14", "enterprise")
        )
        model.calls, results[:] = [call[:2] for call in calls], [call[2] for call in calls]
        metadata = {"plan": plan, "region": region, "ticket": str(uuid.uuid4())}
        with using_attributes(user_id=f"u-{user}", session_id=str(uuid.uuid4()), tags=[rng.choice(["web", "app"])]):
            try:
                agent.invoke({"messages": [("user", question)]}, {"metadata": metadata, "recursion_limit": 16})
            except GraphRecursionError:
                story = "crashed"
        request = encode_spans(exporter.get_finished_spans())
        exporter.clear()
        [sent] = request.resource_spans
        for key, value in {"service.version": revision, "deployment.environment.name": "production"}.items():
            sent.resource.attributes.add(key=key).value.string_value = value
        shift = int((began + share * WEEK - time.time()) * 1e9)
        for span in sent.scope_spans[0].spans:
            span.start_time_unix_nano += shift
            span.end_time_unix_nano += shift
            for event in span.events:
                event.time_unix_nano += shift
        print(json.dumps({"id": span.trace_id.hex(), "story": story, "user": f"u-{user}"}))
        yield request.SerializeToString()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--incident", action="store_true")
    options = parser.parse_args()
    options.out.write_bytes(b"".join(week(options.runs, options.seed, options.incident)))
