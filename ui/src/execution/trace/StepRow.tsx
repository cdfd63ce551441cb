import { ArrowUpRight, ChevronDown, ChevronRight, CircleAlert, CircleX, Repeat, StickyNote } from "lucide-react";
import { memo } from "react";
import { showExecution } from "../../app/destinations";
import { RiskBadge, WordIcon } from "../../components/Badges";
import type { StepKind, StepUsage, TraceRow } from "../../generated/types";
import { atLeast, compact, count, duration, plural, spent, totalTokens } from "../../lib/format";
import { plain } from "../../lib/marks";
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

function Usage({ usage, ofLoop }: { usage: StepUsage; ofLoop: boolean }) {
  const { input_tokens: read, output_tokens: written } = usage;
  const title = `Tokens in ${count(read)}, out ${count(written)}${ofLoop ? ", by the model calls in the loop" : ""}`;
  return (
    <span className="step-usage number" title={title}>
      {totalTokens(usage) !== null && <span>{atLeast(compact(totalTokens(usage)), usage.tokens_partial)} tok</span>}
      {usage.cost !== null && <span>{spent(usage)}</span>}
    </span>
  );
}

/** What went wrong here, as an icon and a word. */
function Trouble({ row: { id, status, made_good, repeats }, trace }: Pick<Props, "row" | "trace">) {
  const help = made_good
    ? "It failed, and a later call of the tool did not."
    : "No later call of the tool made it good.";
  return (
    <>
      {made_good === null ? (
        status !== "completed" && <WordIcon word={STATUSES[status]} status={status} />
      ) : (
        <span className="badge" data-tone={made_good ? undefined : "error"} title={help}>
          <CircleX />
          {made_good ? "Failed, retried" : "Tool error"}
        </span>
      )}
      {repeats && (
        <button
          type="button"
          className="badge"
          data-tone="warning"
          tabIndex={-1}
          title={`Called with the same arguments and result. Click to ${repeats.folded ? "show" : "fold"} the repeats.`}
          onClick={() => trace.toggleLoop(id)}
        >
          <Repeat />
          Loop ×{count(repeats.calls)}
        </button>
      )}
    </>
  );
}

/** Scrolling draws only the rows that come into view. */
export const StepRow = memo(function StepRow({ row, index, span, selected, trace }: Props) {
  const parent = row.descendants > 0;
  const isLoop = row.repeats !== null && (row.repeats.folded || !parent);
  const folded = isLoop ? row.repeats?.folded : row.folded;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and handles keys
    <div
      id={stepRowId(row.id)}
      className="list-row step-row"
      role="treeitem"
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={parent || isLoop ? !folded : undefined}
      data-kind={row.kind}
      data-failed={row.status === "failed" && !row.made_good}
      data-wrapper={row.is_wrapper}
      style={{ top: index * STEP_HEIGHT, height: STEP_HEIGHT }}
      onClick={() => trace.select(row.id)}
    >
      <span className="row step-name">
        <Guides depth={row.depth} />
        <span
          className="twisty"
          aria-hidden
          onClick={(event) => {
            if (!parent && !isLoop) return;
            event.stopPropagation();
            (isLoop ? trace.toggleLoop : trace.toggle)(row.id);
          }}
        >
          {(parent || isLoop) && (folded ? <ChevronRight /> : <ChevronDown />)}
        </span>
        <DeepMark depth={row.depth} />
        <WordIcon word={KINDS[row.kind]} />
        <Origin execution={trace.id} step={row.id} tabStops={selected}>
          <Line text={row.name} className="step-title" />
        </Origin>
        <Trouble row={row} trace={trace} />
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
        {row.notes > 0 && (
          <span className="row muted" title={plural(row.notes, "note")}>
            <StickyNote />
          </span>
        )}
        <span className="step-rest">
          <span className="step-detail" title={row.detail === null ? undefined : plain(row.detail)}>
            {row.detail !== null && (
              <Origin execution={trace.id} step={row.id} tabStops={false}>
                <Line text={row.detail} />
              </Origin>
            )}
          </span>
          {row.usage && <Usage usage={row.usage} ofLoop={row.repeats?.folded ?? false} />}
        </span>
      </span>
      <span className="waterfall" title={row.offset_ms === null ? undefined : `Starts at ${duration(row.offset_ms)}`}>
        <Bar row={row} span={span} />
      </span>
      <span className="step-duration number">{duration(row.duration_ms)}</span>
    </div>
  );
});
