"""Sends a span, a log record and a metric with the official SDK, whose exporters read only the environment."""

import logging
import os
from importlib import import_module

from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

logging.basicConfig(level=logging.WARNING)
package = "opentelemetry.exporter.otlp.proto." + os.environ["OTEL_EXPORTER_OTLP_PROTOCOL"].partition("/")[0]

traces, logs = TracerProvider(), LoggerProvider()
traces.add_span_processor(BatchSpanProcessor(import_module(f"{package}.trace_exporter").OTLPSpanExporter()))
logs.add_log_record_processor(BatchLogRecordProcessor(import_module(f"{package}._log_exporter").OTLPLogExporter()))
metrics = MeterProvider(
    [PeriodicExportingMetricReader(import_module(f"{package}.metric_exporter").OTLPMetricExporter())]
)

usage = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 120, "gen_ai.usage.output_tokens": 30}
with traces.get_tracer("sender").start_as_current_span("chat", attributes=usage):
    logs.get_logger("sender").emit(body="Reminded kim@example.com about the tandem")
    metrics.get_meter("sender").create_counter("reminders").add(1)

for provider in (traces, logs, metrics):
    provider.shutdown()
