import { expect, test } from "vitest";
import { withInvisibles } from "./invisible";

const shown = (text: string) => withInvisibles(text).map((run) => (run.name ? `<${run.name}>` : run.text));

test("characters that cannot be seen are named", () => {
  expect(shown(" a\u200bb\u202e\u00a0c\n\u{e0041} ").join("")).toBe(
    "<space>a<U+200B>b<U+202E><U+00A0>c<\\n><U+E0041><space>",
  );
});

test("ordinary text in any script stays whole", () => {
  expect(shown("Zoë 山田 שלום 🙂")).toEqual(["Zoë 山田 שלום 🙂"]);
});
