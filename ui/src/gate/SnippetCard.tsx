import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { useApp } from "../app/context";
import { go } from "../app/navigation";
import { api } from "../backend";
import { CopyButton } from "../components/Button";
import { Field } from "../components/Field";
import { Segments } from "../components/Segments";
import { Notice, Refusal } from "../components/States";
import type { GatedServer, McpClient } from "../generated/types";
import { createStore } from "../lib/store";

const CLIENTS: [McpClient, string][] = [
  ["claude_desktop", "Claude Desktop"],
  ["cursor", "Cursor"],
  ["vs_code", "VS Code"],
];

/** For a gate in front of `server`, or without one for `watchdesk mcp`. */
function Snippet({ server }: { server: GatedServer | null }) {
  const [client, setClient] = useState<McpClient>("claude_desktop");
  const { address } = useApp().listener;
  const { data: snippet, error } = useQuery({
    queryKey: ["snippet", client, server, address],
    queryFn: () => api.mcpSnippet(client, server),
    placeholderData: keepPreviousData,
    // A command may hold a key.
    gcTime: 0,
  });
  return (
    <>
      <div className="row">
        <Segments label="Client" value={client} options={CLIENTS} onChange={setClient} />
        <span className="muted small grow">
          {snippet && (
            <>
              Add this to <code>{snippet.file}</code>
            </>
          )}
        </span>
        {snippet && <CopyButton text={snippet.json} label="Copy" />}
      </div>
      <Refusal error={error} />
      {snippet && <pre className="code">{snippet.json}</pre>}
      {snippet?.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </>
  );
}

const sought = createStore(false);

export function goToGateCard() {
  go({ screen: "sources" });
  sought.set(true);
}

export function GateCard() {
  const card = useRef<HTMLElement>(null);
  const isSought = sought.useValue();
  useEffect(() => {
    if (!isSought) return;
    sought.set(false);
    card.current?.querySelector("input")?.focus();
    card.current?.scrollIntoView();
  }, [isSought]);
  const [server, setServer] = useState<GatedServer>({ name: "", target: "" });
  return (
    <section ref={card} className="card stack" aria-label="Gate snippet">
      <div>
        <h3>Put a gate in front of a server</h3>
        <p className="muted">
          Its calls are recorded, and wait in the inbox unless a rule allows them. Name the server to get the entry that
          replaces its present one.
        </p>
      </div>
      <div className="fields snippet-fields">
        <Field
          label="Name"
          name="gate-name"
          placeholder="files"
          value={server.name}
          onChange={(name) => setServer({ ...server, name })}
        />
        <Field
          label="Command or URL"
          name="gate-target"
          placeholder="npx -y @modelcontextprotocol/server-filesystem /srv/files"
          value={server.target}
          onChange={(target) => setServer({ ...server, target })}
        />
      </div>
      {server.name.trim() && server.target.trim() && <Snippet server={server} />}
    </section>
  );
}

export function AssistantCard() {
  return (
    <section className="card stack" aria-label="Assistant snippet">
      <div>
        <h3>Let a coding assistant read executions</h3>
        <p className="muted">It sees them masked, and can neither approve, answer nor reveal anything.</p>
      </div>
      <Snippet server={null} />
    </section>
  );
}
