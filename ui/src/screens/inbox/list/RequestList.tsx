import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { adjust, go, usePlace } from "../../../app/navigation";
import { useShortcut } from "../../../app/shortcuts";
import { Button } from "../../../components/Button";
import type { RequestRow } from "../../../generated/types";
import { count } from "../../../lib/format";
import { CARD_ID } from "../card/Card";
import { isRefusable } from "../data";
import { ROW_HEIGHT, Row, rowId } from "./Row";
import { steady } from "./steady";
import type { Ticks } from "./Ticks";

export const LIST_ID = "requests";
const LOAD_AHEAD = 30;
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -1e9, End: 1e9 };

type Props = { label: string; fresh: RequestRow[]; ticks: Ticks; empty: ReactNode; loadMore?: () => void };

const select = (request: string) => go({ request });

export function RequestList({ label, fresh, ticks, empty, loadMore }: Props) {
  const { request } = usePlace();
  const scroller = useRef<HTMLDivElement>(null);
  const [pointing, setPointing] = useState(false);
  const [atTop, setAtTop] = useState(true);
  const held = pointing || !atTop;
  const [last, setLast] = useState({ fresh, held, request, rows: fresh });
  if (last.fresh !== fresh || last.held !== held || last.request !== request) {
    setLast({ fresh, held, request, rows: steady(last.rows, fresh, held, request) });
  }
  const { rows } = last;
  const listed = useMemo(() => new Set(fresh.map((row) => row.id)), [fresh]);
  // Those that wait at the end, though they belong before a row that was there first.
  const misplaced = useMemo(() => {
    const places = new Map(fresh.map((row, place) => [row.id, place]));
    let furthest = -1;
    return rows.filter(({ id }) => {
      const place = places.get(id) ?? furthest;
      furthest = Math.max(furthest, place);
      return place < furthest;
    }).length;
  }, [fresh, rows]);

  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const items = virtual.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) >= rows.length - LOAD_AHEAD;
  useEffect(() => {
    if (nearEnd) loadMore?.();
  }, [nearEnd, loadMore]);

  const at = rows.findIndex((row) => row.id === request);
  const first = rows.find((row) => listed.has(row.id))?.id;
  useEffect(() => {
    if (request === null && first) adjust({ request: first });
  }, [request, first]);
  const bringIntoView = useEffectEvent(() => at >= 0 && virtual.scrollToIndex(at));
  useEffect(() => {
    if (request !== null) bringIntoView();
  }, [request]);

  function move(by: number) {
    const row = rows[Math.min(rows.length - 1, Math.max(0, at + by))];
    if (row) adjust({ request: row.id });
    scroller.current?.focus();
  }
  function showNew() {
    setLast({ ...last, rows: steady(rows, fresh, false, request) });
    scroller.current?.scrollTo(0, 0);
  }
  function tick() {
    const row = rows[at];
    if (row && listed.has(row.id) && isRefusable(row)) ticks.toggle(row);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey) return;
    const by = MOVES[event.key];
    if (by !== undefined) move(by);
    else if (event.key === "Enter") document.getElementById(CARD_ID)?.focus();
    else if (event.key === " ") tick();
    else return;
    event.preventDefault();
  }
  useShortcut("next", () => move(1));
  useShortcut("previous", () => move(-1));
  useShortcut("takeNew", showNew);
  useShortcut("tick", tick);

  return (
    <div className="list-body" onPointerEnter={() => setPointing(true)} onPointerLeave={() => setPointing(false)}>
      <div className="new-rows" role="status">
        {misplaced > 0 && (
          <Button look="primary" icon={ArrowUp} onPress={showNew}>
            {count(misplaced)} new
          </Button>
        )}
      </div>
      <div
        ref={scroller}
        id={LIST_ID}
        className="virtual"
        role="listbox"
        tabIndex={0}
        aria-label={label}
        aria-activedescendant={request !== null && at >= 0 ? rowId(request) : undefined}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setAtTop(currentTarget.scrollTop < 4)}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index }) => {
            const row = rows[index];
            return (
              row && (
                <Row
                  key={row.id}
                  listed={row}
                  gone={!listed.has(row.id)}
                  index={index}
                  total={rows.length}
                  selected={row.id === request}
                  ticked={ticks.has(row)}
                  onSelect={select}
                  onTick={ticks.toggle}
                />
              )
            );
          })}
        </div>
      </div>
      {rows.length === 0 && <div className="list-cover">{empty}</div>}
    </div>
  );
}
