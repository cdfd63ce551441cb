import "./charts.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, lazy, type PointerEvent, Suspense, useContext, useMemo, useState } from "react";
import { InFrontContext, useClock } from "../app/context";
import { cancellable } from "../backend";
import { WordIcon } from "../components/Badges";
import type { Bucket } from "../generated/types";
import { count, percent, plural } from "../lib/format";
import { rangeValues } from "../lib/time";
import { DEGRADED, STATUSES } from "../lib/words";
import { Line } from "../text/Marked";
import { type Bar, barOf, finishedOf, joined, type Mark, type Outcome, placed, rateOf, runsOf, widened } from "./bars";
import type { PlotProps } from "./Plot";

/** The chart library is loaded after the first screen is drawn. */
const Plot = lazy(() => import("./Plot"));

const { failed, ...rest } = STATUSES;
const WORDS = { failed, degraded: DEGRADED, ...rest };
const OUTCOMES = Object.keys(WORDS) as Outcome[];
const BAD: Outcome[] = ["failed", "degraded"];
const MOST_RELEASES_NAMED = 4;
/** With this many midnights, the axis names days only. */
const FEWEST_DAYS = 3;

function useReleases(query: string) {
  return useQuery({
    queryKey: ["live", "releases", query, useClock().zone],
    queryFn: ({ signal }) => cancellable(signal).releases(query),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
  }).data;
}

/** Outcomes that share a colour share an entry of the legend. The tooltip tells them apart. */
const ALIKE: [label: string, outcomes: Outcome[]][] = [
  ["Needs a person", ["awaiting_approval", "interop_pending"]],
  ["Other", ["queued", "cancelled", "incomplete", "unknown"]],
];

function Legend({ outcomes, dots, marks }: PlotProps) {
  const labelOf = (outcome: Outcome) => {
    const shared = ALIKE.find(([, alike]) => alike.includes(outcome));
    return shared?.[1].some((one) => one !== outcome && outcomes.includes(one)) ? shared[0] : WORDS[outcome].label;
  };
  const entries = new Map(outcomes.map((outcome) => [labelOf(outcome), outcome]));
  return (
    <ul className="legend" aria-label="Legend">
      {[...entries].map(([label, outcome]) => (
        <li key={label}>
          <i data-status={outcome} /> {label}
        </li>
      ))}
      {dots.length > 0 && (
        <li>
          <i className="dot" /> Too few runs for a rate
        </li>
      )}
      {marks.length > 0 && (
        <li>
          <i className="mark" /> New revision
        </li>
      )}
      <li className="zone">{useClock().zone}</li>
    </ul>
  );
}

const reading = (bar: Bar, isRate: boolean) =>
  isRate
    ? `${count(runsOf(bar, ["failed"]))} failed and ${count(runsOf(bar, ["degraded"]))} degraded of ${count(finishedOf(bar))} finished`
    : plural(runsOf(bar), "execution");

function Details({ bar, isRate, marks }: { bar: Bar; isRate: boolean; marks: Mark[] }) {
  return (
    <>
      {OUTCOMES.filter((outcome) => bar.counts[outcome]).map((outcome) => (
        <div key={outcome} className="row" data-status={outcome}>
          <WordIcon word={WORDS[outcome]} />
          <span className="grow">{WORDS[outcome].label}</span>
          {isRate && BAD.includes(outcome) && (
            <span className="muted">{percent(runsOf(bar, [outcome]), finishedOf(bar))}</span>
          )}
          <span className="number">{count(runsOf(bar, [outcome]))}</span>
        </div>
      ))}
      {marks.slice(0, MOST_RELEASES_NAMED).map(({ agent, revision }) => (
        <Line key={`${agent} ${revision}`} text={`New revision ${revision}${agent && ` of ${agent}`}`} />
      ))}
      {marks.length > MOST_RELEASES_NAMED && plural(marks.length - MOST_RELEASES_NAMED, "more new revision")}
      <div className="muted">Click or drag to list these runs</div>
    </>
  );
}

