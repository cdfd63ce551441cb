import { type KeyboardEvent, type PointerEvent, useState } from "react";
import { useClock } from "../../app/context";
import { WordIcon } from "../../components/Badges";
import type { Bucket } from "../../generated/types";
import { count, plural } from "../../lib/format";
import { rangeValues } from "../../lib/time";
import { STATUSES } from "../../lib/words";
import { setDates } from "./editQuery";

const ORDER = Object.keys(STATUSES);
const sum = (bucket: Bucket) => bucket.counts.reduce((total, each) => total + each.count, 0);
const ordered = ({ counts }: Bucket) =>
  counts.filter((each) => each.count > 0).sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));

export function Histogram({ buckets }: { buckets: Bucket[] }) {
  const clock = useClock();
  const [cursor, setCursor] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const [first, last] = [buckets[0], buckets.at(-1)];
  if (!first || !last) return <div className="histogram" />;

  const most = Math.max(1, ...buckets.map(sum));
  const inside = (index: number) => Math.min(buckets.length - 1, Math.max(0, index));
  const daily = buckets.every((bucket) => clock.isMidnight(bucket.start));
  const label = daily ? clock.day : clock.minute;
  const pointed = cursor === null ? undefined : buckets[cursor];
  const [low, high] =
    cursor === null ? [-1, -1] : [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor)];
  const [from, to] = [buckets[low], buckets[high]];
  const period = from && to ? `${clock.minute(from.start)} to ${clock.minute(to.end)} ${clock.zone}` : "";

  function indexAt(event: PointerEvent) {
    const box = event.currentTarget.getBoundingClientRect();
    return inside(Math.floor(((event.clientX - box.left) / box.width) * buckets.length));
  }
  function clear() {
    setCursor(null);
    setAnchor(null);
  }
  function apply(one: number, other: number) {
    const [start, end] = [buckets[Math.min(one, other)]?.start, buckets[Math.max(one, other)]?.end];
    if (start && end) setDates(...rangeValues(clock, start, end));
    clear();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") return apply(low, high);
    if (event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    setAnchor(event.shiftKey ? (anchor ?? cursor) : null);
    setCursor(inside(cursor === null ? buckets.length : cursor + (event.key === "ArrowLeft" ? -1 : 1)));
  }

  return (
    <div className="histogram">
      <div
        className="bars"
        role="slider"
        tabIndex={0}
        aria-label="Executions over time. Arrows move, Shift extends and Enter sets the date range."
        aria-valuemin={0}
        aria-valuemax={buckets.length - 1}
        aria-valuenow={cursor ?? buckets.length - 1}
        aria-valuetext={pointed && `${period}: ${plural(sum(pointed), "execution")}`}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(indexAt(event));
          setCursor(indexAt(event));
        }}
        onPointerMove={(event) => setCursor(indexAt(event))}
        // After a quick drag the last move may not have been drawn yet, so the end comes from the event.
        onPointerUp={(event) => anchor !== null && apply(anchor, indexAt(event))}
        onPointerLeave={clear}
        onBlur={clear}
        onKeyDown={onKeyDown}
      >
        {buckets.map((bucket, index) => (
          <div key={bucket.start} className="bucket" data-chosen={index >= low && index <= high}>
            {ordered(bucket).map((each) => (
              <i key={each.status} data-status={each.status} style={{ height: `${(100 * each.count) / most}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{label(first.start)}</span>
        <span>{clock.zone}</span>
        <span>{label(daily ? Date.parse(last.end) - 1 : last.end)}</span>
      </div>
      {pointed && (
        <div
          className="tooltip bucket-tip"
          role="tooltip"
          style={{ left: `clamp(8px, ${(100 * low) / buckets.length}% - 130px, 100% - 288px)` }}
        >
          <b>{period}</b>
          {low === high &&
            ordered(pointed).map((each) => (
              <div key={each.status} className="row">
                <WordIcon word={STATUSES[each.status]} status={each.status} />
                <span className="grow">{STATUSES[each.status].label}</span>
                <span className="number">{count(each.count)}</span>
              </div>
            ))}
          <div className="muted">
            {low === high
              ? "Click or drag to set the date range"
              : plural(
                  buckets.slice(low, high + 1).reduce((total, bucket) => total + sum(bucket), 0),
                  "execution",
                )}
          </div>
        </div>
      )}
    </div>
  );
}
