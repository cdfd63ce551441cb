import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { useShortcut } from "../app/shortcuts";
import { useIsPhone } from "../lib/hooks";
import { MOVES, within } from "../lib/moves";
import { steady } from "../lib/steady";
import { ListBox, useVirtualRows } from "./ListBox";

const LOAD_AHEAD = 30;

type Props<Row> = {
  id?: string;
  label: string;
  /** The rows as the engine lists them now. */
  fresh: Row[];
  selected: string | null;
  rowHeight: number;
  rowId: (id: string) => string;
  /** Called for a move by key, and with the first row while none is selected. */
  onSelect: (row: Row) => void;
  /** What other keys do. */
  keys?: Record<string, () => void>;
  loadMore?: () => void;
  empty?: ReactNode;
  children: (row: Row, index: number, total: number) => ReactNode;
};

/** A list with one selected row, in which nothing moves while the pointer is over it or it is scrolled. */
export function SteadyList<Row extends { id: string }>(props: Props<Row>) {
  const { fresh, selected, onSelect, loadMore } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [pointing, setPointing] = useState(false);
  const [atTop, setAtTop] = useState(true);
  const held = pointing || !atTop;
  const [last, setLast] = useState({ fresh, held, selected, rows: fresh });
  if (last.fresh !== fresh || last.held !== held || last.selected !== selected) {
    setLast({ fresh, held, selected, rows: steady(last.rows, fresh, held, selected) });
  }
  const { rows } = last;
  // Those that wait further down, though they belong before a row that was there first.
  const misplaced = useMemo(() => {
    const places = new Map(fresh.map((row, place) => [row.id, place]));
    let furthest = -1;
    return rows.filter(({ id }) => {
      const place = places.get(id) ?? furthest;
      furthest = Math.max(furthest, place);
      return place < furthest;
    }).length;
  }, [fresh, rows]);

  const virtual = useVirtualRows(scroller, rows.length, props.rowHeight);
  const items = virtual.getVirtualItems();
  const nearEnd = (items.at(-1)?.index ?? 0) >= rows.length - LOAD_AHEAD;
  useEffect(() => {
    if (nearEnd) loadMore?.();
  }, [nearEnd, loadMore]);

  const at = rows.findIndex((row) => row.id === selected);
  const listed = useMemo(() => new Set(fresh.map((row) => row.id)), [fresh]);
  const first = rows.find((row) => listed.has(row.id));
  const choose = useEffectEvent(onSelect);
  // There a selected row would cover the list.
  const isPhone = useIsPhone();
  useEffect(() => {
    if (selected === null && first && !isPhone) choose(first);
  }, [selected, first, isPhone]);
  const bringIntoView = useEffectEvent(() => at >= 0 && virtual.scrollToIndex(at));
  useEffect(() => {
    if (selected !== null) bringIntoView();
  }, [selected]);

  function move(by: number) {
    const row = rows[within(rows, at + by)];
    if (row) onSelect(row);
    scroller.current?.focus();
  }
  function showNew() {
    setLast({ ...last, rows: steady(rows, fresh, false, selected) });
    scroller.current?.scrollTo(0, 0);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey) return;
    const [by, other] = [MOVES[event.key], props.keys?.[event.key]];
    if (by !== undefined) move(by);
    else if (other) other();
    else return;
    event.preventDefault();
  }
  useShortcut("next", () => move(1));
  useShortcut("previous", () => move(-1));
  useShortcut("takeNew", showNew);

  return (
    <ListBox
      virtual={virtual}
      rows={rows}
      waiting={misplaced}
      onShowNew={showNew}
      onPointing={setPointing}
      cover={rows.length === 0 && props.empty}
      ref={scroller}
      id={props.id}
      aria-label={props.label}
      aria-activedescendant={selected !== null && at >= 0 ? props.rowId(selected) : undefined}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setAtTop(currentTarget.scrollTop < 4)}
    >
      {(row, index) => props.children(row, index, rows.length)}
    </ListBox>
  );
}
