import type { ReactNode } from "react";
import { useClock } from "../../app/context";
import { DamagedBadge, StatusBadge } from "../../components/Badges";
import { Section } from "../../components/Layout";
import { Table } from "../../components/Table";
import { Cost, Tokens } from "../../components/Usage";
import type { Comparison, Summary } from "../../generated/types";
import { cost, count, duration, filedAt, totalTokens } from "../../lib/format";
import { Code } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { DifferenceList } from "./DifferenceList";
import { type Pair, SIDES } from "./data";

type Format = (value: number | null) => string;

// A partial figure gives no difference, since what it leaves out may be of any size.
const MEASURES: [string, (run: Summary) => number | null, Format, ((run: Summary) => ReactNode)?][] = [
  ["Duration", (run) => run.duration_ms, duration],
  [
    "Tokens",
    (run) => (run.tokens_partial ? null : totalTokens(run)),
    count,
    (run) => <Tokens text={count(totalTokens(run))} partial={run.tokens_partial} />,
  ],
  ["Cost", (run) => (run.cost_partial ? null : run.cost), cost, (run) => <Cost of={run} />],
  ["Steps", (run) => run.step_count, count],
];

/** How much more this run has than the other. */
export function Change({ values: [ours, theirs], format }: { values: (number | null)[]; format: Format }) {
  if (ours == null || theirs == null || format(Math.abs(ours - theirs)) === format(0)) return null;
  return (
    <span className="tab-count delta number">
      {ours > theirs ? "+" : "−"}
      {format(Math.abs(ours - theirs))}
    </span>
  );
}

export function Totals({ pair, comparison: { runs, tools, differences } }: { pair: Pair; comparison: Comparison }) {
  const clock = useClock();
  const calls = (made: number, failed: number) => `${count(made)}${failed ? ` (${count(failed)} failed)` : ""}`;
  return (
    <div className="sections">
      <Table className="side-by-side" aria-label="Figures" columns={["Figure", ...SIDES]}>
        <tr>
          <th scope="row">Run</th>
          {runs.map((run) => (
            <td key={run.id}>
              <span className="row">
                <StatusBadge status={run.status} degraded={run.degraded} /> {run.damaged && <DamagedBadge />}{" "}
                {clock.second(filedAt(run))}
              </span>
            </td>
          ))}
        </tr>
        {MEASURES.map(([label, of, format, show = (run: Summary) => format(of(run))]) => (
          <tr key={label}>
            <th scope="row">{label}</th>
            <td className="number">
              {show(runs[0])} <Change values={runs.map(of)} format={format} />
            </td>
            <td className="number">{show(runs[1])}</td>
          </tr>
        ))}
        {tools.map(({ name, calls: made, failed }) => (
          <tr key={name}>
            <th scope="row">
              Calls of{" "}
              <Origin execution={pair[made[0] > 0 ? 0 : 1]}>
                <Code text={name} limit={120} />
              </Origin>
            </th>
            <td className="number">
              {calls(made[0], failed[0])} <Change values={made} format={count} />
            </td>
            <td className="number">{calls(made[1], failed[1])}</td>
          </tr>
        ))}
      </Table>
      <Section title="Input and output">
        <DifferenceList pair={pair} differences={differences} />
      </Section>
    </div>
  );
}
