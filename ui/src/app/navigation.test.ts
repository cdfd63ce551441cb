import { expect, test } from "vitest";
import { adjust, back, currentPlace, go } from "./navigation";

test("Back returns to the same filter, row and step", () => {
  adjust({ query: "status:failed", execution: "a", tab: "trace", step: "s1" });
  const before = currentPlace();
  go({ execution: "b", step: null });
  go({ execution: "b" });
  adjust({ query: "" });
  back();
  expect(currentPlace()).toEqual(before);
});
