import type { ReactNode } from "react";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";
import { PARTIAL_COST, PARTIAL_TOKENS } from "../../components/Usage";
import type { Group, Overview } from "../../generated/types";
import { atLeast, compact, count, percent, spent } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Opens, Panel } from "./Panel";

function Rest({ listed, all }: { listed: unknown[]; all: number }) {
  return all > listed.length && <p className="footnote">{count(all - listed.length)} smaller ones are not listed.</p>;
}

export function Causes({ overview }: { overview: Overview }) {
  return (
    <Panel title="Failures by cause" value={overview}>
      {({ causes, all_causes }) => (
        <div className="panel-rows">
          {causes.map(({ query, runs, error, agent, several_agents, last_at }) => (
            <Opens key={query} className="panel-row cause" query={query}>
              <b className="number toned" data-tone="error">
                {count(runs)}×
              </b>
              <Line text={error ?? "The source recorded no reason."} />
              <span className="row muted small">
                <Line text={several_agents ? "Several agents" : (agent ?? "No agent")} />·
                <span>
                  latest <Ago at={last_at} />
                </span>
              </span>
            </Opens>
          ))}
          {causes.length === 0 && <p className="panel-none">No run failed in this period.</p>}
          <Rest listed={causes} all={all_causes} />
        </div>
      )}
    </Panel>
  );
}

function Row({ group: { name, query, totals }, most }: { group: Group; most: number }) {
  const { runs, failed, finished, tokens, tokens_partial, cost_partial } = totals;
  return (
    <tr>
      <th scope="row">
        <Opens className="figure share" query={query}>
          <i style={{ width: `${(100 * (tokens ?? 0)) / most}%` }} />
          <Line text={name ?? "Not named"} />
        </Opens>
      </th>
      <td>
        <Opens query={query}>{count(runs)}</Opens>
      </td>
      <td>
        <Opens query={`${query} status:failed`} label={`${count(failed)} of ${count(finished)} finished`}>
          {percent(failed, finished)}
        </Opens>
      </td>
      <td>
        <Opens query={query} sort="tokens" label={tokens_partial ? PARTIAL_TOKENS : undefined}>
          {atLeast(compact(tokens), tokens_partial)}
        </Opens>
      </td>
      <td>
        <Opens query={query} sort="cost" label={cost_partial ? PARTIAL_COST : undefined}>
          {spent(totals)}
        </Opens>
      </td>
    </tr>
  );
}

type Props = { by: "Agent" | "Model"; groups: Group[]; all: number; aside?: ReactNode };

export function Groups({ by, groups, all, aside }: Props) {
  return (
    <Panel title={`Tokens and cost by ${by.toLowerCase()}`} aside={aside} value={groups}>
      {(listed) =>
        listed.length === 0 ? (
          <p className="panel-none">No run in this period names a model.</p>
        ) : (
          <div className="panel-rows">
            <Table className="figures" columns={[by, "Runs", "Failed", "Tokens", "Cost"]}>
              {listed.map((group) => (
                <Row key={group.query} group={group} most={listed[0]?.totals.tokens || 1} />
              ))}
            </Table>
            <Rest listed={listed} all={all} />
          </div>
        )
      }
    </Panel>
  );
}
