import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { currentPlace, usePlace } from "../../app/navigation";
import { keysOf } from "../../app/shortcuts";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import { useVirtualRows } from "../../components/ListBox";
import { Failed, Loading } from "../../components/States";
import { duration, plural } from "../../lib/format";
import { STEP_HEIGHT, StepRow, stepRowId } from "./StepRow";
import type { TraceState } from "./useTrace";

export const TREE_ID = "trace";
const WRAPPERS = `A wrapper is a step that a framework adds around your agents, models and tools. Key: ${keysOf("wrappers")}`;
const STRIDE = 100;
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -1e9, End: 1e9 };

/** Only a few hundred rows around the visible ones ever leave the engine. */
export function TraceTree({ trace }: { trace: TraceState }) {
  const { id, folding, jump, setJump } = trace;
  const { step } = usePlace();
  const scroller = useRef<HTMLDivElement>(null);
  const [offset, setOffset] = useState(0);
  const query = useQuery({
    queryKey: ["live", "trace", id, folding, offset],
    queryFn: () => api.traceRows(id, folding, offset, 4 * STRIDE),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { data: page, error, refetch, isPlaceholderData } = query;
  const total = page?.total ?? 0;
  const virtual = useVirtualRows(scroller, total, STEP_HEIGHT, 10);
  const items = virtual.getVirtualItems();
  const wanted = Math.max(0, Math.floor((items[0]?.index ?? 0) / STRIDE) - 1) * STRIDE;
  if (wanted !== offset) setOffset(wanted);

  const settled = page !== undefined && !isPlaceholderData;
  useEffect(() => {
    const tree = scroller.current;
    if (!jump || !settled || !tree) return;
    const top = jump.row * STEP_HEIGHT;
    const hidden = top < tree.scrollTop || top + STEP_HEIGHT > tree.scrollTop + tree.clientHeight;
    if (hidden) tree.scrollTo(0, top - (tree.clientHeight - STEP_HEIGHT) / 2);
    if (jump.focus) tree.focus();
    setJump(null);
  }, [jump, settled, setJump]);

  // Coming back to the tab finds the selected step again.
  const restore = useEffectEvent(() => step !== null && !jump && trace.showStep(step, false));
  useEffect(() => void restore(), []);

  // A step pane that opens below the tree must not cover the row that was just chosen.
  const hasStep = step !== null;
  useEffect(() => {
    if (hasStep) scroller.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
  }, [hasStep]);

  const rowAt = (index: number) => page?.rows[index - page.offset];

  async function moveTo(index: number) {
    const row = rowAt(index) ?? (await api.traceRows(id, folding, index, 1)).rows[0];
    if (!row) return;
    trace.select(row.id);
    virtual.scrollToIndex(index);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!page || event.altKey) return;
    const inPage = page.rows.findIndex((row) => row.id === currentPlace().step);
    const [row, at, by] = [page.rows[inPage], page.offset + inPage, MOVES[event.key]];
    const within = (index: number) => Math.min(total - 1, Math.max(0, index));
    if (by !== undefined) {
      attempt(moveTo(within(row || Math.abs(by) > 1 ? at + by : (virtual.range?.startIndex ?? 0))));
    } else if (row && event.key === "ArrowRight") {
      if (row.repeats?.folded) trace.toggleLoop(row.id);
      else if (row.folded && row.descendants > 0) trace.toggle(row.id);
      else if (row.descendants > 0) attempt(moveTo(at + 1));
    } else if (row && event.key === "ArrowLeft") {
      if (row.descendants > 0 && !row.folded) trace.toggle(row.id);
      else if (row.repeats?.folded === false) trace.toggleLoop(row.id);
      else if (row.parent_id !== null) trace.showStep(row.parent_id);
    } else if (row && (event.key === "Enter" || event.key === " ")) {
      if (row.repeats) trace.toggleLoop(row.id);
      else if (row.descendants > 0) trace.toggle(row.id);
    } else return;
    event.preventDefault();
  }

  if (!page && error) return <Failed what="the trace" error={error} retry={refetch} />;
  return (
    <div className="pane second trace-tree">
      <div className="trace-axis">
        <span className="row">
          Step
          {page && page.wrappers > 0 && (
            <button type="button" className="link" title={WRAPPERS} onClick={trace.toggleWrappers}>
              {folding.wrappers ? "Fold" : "Show"} {plural(page.wrappers, "wrapper")}
            </button>
          )}
        </span>
        <span className="axis" aria-hidden>
          {page && page.span_ms > 0 && (
            <>
              <span>0</span>
              <span>{duration(page.span_ms)}</span>
            </>
          )}
        </span>
      </div>
      <div
        ref={scroller}
        id={TREE_ID}
        className="virtual"
        role="tree"
        tabIndex={0}
        aria-label="Trace"
        aria-activedescendant={step === null ? undefined : stepRowId(step)}
        onKeyDown={onKeyDown}
      >
        {!page && <Loading what="the trace" />}
        <div style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index }) => {
            const row = rowAt(index);
            return (
              row && (
                <StepRow
                  key={row.id}
                  row={row}
                  index={index}
                  span={page?.span_ms ?? 0}
                  selected={row.id === step}
                  trace={trace}
                />
              )
            );
          })}
        </div>
      </div>
    </div>
  );
}
