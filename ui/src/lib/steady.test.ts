import { expect, test } from "vitest";
import { steady } from "./steady";

const rows = (ids: string) => [...ids].map((id) => ({ id }));

test("no row moves while the list is held", () => {
  expect(steady(rows("abc"), rows("xcb"), true, null)).toEqual(rows("abcx"));
});

test("only the selected row outlasts its request", () => {
  expect(steady(rows("abcd"), rows("bdx"), false, "c")).toEqual(rows("bcdx"));
  expect(steady(rows("abcd"), rows("xbd"), false, null)).toEqual(rows("xbd"));
});
