import type { Bucket, Release, Status } from "../generated/types";

export type Outcome = Status | "degraded";

/** A stretch of time with its runs. Those that are degraded do not count as completed. */
export type Bar = { start: string; end: string; counts: Partial<Record<Outcome, number>> };

/** A rate of fewer finished runs says more about chance than about the agent. */
export const FEWEST_FOR_RATE = 10;
const FEWEST_BARS = 7;

export const runsOf = ({ counts }: Bar, outcomes = Object.keys(counts) as Outcome[]) =>
  outcomes.reduce((sum, outcome) => sum + (counts[outcome] ?? 0), 0);

export const finishedOf = (bar: Bar) => runsOf(bar, ["completed", "degraded", "failed", "cancelled"]);

/** Null where there are too few runs. */
export const rateOf = (bar: Bar, outcome: Outcome) =>
  finishedOf(bar) < FEWEST_FOR_RATE ? null : runsOf(bar, [outcome]) / finishedOf(bar);

export function barOf({ start, end, counts, degraded }: Bucket): Bar {
  const all: Bar["counts"] = Object.fromEntries(counts.map(({ status, count }) => [status, count]));
  return { start, end, counts: { ...all, completed: (all.completed ?? 0) - degraded, degraded } };
}

export function joined(bars: Bar[]): Bar {
  const counts: Bar["counts"] = {};
  for (const bar of bars) {
    for (const outcome of Object.keys(bar.counts) as Outcome[]) {
      counts[outcome] = (counts[outcome] ?? 0) + runsOf(bar, [outcome]);
    }
  }
  return { start: bars[0]?.start ?? "", end: bars.at(-1)?.end ?? "", counts };
}

/** Joins neighbours, from the latest back, so that most bars have enough runs for a rate. */
export function widened(bars: Bar[]): Bar[] {
  const mean = finishedOf(joined(bars)) / bars.length;
  const width = Math.max(1, Math.min(Math.ceil((3 * FEWEST_FOR_RATE) / mean), Math.floor(bars.length / FEWEST_BARS)));
  const wide: Bar[] = [];
  for (let end = bars.length; end > 0; end -= width) wide.unshift(joined(bars.slice(Math.max(0, end - width), end)));
  return wide;
}

/** A release, at its place in bars from the chart's left edge. */
export type Mark = Release & { place: number };

/** A time on the axis, at such a place. */
export type Tick = { label: string; place: number };

/** Those that lie in the bars, each with its place. */
export function placed<Moment extends { at: string }>(moments: Moment[], bars: Bar[]) {
  const spans = bars.map(({ start, end }) => [Date.parse(start), Date.parse(end)] as const);
  return moments.flatMap((moment) => {
    const at = Date.parse(moment.at);
    const index = spans.findIndex(([start, end]) => start <= at && at < end);
    const span = spans[index];
    return span ? [{ ...moment, place: index + (at - span[0]) / (span[1] - span[0]) }] : [];
  });
}
