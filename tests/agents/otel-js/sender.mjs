// Sends a span, a log record and a metric with the official SDK, which reads only the environment.

import { metrics, trace } from "@opentelemetry/api";
import { logs } from "@opentelemetry/api-logs";
import { NodeSDK } from "@opentelemetry/sdk-node";

const sdk = new NodeSDK();
sdk.start();

const attributes = { "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 120, "gen_ai.usage.output_tokens": 30 };
trace.getTracer("sender").startActiveSpan("chat", { attributes }, (span) => {
  logs.getLogger("sender").emit({ body: "Reminded kim@example.com about the tandem" });
  metrics.getMeter("sender").createCounter("reminders").add(1);
  span.end();
});

await sdk.shutdown();
