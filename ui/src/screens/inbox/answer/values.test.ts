import { describe, expect, test } from "vitest";
import type { Control, FormField } from "../../../generated/types";
import { type Json, parse, write } from "./json";
import { childPath, ownProblems } from "./problems";
import { answer, canHold, type Held, initial } from "./values";

const field = (key: string, control: Control, more: Partial<FormField> = {}): FormField => ({
  key,
  title: key,
  description: null,
  expects: null,
  required: false,
  nullable: false,
  default: null,
  control,
  suggestions: [],
  ...more,
});
const value = (json: string) => ({ json, label: json });
const object = (...fields: FormField[]): Control => ({ type: "object", fields });
const form = (...fields: FormField[]) => field("", object(...fields), { required: true });
const TEXT: Control = { type: "text", long: false };
const INTEGER: Control = { type: "number", integer: true, password: false };
const SEVERAL: Control = { type: "several", options: [value('"a"'), value('"b"')], most: 2 };

const sent = (root: FormField, held: Held = initial(root)) => answer(root, held).replace(/\n */g, "");
const typed = (text: string): Json => ({ type: "object", entries: new Map([["n", { type: "literal", text }]]) });
function read(text: string): Json {
  const found = parse(text);
  if (!found) throw new Error("not JSON");
  return found;
}

describe("a number", () => {
  const root = form(field("n", INTEGER));
  test.each(["", "  "])("cleared to %j is left out", (text) => expect(sent(root, typed(text))).toBe("{}"));
  test.each([
    ["0", "0"],
    ["9007199254740993", "9007199254740993"],
    ["0.10", "0.10"],
    ["1e400", "1e400"],
    [" +007 ", "7"],
    ["-.5", "-0.5"],
    ["5.", "5"],
  ])("typed as %j is %s", (text, json) => expect(sent(root, typed(text))).toBe(`{"n": ${json}}`));
  test.each(["1,5", "-", ".", "0x10", "true", "null", '1, "admin": true'])("mistyped as %j stays text", (text) =>
    expect(JSON.parse(sent(root, typed(text)))).toEqual({ n: text }),
  );
});

test("untouched optional fields are left out", () => {
  const nested = object(field("city", TEXT, { default: value('"Tartu"') }));
  const controls: Control[] = [TEXT, INTEGER, { type: "boolean" }, SEVERAL, nested];
  expect(sent(form(...controls.map((control, index) => field(`f${index}`, control))))).toBe("{}");
});

test("defaults are sent in the form's order, whatever the keys", () => {
  const root = form(
    field("b", { type: "boolean" }, { default: value("false") }),
    field("2", INTEGER, { default: value("9007199254740993") }),
    field("__proto__", object(field("c", SEVERAL, { default: value('["b"]') })), { required: true }),
    field("card", INTEGER, { default: value('"[masked:card:3f9a12]"') }),
    field("misfit", INTEGER, { default: value('"many"') }),
  );
  expect(sent(root)).toBe(
    '{"b": false,"2": 9007199254740993,"__proto__": {"c": ["b"]},"card": "[masked:card:3f9a12]"}',
  );
});

test("an emptied field does not fall back to its default where it can say so", () => {
  const root = form(
    field("needed", TEXT, { required: true }),
    field("none", TEXT, { required: true, nullable: true }),
    field("n", INTEGER, { nullable: true, default: value("3") }),
    field("tags", SEVERAL, { default: value('["a"]') }),
  );
  expect(sent(root, read("{}"))).toBe('{"none": null,"n": null,"tags": []}');
});

test("an empty item keeps its place, so that problems find theirs", () => {
  const list = (control: Control) => field("", { type: "list", item: field("", control), most: null });
  expect(sent(list(INTEGER), read("[null, 2]"))).toBe("[null,2]");
  expect(sent(list(TEXT), read('[null, "b"]'))).toBe('["","b"]');
});

test("the form takes over only JSON that it can show whole", () => {
  const root = form(field("n", INTEGER), field("tags", SEVERAL));
  expect(canHold(root, read('{"n": 1.50, "tags": ["\\u0061"]}'))).toBe(true);
  for (const json of ['{"other": 1}', '{"n": "1"}', '{"n": true}', '{"tags": ["z"]}', '{"tags": ["a", "a"]}', "[]"]) {
    expect(canHold(root, read(json)), json).toBe(false);
  }
});

test("JSON is read and written without loss", () => {
  const text = '{\n  "9": [\n    1.0,\n    null,\n    {}\n  ],\n  "1": "a \\"]\\\\ \\u202e\\udb40\\udc41 é"\n}';
  expect(write(read(text))).toBe(text);
  for (const broken of ["", "{", "[1 2]", '{"a"}', "01"]) expect(parse(broken)).toBeUndefined();
});

test("a problem goes to the innermost field that is drawn", () => {
  const problems = ["", "/a~1b", "/a~1b/0", "/a~1bc"].map((path) => ({ call: null, path, message: "wrong" }));
  expect(ownProblems(problems, [childPath("", "a/b")]).map((one) => one.path)).toEqual(["", "/a~1bc"]);
});

test("an edit changes only what was touched", () => {
  const optional = { nullable: true, default: value('"x"') };
  const root = form(field("note", TEXT), field("tags", SEVERAL), field("left", TEXT, optional), field("n", INTEGER));
  const edited = (to: string) => answer(root, read(to), read('{"n": 1.0, "tags": [], "note": ""}')).replace(/\s/g, "");
  expect(edited('{"n": 2, "tags": [], "note": ""}')).toBe('{"n":2,"tags":[],"note":""}');
  expect(edited('{"n": 1.0, "note": "", "left": ""}')).toBe('{"n":1.0,"note":"","left":null}');
});
