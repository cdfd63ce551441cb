// A record of everything that the graphs' tools really did, for the tests to count.

import { appendFileSync } from "node:fs";

import { getConfig } from "@langchain/langgraph";

export function record(name, value) {
  appendFileSync(`${getConfig().configurable.thread_id}.effects`, `${JSON.stringify([name, value])}\n`);
}
