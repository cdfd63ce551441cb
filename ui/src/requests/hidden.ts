import type { JsonNode, RequestView } from "../generated/types";
import { plural } from "../lib/format";
import { pieces } from "../lib/marks";
import { INVISIBLE } from "../text/invisible";

/** `text` stands for what could not be seen: an escape, or the size of a gap. */
export type Part = { type: "text" | "escape" | "gap"; text: string; at: number };

// A picture's own selector and joiner are seen as part of it.
const EMOJI = String.raw`\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?(?:\u200D(?=\p{Extended_Pictographic}))?`;
const SUSPECT = new RegExp(String.raw`(${EMOJI})|([ \t\n]{2,}|[\t\n])|${INVISIBLE}`, "gu");
const [WIDE_GAP, TALL_GAP, TAB_WIDTH] = [24, 4, 4];

function escapeOf(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
}

function gapOf(run: string, isName: boolean): string | null {
  const [breaks = 0, tabs = 0, spaces = 0] = ["\n", "\t", " "].map((each) => run.split(each).length - 1);
  const suspect = isName || breaks >= TALL_GAP || spaces + tabs * TAB_WIDTH >= WIDE_GAP;
  const sizes = [
    breaks && plural(breaks, "line break"),
    tabs && plural(tabs, "tab"),
    spaces && plural(spaces, "space"),
  ];
  return suspect ? sizes.filter(Boolean).join(", ") : null;
}

/** Plain text, with whatever could hide or reorder some of it spelt out. A name has no use for any run of white space. */
export function spellOut(text: string, isName = false): Part[] {
  const parts: Part[] = [];
  let at = 0;
  for (const { 0: found, 1: emoji, 2: run, index } of text.matchAll(SUSPECT)) {
    const shown = emoji ? null : run ? gapOf(run, isName) : escapeOf(found);
    if (shown === null) continue;
    if (index > at) parts.push({ type: "text", text: text.slice(at, index), at });
    parts.push({ type: run ? "gap" : "escape", text: shown, at: index });
    at = index + found.length;
  }
  return at < text.length ? [...parts, { type: "text", text: text.slice(at), at }] : parts;
}

/** How much of a request is spelt out, counting what is folded away too. */
export function countHidden(view: RequestView): Record<Part["type"], number> {
  const found = { text: 0, escape: 0, gap: 0 };
  function look(text: string | null, isName = false) {
    for (const piece of pieces(text ?? "")) {
      if (piece.type === "text") for (const part of spellOut(piece.text, isName)) found[part.type]++;
    }
  }
  function walk({ key, value }: JsonNode) {
    look(key, true);
    if ("text" in value) look(value.text);
    if ("items" in value) value.items.forEach(walk);
  }
  look(view.row.agent, true);
  look(view.url, true);
  for (const text of [view.message, ...view.facts.flat()]) look(text);
  for (const node of [view.value, view.schema]) if (node) walk(node);
  for (const call of view.calls) {
    look(call.tool, true);
    look(call.description);
    walk(call.arguments);
  }
  return found;
}
