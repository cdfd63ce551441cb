import { expect, test } from "vitest";
import { bytes, compact, cost, duration, totalTokens, UNKNOWN } from "./format";

test("unknown is not zero", () => {
  expect([duration(null), cost(null), compact(null)]).toEqual([UNKNOWN, UNKNOWN, UNKNOWN]);
  expect([duration(0), cost(0), compact(0)]).toEqual(["0ms", "$0.00", "0"]);
  expect(totalTokens({ input_tokens: null, output_tokens: null })).toBeNull();
  expect(totalTokens({ input_tokens: 0, output_tokens: null })).toBe(0);
});

test("a small amount never rounds to nothing", () => {
  expect([cost(0.0000031), duration(0.2)]).toEqual(["$0.0000031", "<1ms"]);
});

test("rounding carries into the next unit", () => {
  expect([999.7, 59_990, 3_599_900, 90_000_000].map(duration)).toEqual(["1.0s", "1m 0s", "1h 0m", "1d 1h"]);
  expect(bytes(999_999)).toBe("1.0 MB");
});
