import { useInfiniteQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp, ScrollText, SearchX } from "lucide-react";
import { useContext, useEffect, useMemo, useRef, useState } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { go } from "../../app/navigation";
import { WHOLE_LOG } from "../../app/place";
import { AuditCells } from "../../audit/AuditCells";
import { api, asFailure } from "../../backend";
import { Button } from "../../components/Button";
import { Empty, Pending } from "../../components/States";
import type { AuditFilter } from "../../generated/types";
import { count, sentence } from "../../lib/format";

const PAGE_SIZE = 200;
const LOAD_AHEAD = 40;
const ROW_HEIGHT = 52;

/** `newest` is the number of the latest entry that fits the filter. */
export function AuditList({ filter, newest }: { filter: AuditFilter; newest: number }) {
  const { zone } = useClock();
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["list", "audit", filter, zone],
    queryFn: ({ pageParam }) => api.audit(filter, pageParam, PAGE_SIZE),
    initialPageParam: null as number | null,
    getNextPageParam: (last) => last.next,
    enabled: useContext(InFrontContext),
    gcTime: 0,
  });
  const entries = useMemo(() => data?.pages.flatMap((page) => page.entries) ?? [], [data]);
  const scroller = useRef<HTMLTableSectionElement>(null);
  const [pointing, setPointing] = useState(false);
  const [atTop, setAtTop] = useState(true);
  const virtual = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => entries[index]?.seq ?? index,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const items = virtual.getVirtualItems();
  const idle = data !== undefined && !isFetching && !error;
  const needsMore = idle && hasNextPage && (items.at(-1)?.index ?? 0) >= entries.length - LOAD_AHEAD;
  useEffect(() => {
    if (needsMore) fetchNextPage();
  }, [needsMore, fetchNextPage]);

  // Rows move by themselves only where nobody is reading or aiming at them.
  const behind = data !== undefined && newest > (entries[0]?.seq ?? 0);
  const mayMove = entries.length === 0 || (atTop && !pointing);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each newer entry is a reason to read again
  useEffect(() => {
    if (behind && mayMove) refetch();
  }, [behind, mayMove, newest, refetch]);

  function cover() {
    const clear = <Button onPress={() => go({ audit: WHOLE_LOG })}>Clear the filters</Button>;
    if (error && ["invalid", "not_found"].includes(asFailure(error).code)) {
      return (
        <Empty icon={SearchX} title="This filter cannot be used" action={clear}>
          {sentence(asFailure(error).message)}
        </Empty>
      );
    }
    if (error || !data) return <Pending what="the audit log" error={error} retry={refetch} />;
    if (entries.length > 0) return null;
    if (Object.values(filter).some(Boolean)) return <Empty icon={SearchX} title="No entry matches" action={clear} />;
    return (
      <Empty icon={ScrollText} title="Nothing is on record yet">
        Every reveal, refusal, sign-in, erasure and change of rules or accounts will be listed here.
      </Empty>
    );
  }

  const covering = cover();
  return (
    <>
      <div className="list-body" onPointerEnter={() => setPointing(true)} onPointerLeave={() => setPointing(false)}>
        <div className="new-rows" role="status">
          {behind && !mayMove && (
            <Button look="primary" icon={ArrowUp} onPress={() => refetch().then(() => virtual.scrollToOffset(0))}>
              New entries
            </Button>
          )}
        </div>
        <table className="audit" aria-label="Audit log" aria-rowcount={hasNextPage ? -1 : entries.length + 1}>
          <thead>
            <tr>
              <th>No.</th>
              <th>Time</th>
              <th>Person</th>
              <th>Action</th>
              <th>Outcome</th>
              <th>Subject and reason</th>
              <th>Execution</th>
            </tr>
          </thead>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keys must be able to scroll it */}
          <tbody ref={scroller} tabIndex={0} onScroll={({ currentTarget }) => setAtTop(currentTarget.scrollTop < 4)}>
            <tr className="audit-extent" style={{ height: virtual.getTotalSize() }} />
            {items.map(({ key, index, start }) => {
              const entry = entries[index];
              return (
                entry && (
                  <tr
                    key={key}
                    ref={virtual.measureElement}
                    data-index={index}
                    aria-rowindex={index + 2}
                    style={{ top: start }}
                  >
                    <AuditCells entry={entry} />
                  </tr>
                )
              );
            })}
          </tbody>
        </table>
        {covering && <div className="list-cover">{covering}</div>}
      </div>
      <footer className="list-footer">
        <span className="number grow">
          {data && `${count(entries.length)}${hasNextPage ? "+" : ""} ${entries.length === 1 ? "entry" : "entries"}`}
        </span>
        <span className="line">Times in {zone}</span>
      </footer>
    </>
  );
}
