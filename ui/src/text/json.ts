import { CLOSE, OPEN } from "../lib/marks";

const MARK = new RegExp(`${OPEN}[^${CLOSE}]*${CLOSE}`, "g");
/** Indented JSON opens and closes at the start of a line. */
const INDENTED = /^[[{][ \t]*\r?\n(?:[ \t].*\r?\n)+[\]}][ \t]*$/gm;
const FENCE = "```";

function isJson(text: string): boolean {
  try {
    // A mask may stand for a number as well as inside a string.
    return typeof JSON.parse(text.replace(MARK, "0")) === "object";
  } catch {
    return false;
  }
}

const fenced = (json: string) => `${FENCE}\n${json}\n${FENCE}`;

/** Makes code of bare JSON. As prose it would lose its layout, and its `*`, `_` and `\` would be taken for Markdown. */
export function fenceJson(text: string): string {
  if (/^\s*[[{]/.test(text) && isJson(text)) return fenced(text.trim());
  return /```|~~~/.test(text) ? text : text.replace(INDENTED, (block) => (isJson(block) ? fenced(block) : block));
}
