import type { Class } from "../generated/types";

// The grammar is described in the model crate's marked.rs.
export const OPEN = "\uFDD0";
export const CLOSE = "\uFDD1";

export type Mask = { type: "mask"; class: Class; kind: string; fingerprint: string; variant: string; hint: string };
export type Media = { type: "media"; mime: string; bytes: number };
/** `at` is its offset in the marked text. */
type Piece = ({ type: "text"; text: string } | Mask | Media) & { at: number };

function readMark(inside: string, at: number): Piece {
  const [head, kind = "", fingerprint = "", variant = "", ...hint] = inside.split(":");
  if (head === "media") return { type: "media", mime: kind, bytes: Number(fingerprint), at };
  if ((head === "sensitive" || head === "secret") && hint.length > 0) {
    return { type: "mask", class: head, kind, fingerprint, variant, hint: hint.join(":"), at };
  }
  return { type: "text", text: OPEN, at };
}

export function pieces(text: string): Piece[] {
  const found: Piece[] = [];
  for (let at = 0; at < text.length; ) {
    const open = text.indexOf(OPEN, at);
    const close = open < 0 ? -1 : text.indexOf(CLOSE, open);
    if (close < 0) return [...found, { type: "text", text: text.slice(at), at }];
    if (open > at) found.push({ type: "text", text: text.slice(at, open), at });
    found.push(readMark(text.slice(open + 1, close), open));
    at = close + 1;
  }
  return found;
}

export const isOneMark = (text: string) => /^\uFDD0[^\uFDD1]+\uFDD1$/.test(text);

export const shortFingerprint = (mask: Mask) => mask.fingerprint.slice(0, 6);

export const kindOf = (mask: Mask) => mask.kind.replaceAll("_", " ");

export const hintOf = ({ hint }: Mask) => (/^\d+$/.test(hint) ? `…${hint}` : hint);

/** For the clipboard and for tooltips, where a chip cannot be drawn. */
export function plain(text: string): string {
  const write = (piece: Piece) => {
    if (piece.type === "text") return piece.text;
    if (piece.type === "media") return `[${piece.mime}]`;
    return `[${["masked", piece.kind, shortFingerprint(piece)].filter(Boolean).join(":")}]`;
  };
  return pieces(text).map(write).join("");
}

/** A query has the whole fingerprint of a mask, and a reader needs only its start. */
export const shortLabels = (text: string) => text.replace(/(\[masked:\w+:[0-9a-f]{6})[0-9a-f]+]/g, "$1]");

/** About the first `length` characters. It cuts through neither a mark nor a surrogate pair. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length);
  if (start.lastIndexOf(OPEN) > start.lastIndexOf(CLOSE))
    return text.slice(0, text.indexOf(CLOSE, length) + 1 || length);
  return /[\uD800-\uDBFF]/.test(start.slice(-1)) ? text.slice(0, length + 1) : start;
}

/** The text in blocks of about `length` characters, which end at a line's end where there is one. */
export function blocks(text: string, length: number): { at: number; text: string }[] {
  const found = [];
  for (let at = 0; at < text.length; ) {
    const most = head(text.slice(at), length);
    const block = at + most.length < text.length ? most.slice(0, most.lastIndexOf("\n") + 1) || most : most;
    found.push({ at, text: block });
    at += block.length;
  }
  return found;
}

/** Swaps each mark for a number, so that a Markdown parser finds nothing to interpret inside it. */
export function shelter(text: string): { text: string; restore: (part: string) => string } {
  const marks: string[] = [];
  return {
    text: text.replace(/\uFDD0[^\uFDD1]*\uFDD1/g, (mark) => `${OPEN}${marks.push(mark) - 1}${CLOSE}`),
    restore: (part) =>
      part.replace(/\uFDD0(?:(\d+)\uFDD1)?/g, (_, index?: string) => marks[Number(index)] ?? OPEN + CLOSE),
  };
}
