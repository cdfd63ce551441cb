import { expect, test } from "vitest";
import { spellOut } from "./hidden";

const shown = (text: string, isName = false) =>
  spellOut(text, isName)
    .map((part) => (part.type === "text" ? part.text : `<${part.text}>`))
    .join("");

test("invisible and direction-changing characters become escapes", () => {
  expect(shown("del\u200Bete")).toBe("del<\\u200B>ete");
  expect(shown("a\u202Etxt.exe\u2066")).toBe("a<\\u202E>txt.exe<\\u2066>");
  expect(shown("\u{E0041}\u00A0\u3164\r\0")).toBe("<\\u{E0041}><\\u00A0><\\u3164><\\u000D><\\u0000>");
  expect(shown("😀\uFE0F\uFE0F")).toBe("😀\uFE0F<\\uFE0F>");
});

test("ordinary text in any script stays as it is", () => {
  for (const text of ["Zürich 東京 שלום", "⚠️ 👩🏽‍💻", "if x:\n\n        y\tz"]) expect(shown(text)).toBe(text);
});

test("a gap that could push the tail out of sight gives its size", () => {
  expect(shown(`ls${" ".repeat(300)}; rm`)).toBe("ls<300 spaces>; rm");
  expect(shown(`ls${" \n".repeat(40)}rm`)).toBe("ls<40 line breaks, 40 spaces>rm");
  expect(shown("read\nfile now", true)).toBe("read<1 line break>file now");
});
