import type { FormField, FormValue } from "../../../generated/types";
import { type Json, NULL, parse, write } from "./json";

/** What a field holds. Undefined is an empty field. */
export type Held = Json | undefined;

export const YES_NO: FormValue[] = [
  { json: "true", label: "Yes" },
  { json: "false", label: "No" },
];

export const jsonOf = (value: FormValue): Json => parse(value.json) ?? NULL;
export const isOption = (option: FormValue, held: Held) => held !== undefined && write(jsonOf(option)) === write(held);
export const itemsOf = (held: Held) => (held?.type === "list" ? held.items : []);
export const entriesOf = (held: Held) => (held?.type === "object" ? held.entries : new Map<string, Json>());
export const textOf = (held: Held) => (held && "text" in held ? held.text : "");
/** An object that cannot be left out. */
export const isFixed = (field: FormField) => field.required && !field.nullable;

const NUMBER = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;

/** `+5`, `007` and `.5` as JSON writes them. What is no number stays text, for the validation to name. */
function number(typed: string): Json {
  const match = NUMBER.exec(typed);
  if (!match) return { type: "text", text: typed };
  const [, sign = "", whole = "", fraction, exponent = ""] = match;
  return {
    type: "literal",
    text: `${sign}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`,
  };
}

/** Whether the form can show all of `value`. */
export function canHold(field: FormField, value: Json): boolean {
  const { control } = field;
  if (value.type === "null" && (field.nullable || field.required)) return true;
  const among = (options: FormValue[], one: Json) => options.some((option) => isOption(option, one));
  switch (control.type) {
    case "text":
    case "password":
      return value.type === "text";
    case "number":
      // A masked number is text until it is sent.
      return value.type === "literal" ? NUMBER.test(value.text) : textOf(value).startsWith("[masked:");
    case "boolean":
      return among(YES_NO, value);
    case "one":
      return among(control.options, value);
    case "several":
      return (
        value.type === "list" &&
        value.items.every((item) => among(control.options, item)) &&
        new Set(value.items.map((item) => write(item))).size === value.items.length
      );
    case "list":
      return value.type === "list" && value.items.every((item) => canHold(control.item, item));
    case "object":
      return (
        value.type === "object" &&
        [...value.entries].every(([key, item]) => control.fields.some((one) => one.key === key && canHold(one, item)))
      );
  }
}

/** An object's fields with their defaults. */
export function blankObject(fields: FormField[], given: Held = undefined): Json {
  const entries = new Map(entriesOf(given));
  for (const field of fields) {
    const held = entries.get(field.key) ?? initial(field);
    if (held) entries.set(field.key, held);
  }
  return { type: "object", entries };
}

export function initial(field: FormField): Held {
  const given = field.default ? jsonOf(field.default) : undefined;
  const held = given && canHold(field, given) ? given : undefined;
  return field.control.type === "object" && (held || isFixed(field)) ? blankObject(field.control.fields, held) : held;
}

const isSame = (one: Held, other: Held) => (one && write(one)) === (other && write(other));

/** Undefined if the field is empty. In an edit, `before` is what the agent had there, and what is untouched stays so. */
function filled(field: FormField, held: Held, before: Held): Held {
  const { control } = field;
  if (before && isSame(held, before)) return before;
  switch (control.type) {
    case "text":
    case "password":
      return held?.type === "text" && held.text !== "" ? held : undefined;
    case "number": {
      const typed = textOf(held).trim();
      return typed ? number(typed) : undefined;
    }
    case "boolean":
    case "one":
      return held;
    case "several":
    case "list": {
      const old = (item: Json, at: number) => itemsOf(before).find((one) => isSame(one, item)) ?? itemsOf(before)[at];
      const items = itemsOf(held).map((item, at) =>
        control.type === "list" ? whole(control.item, item, old(item, at)) : item,
      );
      // Left out, an emptied list would get its default back.
      return items.length || isFixed(field) || field.default ? { type: "list", items } : undefined;
    }
    case "object": {
      if (held?.type !== "object" && !isFixed(field)) return undefined;
      const entries = new Map(entriesOf(before));
      for (const one of control.fields) {
        const [now, was] = [entriesOf(held).get(one.key), entries.get(one.key)];
        if (before?.type === "object" && isSame(now, was)) continue;
        const empty = one.nullable && (one.required || one.default) ? NULL : undefined;
        const value = filled(one, now, was) ?? empty;
        if (value) entries.set(one.key, value);
        else entries.delete(one.key);
      }
      return { type: "object", entries };
    }
  }
}

/** For the top and for a list's items, which cannot be left out. */
function whole(field: FormField, held: Held, before: Held): Json {
  const isText = field.control.type === "text" || field.control.type === "password";
  return filled(field, held, before) ?? (isText && !field.nullable ? { type: "text", text: "" } : NULL);
}

/** The JSON text of a form's answer. */
export const answer = (root: FormField, held: Held, before?: Json) => write(whole(root, held, before));
