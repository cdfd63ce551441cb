import { expect, test } from "vitest";
import type { Page, Status, Summary } from "../../generated/types";
import { missing, refreshed, uniqueRows } from "./pages";

const row = (id: string, status: Status = "running") => ({ id, status }) as Summary;
const page = (...rows: Summary[]): Page => ({ rows, next: null, as_of: 1 });

test("a row that two pages hold is listed once", () => {
  expect(uniqueRows([page(row("a"), row("b")), page(row("a"), row("c"))]).map(({ id }) => id)).toEqual(["a", "b", "c"]);
});

test("a refresh moves nothing, and drops only what was asked for and is gone", () => {
  const pages = refreshed([page(row("a"), row("b")), page(row("c"))], ["a", "b"], [row("b", "failed")]);
  expect(uniqueRows(pages)).toEqual([row("b", "failed"), row("c")]);
});

test("a row is missing only if it sorts before the end of those that are loaded", () => {
  const costing = (id: string, cost: number | null) => ({ id, cost }) as Summary;
  const [a, b, c, d, e] = [costing("a", 9), costing("b", 7), costing("c", 5), costing("d", 3), costing("e", null)];
  const byCost = { sort: "cost", ascending: false } as const;
  expect(missing([a, b, c, d, e], [a, c], { value: "5", id: "c" }, byCost)).toEqual([b]);
  expect(missing([a, b, c, d, e], [a, c], null, byCost)).toEqual([b, d, e]);
  expect(missing([d, c, b, a, e], [c], { value: "5", id: "c" }, { ...byCost, ascending: true })).toEqual([d]);
});
