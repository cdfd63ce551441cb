import { GitCompareArrows } from "lucide-react";
import { Button, OnwardButton } from "../components/Button";
import { Notice } from "../components/States";
import type { Degradation, ExecutionView } from "../generated/types";
import { count, plural } from "../lib/format";
import { plain } from "../lib/marks";
import { DEGRADED } from "../lib/words";
import { Line, Marked } from "../text/Marked";
import { compareWithLastGood } from "./compare/data";

const MOST_TOOLS = 3;

function what({ tool, failed_calls: failed, loop_calls: looped }: Degradation) {
  const name = tool || "A tool";
  if (failed === 0) return `${name} was called ${count(looped)} times with the same arguments and result`;
  return `${name} failed${failed > 1 ? ` ${count(failed)} times` : ""}${looped > 0 ? ", in a loop" : ""}`;
}

type Props = { view: ExecutionView; brief: boolean; onStep: (id: string) => void };

/** Why a run that completed is degraded. */
export function Degraded({ view: { summary, degraded_by }, brief, onStep }: Props) {
  const [first, ...others] = degraded_by;
  if (!first) return null;
  const listed = brief ? [] : others.slice(0, MOST_TOOLS - 1);
  const more = others.length - listed.length;
  const action = (
    <>
      {!brief && (
        <Button icon={GitCompareArrows} onPress={() => compareWithLastGood(summary.id)}>
          Compare with last good
        </Button>
      )}
      <OnwardButton onPress={() => onStep(first.step_id)}>Go to the step</OnwardButton>
    </>
  );
  // WebKit does not restyle the notice when a button joins it, so it is drawn anew.
  return (
    <section key={String(brief)} className="outcome" aria-label="Why it is degraded">
      <Notice tone="warning" icon={DEGRADED.icon} action={action}>
        <Line text={`Degraded: ${what(first)}`} className="strong" />
        {first.error && (brief ? <Line text={first.error} /> : <Marked text={first.error} />)}
        {listed.map((other) => (
          <button key={other.tool} type="button" className="link line" onClick={() => onStep(other.step_id)}>
            {plain(what(other))}
          </button>
        ))}
        {!brief && more > 0 && <p className="muted">And {plural(more, "more tool")}.</p>}
      </Notice>
    </section>
  );
}
