"""Makes a run of five spans every `steady.py SECONDS`, until stdin ends, and prints the ids of each span.

The SDK and its exporter have their stock settings, and read only the environment.
"""

import logging
import os
import random
import select
import sys
from contextlib import contextmanager
from importlib import import_module

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

logging.basicConfig(level=logging.WARNING)
package = "opentelemetry.exporter.otlp.proto." + os.environ["OTEL_EXPORTER_OTLP_PROTOCOL"].partition("/")[0]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(import_module(f"{package}.trace_exporter").OTLPSpanExporter()))
tracer = provider.get_tracer("steady")


@contextmanager
def span(name, operation):
    number = random.randrange(100_000, 1_000_000)
    text = f"Where is the parcel LOT{number % 10}x{number}? Write to kim{number % 500}@example.com about the tandem."
    attributes = {"gen_ai.operation.name": operation, "input.value": text, "output.value": "It left the depot. " * 20}
    with tracer.start_as_current_span(name, attributes=attributes) as made:
        yield
    print(f"{made.context.trace_id:032x} {made.context.span_id:016x}")


while not select.select([sys.stdin], [], [], float(sys.argv[1]))[0]:
    with span("parcel desk", "invoke_agent"):
        for name, operation in [("chat", "chat"), ("find_parcel", "execute_tool")] * 2:
            with span(name, operation):
                pass
provider.shutdown()
