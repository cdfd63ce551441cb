// Makes a run of five spans every `steady.mjs SECONDS`, until stdin ends, and prints the ids of each span.
// The SDK and its exporter have their stock settings, and read only the environment.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import { trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";

const sdk = new NodeSDK();
sdk.start();
const tracer = trace.getTracer("steady");

function span(name, operation, inside) {
  const number = randomInt(100_000, 1_000_000);
  const text = `Where is the parcel LOT${number % 10}x${number}? Write to kim${number % 500}@example.com about the tandem.`;
  const attributes = { "gen_ai.operation.name": operation, "input.value": text, "output.value": "It left the depot. ".repeat(20) };
  tracer.startActiveSpan(name, { attributes }, (made) => {
    inside?.();
    made.end();
    console.log(made.spanContext().traceId, made.spanContext().spanId);
  });
}

function run() {
  span("parcel desk", "invoke_agent", () => {
    for (let turn = 0; turn < 2; turn++) {
      span("chat", "chat");
      span("find_parcel", "execute_tool");
    }
  });
}

const timer = setInterval(run, Number(process.argv[2]) * 1000);
await once(process.stdin.resume(), "end");
clearInterval(timer);
await sdk.shutdown();
