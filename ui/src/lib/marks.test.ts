import { expect, test } from "vitest";
import { blocks, CLOSE, head, OPEN, pieces, plain, shelter } from "./marks";

const EMAIL = `${OPEN}sensitive:email:3f9a12${"0".repeat(26)}:ab12:example.com${CLOSE}`;

test("masks and media are structure", () => {
  expect(pieces(`to ${EMAIL}${OPEN}media:image/png:12${CLOSE}`)).toMatchObject([
    { type: "text", text: "to " },
    { type: "mask", class: "sensitive", kind: "email", variant: "ab12", hint: "example.com" },
    { type: "media", mime: "image/png", bytes: 12 },
  ]);
  expect(plain(`${EMAIL} ${OPEN}secret:value:::${CLOSE}`)).toBe("[masked:email:3f9a12] [masked:value]");
});

test("an imitation stays text", () => {
  for (const text of ["[masked:email:3f9a12]", OPEN + CLOSE + EMAIL.slice(1), `${OPEN}secret`]) {
    expect(new Set(pieces(text).map((piece) => piece.type))).toEqual(new Set(["text"]));
  }
});

test("no cut falls inside a mark or a character", () => {
  const text = `a😀${EMAIL}\nb😀😀${EMAIL}c`;
  for (let length = 1; length <= text.length; length++) {
    expect(plain(text).startsWith(plain(head(text, length)))).toBe(true);
    expect(head(text, length)).not.toMatch(/[\uD800-\uDBFF]$/);
    expect(
      blocks(text, length)
        .map((block) => plain(block.text))
        .join(""),
    ).toBe(plain(text));
  }
});

test("sheltered marks come back, and nothing else becomes one", () => {
  const text = `*${EMAIL}* ${OPEN}${CLOSE}0${CLOSE}`;
  const sheltered = shelter(text);
  expect(sheltered.text).not.toContain("example.com");
  expect(sheltered.restore(sheltered.text)).toBe(text);
  expect(pieces(sheltered.restore(EMAIL)).some((piece) => piece.type === "mask")).toBe(false);
});
