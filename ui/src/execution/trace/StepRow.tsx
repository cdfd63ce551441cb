import { ArrowUpRight, ChevronDown, ChevronRight, CircleAlert } from "lucide-react";
import { memo } from "react";
import { showExecution } from "../../app/destinations";
import { RiskBadge, WordIcon } from "../../components/Badges";
import type { StepKind, TraceRow } from "../../generated/types";
import { count, duration, plural } from "../../lib/format";
import { KINDS, STATUSES } from "../../lib/words";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { DeepMark, DetachedBadge, Guides } from "./TreeMarks";
import type { TraceState } from "./useTrace";

export const STEP_HEIGHT = 28;
export const stepRowId = (id: string) => `step-${encodeURIComponent(id)}`;

const HANDOVERS: Partial<Record<StepKind, string>> = { transfer: "Hands over", delegation: "Sub-task" };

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

/** Says that work passes to another agent here, and leads to that agent's run if it is in the cache. */
function Handover({ row: { kind, child }, tabStop }: { row: TraceRow; tabStop: boolean }) {
  const [label, id] = [HANDOVERS[kind], child?.id];
  if (!id)
    return (
      label && (
        <span className="badge" title={KINDS[kind].help}>
          {label}
        </span>
      )
    );
  return (
    <button
      type="button"
      className="badge"
      title="Open the run that this step started"
      tabIndex={tabStop ? 0 : -1}
      onKeyDown={(event) => event.stopPropagation()}
      onClick={(event) => {
        event.stopPropagation();
        showExecution(id);
      }}
    >
      Open its run <ArrowUpRight />
    </button>
  );
}

/** Scrolling draws only the rows that come into view. */
export const StepRow = memo(function StepRow({ row, index, span, selected, trace }: Props) {
  const parent = row.descendants > 0;
  const timing = [
    row.offset_ms !== null && `Starts at ${duration(row.offset_ms)}`,
    row.tokens !== null && plural(row.tokens, "token"),
  ];
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and handles keys
    <div
      id={stepRowId(row.id)}
      className="list-row step-row"
      role="treeitem"
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={parent ? !row.folded : undefined}
      data-kind={row.kind}
      data-failed={row.status === "failed"}
      style={{ top: index * STEP_HEIGHT, height: STEP_HEIGHT }}
      onClick={() => trace.select(row.id)}
    >
      <span className="row step-name">
        <Guides depth={row.depth} />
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
        <DeepMark depth={row.depth} />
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
        <DetachedBadge detached={row.detached} of="step" />
        <Handover row={row} tabStop={selected} />
      </span>
      <span className="waterfall" title={timing.filter(Boolean).join(", ")}>
        <Bar row={row} span={span} />
      </span>
      <span className="step-duration number">{duration(row.duration_ms)}</span>
    </div>
  );
});
