import { ChevronDown, ChevronRight, CircleAlert, Unlink } from "lucide-react";
import { RiskBadge, WordIcon } from "../../../components/Badges";
import type { Detached, TraceRow } from "../../../generated/types";
import { count, duration, plural } from "../../../lib/format";
import { KINDS, STATUSES } from "../../../lib/words";
import { Line } from "../../../text/Marked";
import { Origin } from "../../../text/MaskChip";
import type { TraceState } from "./useTrace";

export const STEP_HEIGHT = 28;
export const stepRowId = (id: string) => `step-${encodeURIComponent(id)}`;

const INDENT = 14;
/** Deeper steps give their depth as a number, to leave room for the name. */
const DEEPEST_INDENT = 10;
const DETACHED: Record<Detached, [string, string]> = {
  orphan: ["Orphan", "Its parent step has not arrived."],
  cycle: ["Cycle", "Its chain of parents leads back to itself."],
};

type Props = { row: TraceRow; index: number; span: number; selected: boolean; trace: TraceState };

function Bar({ row: { offset_ms, duration_ms, status }, span }: Pick<Props, "row" | "span">) {
  if (offset_ms === null || span <= 0) return null;
  const open = duration_ms === null && status !== "completed" && status !== "failed" && status !== "cancelled";
  const length = open ? span - offset_ms : (duration_ms ?? 0);
  return (
    <i
      data-status={status}
      data-open={open}
      style={{ left: `min(${(100 * offset_ms) / span}%, 100% - 2px)`, width: `${(100 * length) / span}%` }}
    />
  );
}

export function StepRow({ row, index, span, selected, trace }: Props) {
  const parent = row.descendants > 0;
  const timing = [
    row.offset_ms !== null && `Starts at ${duration(row.offset_ms)}`,
    row.tokens !== null && plural(row.tokens, "token"),
  ];
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and handles keys
    <div
      id={stepRowId(row.id)}
      className="step-row"
      role="treeitem"
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={parent ? !row.folded : undefined}
      data-failed={row.status === "failed"}
      style={{ top: index * STEP_HEIGHT, height: STEP_HEIGHT }}
      onClick={() => trace.select(row.id)}
    >
      <span className="step-name">
        <span className="guides" style={{ width: Math.min(row.depth, DEEPEST_INDENT) * INDENT }} />
        <span
          className="twisty"
          aria-hidden
          onClick={(event) => {
            if (!parent) return;
            event.stopPropagation();
            trace.toggle(row.id);
          }}
        >
          {parent && (row.folded ? <ChevronRight /> : <ChevronDown />)}
        </span>
        {row.depth > DEEPEST_INDENT && (
          <span className="tab-count" title="Depth">
            {count(row.depth)}
          </span>
        )}
        <WordIcon word={KINDS[row.kind]} />
        <Origin execution={trace.id} step={row.id} tabStops={selected}>
          <Line text={row.name} />
        </Origin>
        {row.status !== "completed" && <WordIcon word={STATUSES[row.status]} status={row.status} />}
        {parent && row.folded && (
          <span className="tab-count" title={`${plural(row.descendants, "step")} inside`}>
            {count(row.descendants)}
          </span>
        )}
        {row.failed_inside && row.status !== "failed" && (
          <span className="toned row" data-tone="error" title="A step inside it failed.">
            <CircleAlert />
          </span>
        )}
        {row.risk === "high" && <RiskBadge risk={row.risk} />}
        {row.detached && (
          <span className="badge" title={DETACHED[row.detached][1]}>
            <Unlink />
            {DETACHED[row.detached][0]}
          </span>
        )}
      </span>
      <span className="waterfall" title={timing.filter(Boolean).join(", ")}>
        <Bar row={row} span={span} />
      </span>
      <span className="step-duration number">{duration(row.duration_ms)}</span>
    </div>
  );
}
