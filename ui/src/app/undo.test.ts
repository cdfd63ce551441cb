import { beforeEach, expect, test } from "vitest";
import { messages, toast } from "./toasts";
import { forgetRemovals, type Rows, removeWithUndo } from "./undo";

/** A row is its key and then its value: "a1". */
let rows: string[];
const LIST: Rows<string> = {
  key: (row) => row.charAt(0),
  name: (row) => row.charAt(0),
  async change(edit) {
    rows = edit(rows);
  },
};
const undo = (key: string) =>
  messages
    .get()
    .find(({ text }) => text === `Removed ${key}.`)
    ?.undo?.();
const texts = () => messages.get().map(({ text }) => text);

beforeEach(() => {
  rows = ["a1", "b1", "c1", "d1"];
  messages.set([]);
});

test("an undo puts back one row in its place, and keeps later changes", async () => {
  await removeWithUndo(LIST, "c1");
  await removeWithUndo(LIST, "a1");
  rows = ["e1", "b2", "d1", "f1"];
  await undo("c");
  expect(rows).toEqual(["e1", "b2", "c1", "d1", "f1"]);
  expect(texts()).toEqual(["Removed a.", "Put back c."]);
});

test("it puts back what was removed, though the screen showed something older", async () => {
  await removeWithUndo(LIST, "b0");
  await undo("b");
  expect(rows).toEqual(["a1", "b1", "c1", "d1"]);
});

test("it does not overwrite a newer row with the same key", async () => {
  await removeWithUndo(LIST, "b1");
  rows.push("b2");
  await expect(undo("b")).rejects.toThrow("Nothing was undone");
  expect(rows).toEqual(["a1", "c1", "d1", "b2"]);
});

test("a row that was gone already is not offered back", async () => {
  await removeWithUndo(LIST, "z1");
  expect(texts()).toEqual([]);
});

test("errors outlast later messages and a turn to other data, and removals only the former", async () => {
  await removeWithUndo(LIST, "a1");
  for (const text of ["one", "two", "one"]) toast.set({ tone: "error", text });
  for (const text of ["Saved.", "Copied."]) toast.set({ tone: "info", text });
  expect(texts()).toEqual(["Removed a.", "two", "one", "Copied."]);
  forgetRemovals();
  expect(texts()).toEqual(["two", "one", "Copied."]);
});
