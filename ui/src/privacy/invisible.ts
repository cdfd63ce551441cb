/** Control, format and blank characters other than a space, and spaces at either end. */
const INVISIBLE = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|^ | $)/u;
const NAMES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": "space" };

export type Run = { text: string; name: string | null };

/** The text in runs, in which each character that cannot be seen stands alone and has a name. */
export function withInvisibles(text: string): Run[] {
  const code = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return text
    .split(INVISIBLE)
    .map((text, index) => ({ text, name: index % 2 ? (NAMES[text] ?? code(text)) : null }))
    .filter((run) => run.text !== "");
}
