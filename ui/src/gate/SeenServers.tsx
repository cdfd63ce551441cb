import { useState } from "react";
import { Switch } from "react-aria-components";
import { useMayConfigure } from "../access/roles";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Section } from "../components/Layout";
import { Failed } from "../components/States";
import type { ServerTools } from "../generated/types";
import { count, plural } from "../lib/format";
import { useGateServers } from "./data";

/** `server` is as it was when the dialog opened, so that no tool joins the list unseen. */
function AllowReadOnly({ server, onClose }: { server: ServerTools; onClose: () => void }) {
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const chosen = server.read_only.filter((tool) => !leftOut.includes(tool));
  return (
    <Dialog title={`Allow read-only tools on ${server.name}`} onClose={onClose}>
      <ActionForm
        submit={`Allow ${plural(chosen.length, "tool")}`}
        action={() => api.allowReadOnly(server.name, chosen).then(onClose)}
        onCancel={onClose}
      >
        <p>
          The server says that these tools only read, which Watchdesk cannot check. Each one that you leave on gets a
          rule by its name, so a tool that makes the claim later still asks.
        </p>
        <div className="card stack scroll read-only-tools">
          {server.read_only.map((tool) => (
            <Switch
              key={tool}
              className="switch"
              isSelected={chosen.includes(tool)}
              onChange={(on) => setLeftOut(on ? leftOut.filter((other) => other !== tool) : [...leftOut, tool])}
            >
              <i />
              <code>{tool}</code>
            </Switch>
          ))}
        </div>
      </ActionForm>
    </Dialog>
  );
}

export function SeenServers() {
  const may = useMayConfigure();
  const { data: servers, error, refetch } = useGateServers();
  const [allowing, setAllowing] = useState<ServerTools | null>(null);
  return (
    <Section title="Servers that gates have seen">
      <div className="card settings compact">
        {error && <Failed what="the servers" error={error} retry={refetch} />}
        {servers?.length === 0 && (
          <div className="muted">None yet. A server appears here once an agent has connected to it through a gate.</div>
        )}
        {servers?.map((server) => (
          <div key={server.name}>
            <code>{server.name}</code>
            <span className="grow muted">
              {server.tools === 0 ? "No tools seen yet" : `${plural(server.tools, "tool")} seen`}
              {server.read_only.length > 0 && `, ${count(server.read_only.length)} read-only without a rule`}
            </span>
            {may && server.read_only.length > 0 && (
              <Button onPress={() => setAllowing(server)}>Allow read-only tools</Button>
            )}
          </div>
        ))}
      </div>
      {allowing && <AllowReadOnly server={allowing} onClose={() => setAllowing(null)} />}
    </Section>
  );
}
