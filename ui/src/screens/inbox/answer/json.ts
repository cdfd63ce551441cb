/** JSON whose numbers stay text, so that they keep their digits, and whose objects keep their order. */
export type Json =
  | { type: "text"; text: string }
  /** A number, `true` or `false`. In a form, whatever was typed for a number. */
  | { type: "literal"; text: string }
  | { type: "null" }
  | { type: "list"; items: Json[] }
  | { type: "object"; entries: Map<string, Json> };

export const NULL: Json = { type: "null" };

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s{}[\],:"]+/g;

/** Undefined if it is not JSON. */
export function parse(text: string): Json | undefined {
  const tokens = text.matchAll(TOKEN);
  const next = () => tokens.next().value?.[0] ?? "";
  function read(token: string): Json {
    if (token === "[") {
      const items = [];
      for (let item = next(); item !== "]"; item = next()) items.push(read(item));
      return { type: "list", items };
    }
    if (token === "{") {
      const entries = new Map<string, Json>();
      for (let key = next(); key !== "}"; key = next()) entries.set(JSON.parse(key), read(next()));
      return { type: "object", entries };
    }
    if (token === "null") return NULL;
    return token.startsWith('"') ? { type: "text", text: JSON.parse(token) } : { type: "literal", text: token };
  }
  try {
    // Only for its check of the syntax: it rounds numbers.
    JSON.parse(text);
    return read(next());
  } catch {
    return undefined;
  }
}

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const escaped = (found: string) =>
  found.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Escaped characters read the same to a JSON parser, and cannot hide in an editor. */
const quoted = (text: string) => JSON.stringify(text).replace(INVISIBLE, escaped);

export function write(value: Json, indent = ""): string {
  const inner = `${indent}  `;
  const block = (open: string, lines: string[], close: string) =>
    lines.length ? `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}` : open + close;
  switch (value.type) {
    case "text":
      return quoted(value.text);
    case "literal":
      return value.text;
    case "null":
      return "null";
    case "list": {
      const lines = value.items.map((item) => write(item, inner));
      return block("[", lines, "]");
    }
    case "object": {
      const lines = [...value.entries].map(([key, item]) => `${quoted(key)}: ${write(item, inner)}`);
      return block("{", lines, "}");
    }
  }
}
