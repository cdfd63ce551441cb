import { useQuery } from "@tanstack/react-query";
import { GitBranch, ListTree } from "lucide-react";
import { useMemo, useState } from "react";
import { api } from "../../backend";
import { WordIcon } from "../../components/Badges";
import { Split } from "../../components/Split";
import { Empty, Pending } from "../../components/States";
import { SteadyList } from "../../components/SteadyList";
import type { AlignedRow, ComparedStep, Comparison } from "../../generated/types";
import { count, duration, plural } from "../../lib/format";
import { KINDS, STATUSES } from "../../lib/words";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { Guides } from "../trace/TreeMarks";
import { DifferenceList } from "./DifferenceList";
import { ASPECTS, type Pair, SIDES } from "./data";
import { Change } from "./Totals";

const ROW_HEIGHT = 28;
const rowId = (id: string) => `aligned-${encodeURIComponent(id)}`;

type Row = AlignedRow & { id: string };

function remark({ steps: [ours, theirs], differs }: AlignedRow): string {
  if (!ours || !theirs) return ours ? "only in this run" : "only in the other";
  return differs.map((aspect) => ASPECTS[aspect].toLowerCase()).join(", ");
}

function Taken({ step }: { step: ComparedStep | null }) {
  if (!step) return <span className="muted">Not taken</span>;
  return (
    <span className="row number">
      <WordIcon word={STATUSES[step.status]} status={step.status} />
      <span className="line">
        {duration(step.duration_ms)}
        {step.tokens !== null && <span className="muted"> · {count(step.tokens)} tok</span>}
      </span>
    </span>
  );
}

function StepDifferences({ pair, row }: { pair: Pair; row: Row }) {
  const [ours, theirs] = row.steps;
  const { data, error, refetch } = useQuery({
    queryKey: ["live", "compare", pair, row.id],
    queryFn: () => api.compareSteps(pair, [ours?.id ?? null, theirs?.id ?? null]),
  });
  if (!data) return <Pending what="this step" error={error} retry={refetch} />;
  const both = (of: "duration_ms" | "tokens") => row.steps.map((step) => step?.[of] ?? null);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="scroll step-differences" aria-label="Differences of the step" tabIndex={0}>
      <div className="row">
        <h3>
          <Origin execution={pair[ours ? 0 : 1]}>
            <Line text={row.name} />
          </Origin>
        </h3>
        <Change values={both("duration_ms")} format={duration} />
        <Change values={both("tokens")} format={(tokens) => plural(tokens ?? 0, "token")} />
      </div>
      <DifferenceList pair={pair} differences={data} />
    </section>
  );
}

export function Steps({ pair, comparison }: { pair: Pair; comparison: Comparison }) {
  const rows = useMemo(
    () => comparison.rows.map((row) => ({ ...row, id: JSON.stringify(row.steps.map((step) => step?.id)) })),
    [comparison],
  );
  const [chosen, setChosen] = useState<string | null>(null);
  const diverging = rows[comparison.divergence ?? -1];
  const selected = rows.find(({ id }) => id === chosen) ?? diverging ?? rows[0];
  if (!selected) return <Empty icon={ListTree} title="Neither run has steps" />;
  const list = (
    <>
      <div className="aligned-head">
        <span>Step</span>
        <span>{SIDES[0]}</span>
        <span>{SIDES[1]}</span>
      </div>
      <SteadyList
        label="Aligned steps"
        fresh={rows}
        selected={selected.id}
        rowHeight={ROW_HEIGHT}
        rowId={rowId}
        onSelect={({ id }) => setChosen(id)}
      >
        {(row, index, total) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus and handles keys
          <div
            key={row.id}
            id={rowId(row.id)}
            className="list-row step-row aligned-row"
            role="option"
            aria-selected={row.id === selected.id}
            aria-posinset={index + 1}
            aria-setsize={total}
            data-diverges={row.id === diverging?.id}
            style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}
            onClick={() => setChosen(row.id)}
          >
            <span className="row step-name">
              <Guides depth={row.depth} />
              <WordIcon word={KINDS[row.kind]} />
              <Origin execution={pair[row.steps[0] ? 0 : 1]} tabStops={false}>
                <Line text={row.name} className={remark(row) ? "strong" : "muted"} />
              </Origin>
              {row.id === diverging?.id && (
                <span className="badge divergence">
                  <GitBranch /> First divergence
                </span>
              )}
              <span className="line muted small grow">{remark(row)}</span>
            </span>
            <Taken step={row.steps[0]} />
            <Taken step={row.steps[1]} />
          </div>
        )}
      </SteadyList>
    </>
  );
  return (
    <Split
      name="comparison"
      label="Height of the steps"
      stacked
      initial={48}
      first={list}
      second={<StepDifferences key={selected.id} pair={pair} row={selected} />}
    />
  );
}
