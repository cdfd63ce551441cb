// Small graphs, one for each way in which a thread can stop.

import { once } from "node:events";

import { Annotation, END, interrupt, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";

import { record } from "./effects.mjs";

const State = Annotation.Root({
  topic: Annotation(),
  notes: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

const chain = (nodes) => new StateGraph(State).addSequence(nodes).addEdge(START, Object.keys(nodes)[0]);
const note = (text) => () => ({ notes: [text] });

const question = (value, options) => () => {
  const answer = interrupt(value, options);
  record("answer", answer);
  return { notes: [String(answer)] };
};

/** Writes nothing to the state, so its task has no result even when it is done. */
const signOff = (value) => () => record("answer", interrupt(value));

const act =
  (name) =>
  (_, { context }) => {
    record(name, context?.region ?? null);
  };

function postEntry() {
  throw new RangeError("ledger 7 is locked");
}

function payThenRaise() {
  record("pay", interrupt("Pay the supplier?"));
  throw new Error("the receipt could not be filed");
}

function askTwice() {
  record("answers", [interrupt("Refund 5 EUR?"), interrupt("Also close the account?")]);
}

async function waitForEver(_, { signal }) {
  await once(signal, "abort");
}

const responseSchema = z.object({ city: z.string(), boxes: z.int().min(1).max(9) });
const editor = chain({ draft: note("drafted"), review: question("Publish the draft?") }).compile();

export const failing = chain({ plan: note("planned"), post_entry: postEntry }).compile();
export const ask = chain({ plan: note("planned"), ask: question("Which warehouse should ship order 1042?") }).compile();
export const askTyped = chain({ ask: question("Where to, and how many boxes?", { responseSchema }) }).compile();
export const parallel = chain({ legal: signOff("Legal sign-off?") })
  .addNode("finance", signOff("Finance sign-off?"))
  .addEdge(START, "finance")
  .compile();
export const twice = chain({ ask: askTwice }).compile();
export const crashing = chain({ pay: payThenRaise }).compile();
export const shipping = chain({ pack: act("pack"), label: act("label"), ship: act("ship") }).compile();
export const nested = chain({ plan: note("planned"), editor, publish: note("published") }).compile();
export const slow = chain({ plan: note("planned"), wait: waitForEver }).compile();
export const long = chain({ count: note("counted") })
  .addConditionalEdges("count", ({ notes }) => (notes.length >= 130 ? END : "count"))
  .compile();
export const echo = new StateGraph(MessagesAnnotation)
  .addNode("echo", ({ messages }) => ({
    messages: [{ role: "assistant", content: `You said: ${messages.at(-1).text}` }],
  }))
  .addEdge(START, "echo")
  .compile();
