// Tool-calling agents whose model follows a script. Each does what the Python agent of its name does.

import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { getConfig } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";

import { record } from "./effects.mjs";

/** Makes each turn's tool calls in order, then answers. */
class Scripted extends BaseChatModel {
  constructor(turns) {
    super({});
    this.turns = turns;
  }

  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const asked = messages.findLastIndex((message) => message.type === "human");
    const calls = this.turns[messages.slice(asked).filter((message) => message.type === "ai").length] ?? [];
    const message = new AIMessage({
      content: calls.length ? "" : "Order 1042 is **handled**.",
      tool_calls: calls.map(([name, args], index) => ({ name, args, id: `call_${messages.length}_${index}` })),
      usage_metadata: { input_tokens: 40, output_tokens: 12, total_tokens: 52 },
      response_metadata: { model_name: "scripted-1" },
    });
    return { generations: [{ message, text: message.text }] };
  }
}

const order = z.object({ order_id: z.string() });
const refund = order.extend({ amount_cents: z.int() });

const tools = [
  tool(({ order_id }) => JSON.stringify({ order_id, total_cents: 4200 }), { name: "lookup_order", schema: order }),
  tool(
    ({ order_id }) => {
      throw new Error(`The carrier does not know order ${order_id}.`);
    },
    { name: "track_parcel", schema: order },
  ),
  tool(
    ({ order_id, amount_cents }) => {
      record("issue_refund", amount_cents);
      return `refunded ${amount_cents} for ${order_id}`;
    },
    { name: "issue_refund", schema: refund },
  ),
  tool(
    ({ to }) => {
      record("send_email", to);
      return `sent to ${to}`;
    },
    { name: "send_email", schema: z.object({ to: z.string(), subject: z.string() }) },
  ),
  tool(
    ({ table }, { context }) => {
      record("purge", { table, region: context?.region ?? null, dry_run: setting("dry_run") ?? null });
      return "purged";
    },
    { name: "purge", schema: z.object({ table: z.string() }) },
  ),
];

function setting(key) {
  const { configurable, context } = getConfig();
  return configurable[key] ?? context?.[key];
}

const ORDER = { order_id: "1042" };
const REFUND = [
  [["lookup_order", ORDER]],
  [
    ["issue_refund", { ...ORDER, amount_cents: 4200 }],
    ["send_email", { to: "mira@example.test", subject: "Your refund" }],
  ],
];
const interruptOn = {
  issue_refund: { allowedDecisions: ["approve", "edit", "reject", "respond"], argsSchema: z.toJSONSchema(refund) },
  send_email: { allowedDecisions: ["approve", "reject"] },
};

function agent(turns, review, more) {
  const middleware = review ? [humanInTheLoopMiddleware(review)] : [];
  return createAgent({ model: new Scripted(turns), tools, middleware, ...more }).graph;
}

export const support = agent([
  [
    ["lookup_order", ORDER],
    ["track_parcel", ORDER],
  ],
]);
export const refunds = agent(REFUND, { interruptOn });
export const refundsPerCall = agent(REFUND, { interruptOn, interruptMode: "per_call" });

/** Its calls are reviewed only while the run has `needs_review`, which is not in its context schema. */
export const purging = agent(
  ["drafts", "carts", "logs"].map((table) => [["purge", { table }]]),
  { interruptOn: { purge: { allowedDecisions: ["approve", "reject"], when: () => setting("needs_review") === true } } },
  { contextSchema: z.looseObject({ region: z.string().optional() }) },
);
