import { adjust } from "../../app/navigation";
import { useShortcut } from "../../app/shortcuts";
import { Link } from "../../components/Link";
import type { AgentData } from "../../generated/types";
import { count, plural } from "../../lib/format";
import { InClear, kindName } from "./cells";

export const agentKey = ({ source, agent }: AgentData) => `${source}/${agent ?? ""}`;
export const agentName = ({ agent }: AgentData) => agent ?? "No agent named";

export function AgentList({ agents, chosen }: { agents: AgentData[]; chosen: AgentData }) {
  const choose = (agent?: AgentData) => agent && adjust({ inventoryAgent: agentKey(agent) });
  useShortcut("next", () => choose(agents[agents.indexOf(chosen) + 1]));
  useShortcut("previous", () => choose(agents[agents.indexOf(chosen) - 1]));
  return (
    <section className="inventory-agents scroll" aria-label="Agents">
      {agents.map((agent) => {
        const inClear = agent.kinds.reduce((sum, kind) => sum + kind.in_clear, 0);
        return (
          <Link
            key={agentKey(agent)}
            className="inventory-agent"
            aria-current={agent === chosen ? "true" : undefined}
            to={{ screen: "inventory", inventoryAgent: agentKey(agent) }}
            follow={() => choose(agent)}
          >
            <span className="row">
              <b className="line">{agentName(agent)}</b>
              <span className="muted small line grow">{agent.source}</span>
              <span className="muted small runs">{plural(agent.runs, "run")}</span>
            </span>
            <span className="row small">
              {inClear > 0 && <InClear>{count(inClear)} in clear</InClear>}
              <span className="muted line">
                {agent.kinds.map(({ kind }) => kindName(kind)).join(", ") || "Nothing found"}
              </span>
            </span>
          </Link>
        );
      })}
    </section>
  );
}
