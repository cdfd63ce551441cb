import { SearchX } from "lucide-react";
import { type KeyboardEvent, useContext, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { InFrontContext } from "../../app/context";
import { changes, listPositions } from "../../app/data";
import { adjust, currentPlace, go, usePlace } from "../../app/navigation";
import { useShortcut } from "../../app/shortcuts";
import { attempt } from "../../app/toasts";
import { asFailure } from "../../backend";
import { Button } from "../../components/Button";
import { ListBox, useVirtualRows } from "../../components/ListBox";
import { Empty, Failed, Loading } from "../../components/States";
import type { Counts } from "../../generated/types";
import { MOVES, within } from "../../lib/moves";
import { TrackOffer } from "../../sources/Track";
import { useColumns, useDimensions } from "./columns";
import { ExecutionRow, ROW_HEIGHT, rowId } from "./ExecutionRow";
import { ListFooter, ListHeader } from "./ListHeader";
import type { Executions } from "./useExecutions";
import { useJoined } from "./useJoined";

export const LIST_ID = "executions";
const LOAD_AHEAD = 30;
const SETTLE_MS = 80;
/** Metadata and scores are read for whole blocks of rows, so that scrolling seldom asks again. */
const BLOCK = 50;

const isAtTop = (list: HTMLElement | null) => list !== null && list.scrollTop < 4;

function open(execution: string) {
  if (currentPlace().execution !== execution) go({ execution, step: null });
}

type Props = {
  list: Executions;
  /** It may still be the previous query's. */
  total: number | null;
  /** Of the current query. */
  counts: Counts | undefined;
};

export function ExecutionList({ list, total, counts }: Props) {
  const { execution, sort, query } = usePlace();
  const { key, rows = [], asOf, canLoadMore, loadMore } = list;
  const ready = asOf !== null;
  const scroller = useRef<HTMLDivElement>(null);
  const [pointing, setPointing] = useState(false);
  const [atTop, setAtTop] = useState(true);
  const virtual = useVirtualRows(scroller, rows.length, ROW_HEIGHT);
  const items = virtual.getVirtualItems();
  const [first, last] = [items[0]?.index ?? 0, items.at(-1)?.index ?? 0];
  const columns = useColumns();
  const near = rows.slice(first - (first % BLOCK), last - (last % BLOCK) + BLOCK).map((row) => row.id);
  const dimensions = useDimensions(near, columns.keyed.length > 0);

  useLayoutEffect(() => {
    if (ready) scroller.current?.scrollTo(0, listPositions.get(key) ?? 0);
  }, [key, ready]);

  useEffect(() => {
    if (canLoadMore && last >= rows.length - LOAD_AHEAD) loadMore();
  }, [canLoadMore, loadMore, last, rows.length]);

  // Rows move by themselves only where nobody is reading or aiming at them.
  const unaimed = !pointing || rows.length === 0;
  const mayMove = atTop && unaimed;
  // `atTop` lags behind a position that Back has just restored, so the element itself is asked.
  const mayMoveNow = useEffectEvent((listKey: string) => listKey === key && unaimed && isAtTop(scroller.current));
  const catchUp = useEffectEvent(() =>
    mayMoveNow(key)
      ? list.takeNew(() => mayMoveNow(key))
      : list.refreshRows(rows.slice(first, last + 1).map((row) => row.id)),
  );
  const [changed, inFront] = [changes.useValue(), useContext(InFrontContext)];
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these can leave a stale row on screen
  useEffect(() => {
    if (!ready || !inFront || changed === 0) return;
    const timer = setTimeout(() => attempt(catchUp()), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [changed, ready, inFront, key, mayMove, first]);

  const newer = (counts?.newer ?? 0) + useJoined(list, counts?.total ?? null, inFront && !mayMove);
  const showNew = () => ready && attempt(list.takeNew(() => true).then(() => scroller.current?.scrollTo(0, 0)));

  function move(by: number) {
    const at = rows.findIndex((row) => row.id === currentPlace().execution);
    const index = at < 0 && Math.abs(by) <= 1 ? (virtual.range?.startIndex ?? 0) : within(rows, at + by);
    const row = rows[index];
    if (!row) return;
    if (index !== at) adjust({ execution: row.id, step: null });
    virtual.scrollToIndex(index);
  }
  function onKeyDown(event: KeyboardEvent) {
    const by = event.key === "Enter" ? 0 : MOVES[event.key];
    if (by === undefined || event.target !== event.currentTarget) return;
    event.preventDefault();
    move(by);
  }
  useShortcut("next", () => move(1));
  useShortcut("previous", () => move(-1));
  useShortcut("takeNew", showNew);

  function cover() {
    if (list.error && !asFailure(list.error).query)
      return <Failed what="the executions" error={list.error} retry={list.retry} />;
    if (!list.rows) return list.error ? null : <Loading what="executions" />;
    if (rows.length > 0) return null;
    return (
      <Empty
        icon={SearchX}
        title="No execution matches"
        action={
          <>
            <Button onPress={() => go({ query: "" })}>Clear the filters</Button>
            <TrackOffer text={query} />
          </>
        }
      >
        Try fewer words or a wider date range.
      </Empty>
    );
  }

  return (
    <>
      <ListHeader />
      <ListBox
        virtual={virtual}
        rows={rows}
        waiting={mayMove ? 0 : newer}
        onShowNew={showNew}
        onPointing={setPointing}
        cover={cover()}
        ref={scroller}
        id={LIST_ID}
        aria-label="Executions"
        aria-busy={!ready}
        aria-activedescendant={execution ? rowId(execution) : undefined}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => {
          if (ready) listPositions.set(key, currentTarget.scrollTop);
          setAtTop(isAtTop(currentTarget));
        }}
      >
        {(row, index) => (
          <ExecutionRow
            key={row.id}
            row={row}
            index={index}
            total={total ?? -1}
            selected={row.id === execution}
            sort={sort}
            columns={columns}
            dimensions={dimensions?.get(row.id)}
            onSelect={open}
          />
        )}
      </ListBox>
      <ListFooter total={total} />
    </>
  );
}
