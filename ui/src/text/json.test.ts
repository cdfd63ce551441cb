import { expect, test } from "vitest";
import { fenceJson } from "./json";

const INDENTED = '{\n  "note": "*a* \\"b\\"",\n  "card": \uFDD0sensitive:card:a:b:1111\uFDD1\n}';
const code = (json: string) => `\`\`\`\n${json}\n\`\`\``;

test("bare JSON becomes code, alone or among prose", () => {
  expect(fenceJson(INDENTED)).toBe(code(INDENTED));
  expect(fenceJson('["__a__"]\n')).toBe(code('["__a__"]'));
  expect(fenceJson(`Here:\n${INDENTED}\nDone.`)).toBe(`Here:\n${code(INDENTED)}\nDone.`);
});

test("links, braces and fenced code stay as they are", () => {
  for (const text of ["[a](b)", "{\n  name\n}", "42", code(INDENTED)]) expect(fenceJson(text)).toBe(text);
});
