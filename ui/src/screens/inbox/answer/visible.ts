/** Controls, characters that draw nothing or change the direction of text, and spaces that pass for a plain one. */
const INVISIBLE = /(?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const MARK = /(\uFDD0[^\uFDD1]*\uFDD1)/;

const escaped = (found: string) =>
  found.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Plain text with invisible characters as the escapes that JSON has for them. */
export const withEscapes = (text: string) => text.replace(INVISIBLE, escaped);

/** The same for marked text. */
export const visible = (marked: string) =>
  marked
    .split(MARK)
    .map((part, index) => (index % 2 ? part : withEscapes(part)))
    .join("");

/** For text on one line, in which breaks and extra spaces cannot be seen either. */
export const visibleLine = (marked: string) => visible(marked).replace(/[\n\t]|^ | $| (?= )/g, escaped);
