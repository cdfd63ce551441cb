import { expect, test } from "vitest";
import { type Bar, barOf, placed, rateOf, runsOf, widened } from "./bars";

const hour = (count: number) => new Date(count * 3_600_000).toISOString();
const bar = (at: number, counts: Bar["counts"]): Bar => ({ start: hour(at), end: hour(at + 1), counts });

test("a degraded run is drawn once", () => {
  const drawn = barOf({ start: hour(0), end: hour(1), counts: [{ status: "completed", count: 5 }], degraded: 2 });
  expect([drawn.counts, runsOf(drawn)]).toEqual([{ completed: 3, degraded: 2 }, 5]);
});

test("one failed run of one has no rate", () => {
  expect(rateOf(bar(0, { failed: 1, running: 20 }), "failed")).toBeNull();
  expect(rateOf(bar(0, { failed: 1, degraded: 4, completed: 15 }), "failed")).toBe(0.05);
});

test("sparse bars are joined without losing a run, and full ones stay", () => {
  const hours = (completed: number) => Array.from({ length: 50 }, (_, at) => bar(at, { completed }));
  expect(widened(hours(5)).map((one) => runsOf(one))).toEqual([10, ...Array(8).fill(30)]);
  expect(widened(hours(30))).toEqual(hours(30));
  expect(widened(hours(0))).toHaveLength(8);
});

test("a release is marked where it lies in its bar", () => {
  const releases = [1.25, 7].map((at) => ({ at: hour(at), agent: "Desk", revision: "2" }));
  expect(placed(releases, [bar(0, {}), bar(1, {})]).map((mark) => mark.place)).toEqual([1.25]);
});
