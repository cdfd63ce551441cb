import { INVISIBLE } from "../text/invisible";

/** Spaces at either end cannot be seen either. */
const UNSEEN = new RegExp(`(${INVISIBLE}|^ | $)`, "u");
const NAMES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": "space" };

export type Run = { text: string; name: string | null };

/** The text in runs, in which each character that cannot be seen stands alone and has a name. */
export function withInvisibles(text: string): Run[] {
  const code = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return text
    .split(UNSEEN)
    .map((text, index) => ({ text, name: index % 2 ? (NAMES[text] ?? code(text)) : null }))
    .filter((run) => run.text !== "");
}
