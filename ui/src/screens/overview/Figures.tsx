import { ArrowDown, ArrowUp } from "lucide-react";
import { useClock } from "../../app/context";
import { Table } from "../../components/Table";
import type { Before, Overview, Percentiles, Sort } from "../../generated/types";
import { atLeast, compact, count, duration, percent, plural, spent, UNKNOWN } from "../../lib/format";
import { Opens, Panel } from "./Panel";

type Period = Pick<Overview, "totals" | "duration">;
type Tile = {
  label: string;
  /** What the periods are compared by. Null if it is partial, since two lower bounds give no direction. */
  amount: (period: Period) => number | null;
  figure: (period: Period) => string;
  note: (period: Period) => string;
  terms?: string;
  sort?: Sort;
};

const rate = (label: string, outcome: "failed" | "degraded", terms: string): Tile => ({
  ...{ label, terms },
  amount: ({ totals }) => (totals.finished > 0 ? totals[outcome] / totals.finished : null),
  figure: ({ totals }) => percent(totals[outcome], totals.finished),
  note: ({ totals }) => `${count(totals[outcome])} ${outcome}`,
});

const TILES: Tile[] = [
  {
    label: "Runs",
    amount: ({ totals }) => totals.runs,
    figure: ({ totals }) => count(totals.runs),
    note: ({ totals }) => `${count(totals.finished)} finished`,
  },
  rate("Failure rate", "failed", "status:failed"),
  rate("Degraded", "degraded", "is:degraded"),
  {
    label: "Median duration",
    amount: (period) => period.duration?.p50 ?? null,
    figure: (period) => duration(period.duration?.p50 ?? null),
    note: (period) => `p95 ${duration(period.duration?.p95 ?? null)}`,
    sort: "duration",
  },
  {
    label: "Tokens",
    amount: ({ totals }) => (totals.tokens_partial ? null : totals.tokens),
    figure: ({ totals }) => atLeast(compact(totals.tokens), totals.tokens_partial),
    note: ({ totals }) => (totals.tokens_partial ? "partial" : "input and output"),
    sort: "tokens",
  },
  {
    label: "Cost",
    amount: ({ totals }) => (totals.cost_partial ? null : totals.cost),
    figure: ({ totals }) => spent(totals),
    note: ({ totals: { unpriced, cost_partial } }) =>
      unpriced > 0 ? `unknown for ${plural(unpriced, "run")}` : cost_partial ? "partial" : "",
    sort: "cost",
  },
];

function Change({ tile, now, before }: { tile: Tile; now: Period; before: Before }) {
  const clock = useClock();
  if (before.totals.runs === 0) return <span className="tile-change muted small line">no runs before</span>;
  const [from, to, was] = [tile.amount(before), tile.amount(now), tile.figure(before)];
  const hasMoved = from !== null && to !== null && was !== tile.figure(now);
  const [Icon, word] = hasMoved && to > from ? [ArrowUp, "up"] : [ArrowDown, "down"];
  const period = `${clock.minute(before.start)} to ${clock.minute(before.end)}: ${was}, ${tile.note(before)}`;
  return (
    <Opens
      className="tile-change small line"
      query={`${before.query} ${tile.terms ?? ""}`}
      sort={tile.sort}
      label={period}
    >
      {hasMoved && <Icon aria-hidden />} {hasMoved ? `${word} from ${was}` : `${was} before`}
    </Opens>
  );
}

export function Tiles({ overview }: { overview: Overview }) {
  return (
    <div className="tiles">
      {TILES.map((tile) => (
        <div key={tile.label} className="card">
          <Opens className="tile" query={`${overview.query} ${tile.terms ?? ""}`} sort={tile.sort}>
            <span className="muted small">{tile.label}</span>
            <b className="number line">{tile.figure(overview)}</b>
            <span className="muted small">{tile.note(overview)}</span>
          </Opens>
          {overview.before && <Change tile={tile} now={overview} before={overview.before} />}
        </div>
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
