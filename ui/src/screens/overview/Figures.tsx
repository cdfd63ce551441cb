import { Table } from "../../components/Table";
import type { Overview, Percentiles, Sort } from "../../generated/types";
import { atLeast, compact, count, duration, percent, plural, spent, UNKNOWN } from "../../lib/format";
import { Opens, Panel } from "./Panel";

export function Tiles({ overview: { query, totals, duration: took } }: { overview: Overview }) {
  const { runs, finished, failed, tokens, tokens_partial, cost_partial, unpriced } = totals;
  const costNote = unpriced > 0 ? `unknown for ${plural(unpriced, "run")}` : "";
  const tiles: [label: string, figure: string, note: string, terms: string, sort?: Sort][] = [
    ["Runs", count(runs), `${count(finished)} finished`, ""],
    ["Failure rate", percent(failed, finished), `${count(failed)} failed`, "status:failed"],
    ["Median duration", duration(took?.p50 ?? null), `p95 ${duration(took?.p95 ?? null)}`, "", "duration"],
    ["Tokens", atLeast(compact(tokens), tokens_partial), tokens_partial ? "partial" : "input and output", "", "tokens"],
    ["Cost", spent(totals), costNote || (cost_partial ? "partial" : ""), "", "cost"],
  ];
  return (
    <div className="tiles">
      {tiles.map(([label, figure, note, terms, sort]) => (
        <Opens key={label} className="card tile" query={`${query} ${terms}`} sort={sort}>
          <span className="muted small">{label}</span>
          <b className="number line">{figure}</b>
          <span className="muted small line">{note}</span>
        </Opens>
      ))}
    </div>
  );
}

function Times({ label, field, query, of }: { label: string; field: string; query: string; of: Percentiles | null }) {
  const from = (ms: number, text: string) => (
    <Opens query={`${query} ${field}:>=${ms}ms`} sort="duration" label={`List the runs of ${duration(ms)} or more`}>
      {text}
    </Opens>
  );
  return (
    <tr>
      <th scope="row">{label}</th>
      <td>{of ? from(field === "wait_time" ? 1 : 0, count(of.runs)) : "0"}</td>
      <td>{of ? from(of.p50, duration(of.p50)) : UNKNOWN}</td>
      <td>{of ? from(of.p95, duration(of.p95)) : UNKNOWN}</td>
    </tr>
  );
}

export function Durations({ overview }: { overview: Overview }) {
  return (
    <Panel title="Duration" value={overview}>
      {({ query, duration, work_time, wait_time }) => (
        <>
          <Table className="figures" columns={["Time", "Runs", "p50", "p95"]}>
            <Times label="Start to end" field="duration" query={query} of={duration} />
            <Times label="Working" field="work_time" query={query} of={work_time} />
            <Times label="Waiting for people" field="wait_time" query={query} of={wait_time} />
          </Table>
          <p className="footnote">Of the runs that have ended. Waiting counts only those that waited.</p>
        </>
      )}
    </Panel>
  );
}
