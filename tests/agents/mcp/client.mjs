// An official TypeScript client, driven by JSON lines: `client.mjs PACKAGE ERA COMMAND...`.
import { createInterface } from "node:readline";

const [name, era, command, ...args] = process.argv.slice(2);
const isSdk = name === "sdk";
const { Client } = await import(isSdk ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(
  isSdk ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
);

const options = era === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new Client({ name: `typescript ${name}`, version: "1" }, options);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const say = (message) => console.log(JSON.stringify(message));
const running = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, cancel } = JSON.parse(line);
  if (cancel) {
    running.get(id).abort();
    continue;
  }
  running.set(id, new AbortController());
  // The older package takes a result schema before the options.
  const schema = isSdk && method === "callTool" ? [undefined] : [];
  // On a busy machine, one test can hold a call for longer than the usual minute.
  client[method](params, ...schema, { signal: running.get(id).signal, timeout: 600_000 }).then(
    (result) => say({ id, result }),
    ({ code, message, data }) => say({ id, result: { error: { code, message, data } } }),
  );
}
await client.close();
