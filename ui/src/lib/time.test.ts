import { expect, test } from "vitest";
import { clockIn, rangeValues } from "./time";

const auckland = clockIn("Pacific/Auckland");

test("a time names its zone", () => {
  expect(auckland.full("2026-03-10T11:00:00.123456Z")).toBe("2026-03-11 00:00:00 Pacific/Auckland");
  expect(clockIn("Mars/Olympus").full("2026-03-10T11:00:00Z")).toBe("2026-03-10 11:00:00 UTC");
});

test("whole days become dates, also on the day that clocks change", () => {
  expect(rangeValues(auckland, "2026-04-04T11:00:00Z", "2026-04-05T12:00:00Z")).toEqual(["2026-04-05", "2026-04-05"]);
});

test("any other range ends just before the next bucket", () => {
  expect(rangeValues(auckland, "2026-03-10T09:00:00Z", "2026-03-10T10:00:00Z")).toEqual([
    "2026-03-10T09:00:00Z",
    "2026-03-10T09:59:59.999999Z",
  ]);
});
