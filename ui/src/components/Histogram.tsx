import "./histogram.css";
import { type KeyboardEvent, type PointerEvent, useState } from "react";
import { useClock } from "../app/context";
import type { Bucket, Status } from "../generated/types";
import { count, percent, plural } from "../lib/format";
import { rangeValues } from "../lib/time";
import { STATUSES } from "../lib/words";
import { WordIcon } from "./Badges";

const ORDER = Object.keys(STATUSES);
const sum = (bucket: Bucket) => bucket.counts.reduce((total, each) => total + each.count, 0);
const ordered = ({ counts }: Bucket) =>
  counts.filter((each) => each.count > 0).sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));

const sumOf = ({ counts }: Bucket, ...statuses: Status[]) =>
  counts.reduce((total, each) => total + (statuses.includes(each.status) ? each.count : 0), 0);
const finished = (bucket: Bucket) => sumOf(bucket, "completed", "failed", "cancelled");
const failureRate = (bucket: Bucket) => sumOf(bucket, "failed") / Math.max(1, finished(bucket));

type Props = {
  buckets: Bucket[];
  /** The bars are the share of finished runs that failed. */
  failures?: boolean;
  /** Gets the values for `since:` and `until:`, and the ends of the chosen bars. */
  onRange: (since: string, until: string, start: string, end: string) => void;
};

export function Histogram({ buckets, failures = false, onRange }: Props) {
  const clock = useClock();
  const [cursor, setCursor] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const [first, last] = [buckets[0], buckets.at(-1)];
  if (!first || !last) return <div className="histogram" />;

  const most = Math.max(...buckets.map(failures ? failureRate : sum)) || 1;
  const bars = (bucket: Bucket) =>
    failures ? [{ status: "failed", count: failureRate(bucket) }].filter((bar) => bar.count > 0) : ordered(bucket);
  const reading = (bucket: Bucket) =>
    failures ? `${percent(sumOf(bucket, "failed"), finished(bucket))} failed` : plural(sum(bucket), "execution");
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
    if (start && end) onRange(...rangeValues(clock, start, end), start, end);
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
        aria-label={`${failures ? "Failure rate" : "Executions"} over time. Arrows move, Shift extends and Enter lists that time.`}
        aria-valuemin={0}
        aria-valuemax={buckets.length - 1}
        aria-valuenow={cursor ?? buckets.length - 1}
        aria-valuetext={pointed && `${period}: ${reading(pointed)}`}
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
            {bars(bucket).map((each) => (
              <i key={each.status} data-status={each.status} style={{ height: `${(100 * each.count) / most}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div className="axis">
        <span>{label(first.start)}</span>
        <span>{failures ? `highest ${percent(Math.max(...buckets.map(failureRate)), 1)}` : clock.zone}</span>
        <span>{label(daily ? Date.parse(last.end) - 1 : last.end)}</span>
      </div>
      {pointed && (
        <div
          className="tooltip bucket-tip"
          role="tooltip"
          style={{ left: `clamp(8px, ${(100 * low) / buckets.length}% - 130px, 100% - 288px)` }}
        >
          <b>{period}</b>
          {failures && low === high && reading(pointed)}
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
              ? "Click or drag to list these runs"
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
