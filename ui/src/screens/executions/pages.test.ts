import { expect, test } from "vitest";
import type { Page, Status, Summary } from "../../generated/types";
import { refreshed, uniqueRows } from "./pages";

const row = (id: string, status: Status = "running") => ({ id, status }) as Summary;
const page = (...rows: Summary[]): Page => ({ rows, next: null, as_of: 1 });

test("a row that two pages hold is listed once", () => {
  expect(uniqueRows([page(row("a"), row("b")), page(row("a"), row("c"))]).map(({ id }) => id)).toEqual(["a", "b", "c"]);
});

test("a refresh moves nothing, and drops only what was asked for and is gone", () => {
  const pages = refreshed([page(row("a"), row("b")), page(row("c"))], ["a", "b"], [row("b", "failed")]);
  expect(uniqueRows(pages)).toEqual([row("b", "failed"), row("c")]);
});
