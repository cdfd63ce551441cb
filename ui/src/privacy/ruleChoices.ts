import type { RuleSeed } from "../app/dialogs";
import type { Rule } from "../generated/types";

export type RuleChoice = { label: string; shown: string; help: string; rule: Partial<Rule> };

/** A pattern that keeps only the text's punctuation, since a pattern is stored in clear. */
export function shapeOf(text: string): string {
  const run = (part: string, set: string) => (part.length > 1 ? `${set}{${part.length}}` : set);
  const shape = text.replace(/(\d+)|(\p{Lu}+)|(\p{L}+)|(\s+)|./gu, (all, digits, capitals, letters, space) => {
    if (digits) return run(all, "\\d");
    if (capitals) return run(all, "\\p{Lu}");
    if (letters) return "\\p{L}+";
    return space ? "\\s+" : all.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  const edge = (at: string | undefined) => (/[\p{L}\d]/u.test(at ?? "") ? "\\b" : "");
  return edge(text[0]) + shape + edge(text.at(-1));
}

export function ruleChoices(seed: RuleSeed): [RuleChoice, ...RuleChoice[]] {
  if ("text" in seed) {
    const { text } = seed;
    const help = "Wherever it stands as whole words. The rule keeps its fingerprint and length, and not the text.";
    const exact = { label: "This text", shown: text, help, rule: { value: text } };
    if (!/\d{3}/.test(text)) return [exact];
    const pattern = shapeOf(text);
    const alike = "Any text with letters and digits in the same places.";
    return [exact, { label: "Any text like it", shown: pattern, help: alike, rule: { pattern } }];
  }
  const { field, source } = seed;
  const help = `The whole value at this path in the runs of ${source}, and its copies in the same run.`;
  const byPath = { label: "This field", shown: field, help, rule: { path: field, source } };
  const key = field.split("/").slice(2).at(-1);
  if (!key || key === "*") return [byPath];
  const anywhere = "The whole value under this key, at any depth and in every source, and its copies in the same run.";
  return [byPath, { label: "This key everywhere", shown: key, help: anywhere, rule: { key } }];
}
