import type { CSSProperties } from "react";
import { useApp } from "../../app/context";
import type { Column } from "../../generated/types";

/** In the order of the list. The words come before the figures. */
export const COLUMNS: Record<Column, { label: string; width: string }> = {
  source: { label: "Source", width: "minmax(56px, 11cqw)" },
  type: { label: "Agent type", width: "minmax(56px, 9cqw)" },
  model: { label: "Model", width: "minmax(56px, 10cqw)" },
  visibility: { label: "Visibility", width: "92px" },
  time: { label: "Started", width: "minmax(112px, 132px)" },
  steps: { label: "Steps", width: "44px" },
  duration: { label: "Duration", width: "68px" },
  tokens: { label: "Tokens", width: "60px" },
  cost: { label: "Cost", width: "minmax(60px, 76px)" },
};
export const ALL_COLUMNS = Object.keys(COLUMNS) as Column[];

const USUAL: Column[] = ["source", "visibility", "time", "duration", "tokens", "cost"];
const WORDS: Column[] = ["source", "type", "model", "visibility"];
/** The status and the name stand before them. */
const FIRST = 3;

export function useColumns(): Column[] {
  const chosen = useApp().preferences.columns ?? USUAL;
  return ALL_COLUMNS.filter((column) => chosen.includes(column));
}

/** What list.css lays the wide list out by. A narrow one has no columns. */
export function columnLayout(columns: Column[]) {
  const style: CSSProperties & Record<`--${string}`, string | number> = {
    "--columns": `128px minmax(96px, 1fr) ${columns.map((column) => COLUMNS[column].width).join(" ")}`,
    "--figures-at": FIRST + columns.filter((column) => WORDS.includes(column)).length,
  };
  return { style, "data-hidden": ALL_COLUMNS.filter((column) => !columns.includes(column)).join(" ") };
}