type Props = {
  buckets: Bucket[];
  /** Whose new revisions are marked. */
  query: string;
  /** The bars are the shares of finished runs that failed or are degraded. */
  isRate?: boolean;
  /** Gets the values for `since:` and `until:`, and the ends of the chosen bars. */
  onRange: (since: string, until: string, start: string, end: string) => void;
};

export function Histogram({ buckets, query, isRate = false, onRange }: Props) {
  const [clock, releases] = [useClock(), useReleases(query)];
  const [cursor, setCursor] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const bars = useMemo(() => (isRate ? widened(buckets.map(barOf)) : buckets.map(barOf)), [buckets, isRate]);
  const plot = useMemo((): PlotProps => {
    const outcomes = isRate ? BAD : OUTCOMES.filter((outcome) => bars.some((bar) => bar.counts[outcome]));
    const heights = (bar: Bar) =>
      isRate ? { failed: rateOf(bar, "failed"), degraded: rateOf(bar, "degraded") } : bar.counts;
    const isDot = (bar: Bar) => isRate && rateOf(bar, "failed") === null && runsOf(bar, BAD) > 0;
    const starts = buckets.map(({ start }) => start);
    const days = starts.filter(clock.isMidnight);
    const [times, label] = days.length >= FEWEST_DAYS ? [days, clock.day] : [starts, clock.minute];
    const ticks = times.map((at) => ({ at, label: label(at) }));
    return {
      ...{ outcomes, isRate, marks: placed(releases ?? [], bars), ticks: placed(ticks, bars) },
      rows: bars.map((bar, place) => ({ ...heights(bar), place })),
      dots: bars.flatMap((bar, place) => (isDot(bar) ? [place] : [])),
    };
  }, [buckets, bars, isRate, releases, clock]);
  if (bars.length === 0) return <div className="histogram" />;

  const inside = (index: number) => Math.min(bars.length - 1, Math.max(0, index));
  const [low, high] =
    cursor === null ? [-1, -1] : [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor)];
  const chosen = bars[low] && joined(bars.slice(low, high + 1));
  const period = chosen && `${clock.minute(chosen.start)} to ${clock.minute(chosen.end)} ${clock.zone}`;

  function indexAt(event: PointerEvent) {
    const box = event.currentTarget.getBoundingClientRect();
    return inside(Math.floor(((event.clientX - box.left) / box.width) * bars.length));
  }
  function clear() {
    setCursor(null);
    setAnchor(null);
  }
  function apply(one: number, other: number) {
    const [start, end] = [bars[Math.min(one, other)]?.start, bars[Math.max(one, other)]?.end];
    if (start && end) onRange(...rangeValues(clock, start, end), start, end);
    clear();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") return apply(low, high);
    if (event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
    setAnchor(event.shiftKey ? (anchor ?? cursor) : null);
    setCursor(inside(cursor === null ? bars.length : cursor + (event.key === "ArrowLeft" ? -1 : 1)));
  }

  return (
    <div className="histogram">
      <div className="chart">
        <div
          className="bars"
          role="slider"
          tabIndex={0}
          aria-label={`${isRate ? "Failure rate" : "Executions"} over time. Arrows move, Shift extends and Enter lists that time.`}
          aria-valuemin={0}
          aria-valuemax={bars.length - 1}
          aria-valuenow={cursor ?? bars.length - 1}
          aria-valuetext={chosen && `${period}: ${reading(chosen, isRate)}`}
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
          {bars.map((bar, index) => (
            <div
              key={bar.start}
              className="bucket"
              data-runs={runsOf(bar)}
              data-chosen={index >= low && index <= high}
            />
          ))}
        </div>
        <div className="drawing" aria-hidden>
          <Suspense>
            <Plot {...plot} />
          </Suspense>
        </div>
      </div>
      <Legend {...plot} />
      {chosen && (
        <div
          className="tooltip bucket-tip"
          role="tooltip"
          style={{ left: `clamp(8px, ${(100 * low) / bars.length}% - 130px, 100% - 288px)` }}
        >
          <b>{period}</b>
          <Details
            bar={chosen}
            isRate={isRate}
            marks={plot.marks.filter(({ place }) => low <= place && place < high + 1)}
          />
        </div>
      )}
    </div>
  );
}
