import type { VisibilityRule } from "../generated/types";

export const SELECTORS = { kind: "Kind", key: "Key", path: "Path" };

export type Selector = keyof typeof SELECTORS;

export const selectorOf = (rule: VisibilityRule): Selector => (rule.kind ? "kind" : rule.key ? "key" : "path");
