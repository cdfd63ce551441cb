import { expect, test } from "vitest";
import { ruleChoices, shapeOf } from "./ruleChoices";

test("a shape matches its like, and keeps none of the text's letters or digits", () => {
  const shape = shapeOf("Varga (EMP-204817)");
  expect(shape).not.toMatch(/Varga|EMP|204817/);
  expect(new RegExp(shape, "u").test("see Okoro (STF-991200).")).toBe(true);
  expect(new RegExp(shape, "u").test("see Okoro (STF-99120).")).toBe(false);
});

test("a key is offered only where the field ends in one", () => {
  const rules = (field: string) => ruleChoices({ field, source: "crm" }).map(({ rule }) => rule);
  expect(rules("/input/items/*/note")).toEqual([{ path: "/input/items/*/note", source: "crm" }, { key: "note" }]);
  expect([rules("/input/items/*").length, rules("/subject").length]).toEqual([1, 1]);
});
