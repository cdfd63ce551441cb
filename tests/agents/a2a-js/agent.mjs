// An order desk on either generation of the official JavaScript SDK. The first word of a task's request picks its script.

import { randomUUID } from "node:crypto";

import express from "express";

const options = JSON.parse(process.env.AGENT_OPTIONS);
const isLegacy = options.version === "0.3";
const sdk = isLegacy ? "a2a-sdk-0.3" : "@a2a-js/sdk";
const [types, server, routes] = await Promise.all(
  [sdk, `${sdk}/server`, `${sdk}/server/express`].map((name) => import(name)),
);

// For each task, the answers that the agent has acted on.
const effects = {};

/** The two generations' ways to write a message and to publish an event. */
const spelling = isLegacy
  ? {
      state: (name) => name,
      message: (text) => ({ kind: "message", messageId: randomUUID(), role: "agent", parts: [{ kind: "text", text }] }),
      text: (message) => message.parts[0].text,
      task: (task) => ({ kind: "task", ...task }),
      update: (update, final) => ({ kind: "status-update", final, ...update }),
    }
  : {
      state: (name) => types.TaskState[`TASK_STATE_${name.toUpperCase().replace("-", "_")}`],
      message: (text) => types.Message.fromJSON({ messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] }),
      text: (message) => message.parts[0].content.value,
      task: (task) => server.AgentEvent.task({ artifacts: [], ...task }),
      update: (update) => server.AgentEvent.statusUpdate(update),
    };

/** A request that says "undated" gets statuses without a time, and one that says "old" a time of a year ago. */
function status(state, request, text) {
  const age = request.includes("old") ? 365 * 86_400_000 : 0;
  const timestamp = request.includes("undated") ? undefined : new Date(Date.now() - age).toISOString();
  return { state: spelling.state(state), timestamp, message: text && spelling.message(text) };
}

const contexts = {};
const executor = {
  async execute({ taskId, contextId, task, userMessage }, bus) {
    const request = spelling.text(task?.history[0] ?? userMessage);
    const end = (state, text) => {
      bus.publish(spelling.update({ taskId, contextId, status: status(state, request, text) }, true));
      bus.finished();
    };
    contexts[taskId] = contextId;
    const submitted = { id: taskId, contextId, status: status("submitted", request), history: [userMessage] };
    bus.publish(spelling.task(task ?? submitted));
    if (task) {
      (effects[taskId] ??= []).push(spelling.text(userMessage));
      // It works on the answer for good, and leaves the state as it was.
      if (request.startsWith("quiet")) await new Promise(() => {});
    } else if (/^(ask|quiet)/.test(request)) {
      return end("input-required", "Which warehouse should ship order 1042?");
    }
    end("completed", "Done.");
  },

  async cancelTask(taskId, bus) {
    bus.publish(spelling.update({ taskId, contextId: contexts[taskId], status: status("canceled", "") }, true));
    bus.finished();
  },
};

const paths = { JSONRPC: "/rpc", "HTTP+JSON": "/rest" };
const interfaces = Object.keys(paths).map((protocolBinding) => ({
  url: options.url + paths[protocolBinding],
  protocolBinding,
  protocolVersion: "1.0",
  tenant: options.tenant,
}));
const about = { name: "Order desk", version: "1.0.0", capabilities: { streaming: options.streaming }, skills: [] };
const card = isLegacy
  ? { ...about, url: `${options.url}/rpc`, protocolVersion: "0.3.0" }
  : types.AgentCard.fromJSON({ ...about, supportedInterfaces: interfaces });

const requestHandler = new server.DefaultRequestHandler(card, new server.InMemoryTaskStore(), executor);
if (options.without?.includes("ListTasks")) {
  const { UnsupportedOperationError } = await import("@a2a-js/sdk/errors");
  requestHandler.listTasks = () => Promise.reject(new UnsupportedOperationError());
}

const handlers = { requestHandler, userBuilder: routes.UserBuilder.noAuthentication };
const app = express();
app.post("/test/calls", (_, response) => response.json([]));
app.post("/test/effects", express.json({ strict: false }), ({ body }, response) => response.json(effects[body] ?? []));
// Both bindings are served whatever the card offers, since the tests themselves speak JSON-RPC.
const offered = interfaces.filter((one) => options.bindings?.includes(one.protocolBinding) ?? true);
const agentCardProvider = async () => (isLegacy ? card : { ...card, supportedInterfaces: offered });
app.use("/.well-known/agent-card.json", routes.agentCardHandler({ agentCardProvider }));
app.use("/rpc", routes.jsonRpcHandler(handlers));
app.use("/rest", routes.restHandler(handlers));
app.listen({ fd: options.socket });
