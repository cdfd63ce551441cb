// The agent of ../instrumented/shop.py. It runs after the lines that `watchdesk connect vercel-ai` gives.
import { openai } from "@ai-sdk/openai";
import { APICallError, generateText, stepCountIs, tool } from "ai";
import { z } from "zod";

let timedOut = false;

const find_order = tool({
  description: "Finds an order and who placed it.",
  inputSchema: z.object({ order_id: z.string() }),
  execute: async ({ order_id }) => {
    if (order_id === "1042" && !timedOut) {
      timedOut = true;
      throw new Error("The warehouse did not answer");
    }
    return { order_id, customer: { name: "Mira Okafor", email: "mira.okafor@example.org" } };
  },
});

for (const prompt of ["Where is order 1042?", "Please cancel order 2077."]) {
  await generateText({
    model: openai("scripted-mini"),
    instructions: "Look the order up before you answer.",
    prompt,
    tools: { find_order },
    stopWhen: stepCountIs(5),
    runtimeContext: { sessionId: "visit-7", userId: "u-4711" },
    telemetry: { functionId: "order_desk", includeRuntimeContext: { sessionId: true, userId: true } },
  }).catch((error) => {
    if (!APICallError.isInstance(error)) throw error;
  });
}
