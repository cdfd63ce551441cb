import "./lineage.css";
import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Network } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { showExecution } from "../../app/destinations";
import { api } from "../../backend";
import { Facts } from "../../components/Layout";
import { Empty, Notice, Pending } from "../../components/States";
import { Cost, Tokens } from "../../components/Usage";
import type { ExecutionId, Lineage } from "../../generated/types";
import { count, duration } from "../../lib/format";
import { MOVES, within } from "../../lib/moves";
import { LineageRow, ROW_HEIGHT, rowId } from "./LineageRow";

/** Opening a run draws its pane anew, and the keyboard should stay in the tree. */
let keepsFocus = false;

function Totals({ tree: { totals, pruned, cut } }: { tree: Lineage }) {
  return (
    <section className="stack lineage-totals" aria-label="Totals">
      <Facts
        look="strip"
        facts={[
          ["Runs", count(totals.runs)],
          ["Agents", totals.agents > 0 && count(totals.agents)],
          ["Failed", count(totals.failed)],
          ["Missing", totals.missing > 0 && count(totals.missing)],
          ["Elapsed", duration(totals.elapsed_ms)],
          ["All tokens", <Tokens key="tokens" text={count(totals.tokens)} partial={totals.tokens_partial} />],
          ["Total cost", <Cost key="cost" of={totals} />],
        ]}
      />
      {totals.missing > 0 && <p className="muted small">Missing runs add nothing to the time, tokens and cost.</p>}
      {pruned && <Notice tone="warning">The source has dropped older runs from this tree, so it is not whole.</Notice>}
      {cut && (
        <Notice tone="warning">The tree is larger. These are the {count(totals.runs)} runs nearest to this one.</Notice>
      )}
    </section>
  );
}

function Tree({ id, rows }: { id: ExecutionId; rows: Lineage["rows"] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const own = rows.findIndex(({ run }) => run.id === id);
  const [moved, setMoved] = useState<number | null>(null);
  const focused = within(rows, moved ?? own);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const arrive = useEffectEvent(() => {
    virtual.scrollToIndex(focused, { align: "center" });
    if (keepsFocus) scroller.current?.focus();
    keepsFocus = false;
  });
  useEffect(() => arrive(), []);

  function open(index: number) {
    const other = rows[index]?.run.id;
    if (!other || other === id) return;
    keepsFocus = true;
    showExecution(other, "lineage");
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget) return;
    const by = MOVES[event.key];
    if (by !== undefined) {
      setMoved(within(rows, focused + by));
      virtual.scrollToIndex(within(rows, focused + by));
    } else if (event.key === "Enter") open(focused);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scroller}
      className="virtual"
      role="tree"
      tabIndex={0}
      aria-label="Lineage"
      aria-activedescendant={rowId(focused)}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: virtual.getTotalSize() }}>
        {virtual.getVirtualItems().map(({ index }) => {
          const row = rows[index];
          return (
            row && (
              <LineageRow
                key={row.run.external_id}
                row={row}
                index={index}
                current={index === own}
                focused={index === focused}
                onOpen={() => open(index)}
              />
            )
          );
        })}
      </div>
    </div>
  );
}

export function LineageTab({ id }: { id: ExecutionId }) {
  const query = useQuery({ queryKey: ["live", "lineage", id], queryFn: () => api.lineage(id) });
  const { data: tree, error, refetch } = query;
  if (!tree) return <Pending what="the lineage" error={error} retry={refetch} />;
  if (tree.rows.length < 2 && !tree.pruned) {
    return (
      <Empty icon={Network} title="This run stands alone">
        It names no parent, and no run in Watchdesk names it.
      </Empty>
    );
  }
  return (
    <>
      <Totals tree={tree} />
      <Tree id={id} rows={tree.rows} />
    </>
  );
}
