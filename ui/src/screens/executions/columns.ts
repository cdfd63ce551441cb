import { useQuery } from "@tanstack/react-query";
import { type CSSProperties, useMemo, useSyncExternalStore } from "react";
import { useApp } from "../../app/context";
import { api } from "../../backend";
import type { Column, Dimension, DimensionKey, ExecutionId } from "../../generated/types";

const WORD_WIDTH = "minmax(56px, 9cqw)";

/** In the order of the list. The words come before the figures. */
export const COLUMNS: Record<Column, { label: string; width: string }> = {
  user: { label: "User", width: WORD_WIDTH },
  tags: { label: "Tags", width: WORD_WIDTH },
  source: { label: "Source", width: WORD_WIDTH },
  type: { label: "Agent type", width: WORD_WIDTH },
  model: { label: "Model", width: WORD_WIDTH },
  visibility: { label: "Visibility", width: "92px" },
  time: { label: "Started", width: "minmax(112px, 9.5cqw)" },
  steps: { label: "Steps", width: "44px" },
  duration: { label: "Duration", width: "64px" },
  tokens: { label: "Tokens", width: "56px" },
  cost: { label: "Cost", width: "minmax(60px, 72px)" },
};
export const ALL_COLUMNS = Object.keys(COLUMNS) as Column[];

const FIGURES: Column[] = ["time", "steps", "duration", "tokens", "cost"];
const USUAL: Column[] = ["time", "duration", "tokens", "cost"];
const USUAL_WITH_ROOM: Column[] = ["user", ...USUAL];
/** The status, the question and the agent stand before them. */
const FIRST = 4;

const roomy = matchMedia("(width >= 1280px)");
function onResize(tell: () => void) {
  roomy.addEventListener("change", tell);
  return () => roomy.removeEventListener("change", tell);
}

/** `keyed` are named as in a query, such as `meta.plan`, and stand between the words and the figures. */
export type Columns = { words: Column[]; keyed: string[]; figures: Column[] };

export function useColumns(): Columns {
  const { columns, keyed_columns: keyed } = useApp().preferences;
  const hasRoom = useSyncExternalStore(onResize, () => roomy.matches);
  return useMemo(() => {
    const chosen = columns ?? (hasRoom ? USUAL_WITH_ROOM : USUAL);
    const shown = ALL_COLUMNS.filter((column) => chosen.includes(column));
    const isFigure = (column: Column) => FIGURES.includes(column);
    return { words: shown.filter((column) => !isFigure(column)), keyed, figures: shown.filter(isFigure) };
  }, [columns, keyed, hasRoom]);
}

/** What list.css lays the wide list out by. A narrow one has no columns. */
export function columnLayout({ words, keyed, figures }: Columns) {
  const width = (column: Column) => COLUMNS[column].width;
  const widths = [WORD_WIDTH, ...words.map(width), ...keyed.map(() => "minmax(48px, 7cqw)"), ...figures.map(width)];
  const style: CSSProperties & Record<`--${string}`, string | number> = {
    "--columns": `124px minmax(96px, 1fr) ${widths.join(" ")}`,
    "--figures-at": FIRST + words.length + keyed.length,
  };
  return { style, "data-hidden": FIGURES.filter((column) => !figures.includes(column)).join(" ") };
}

export const nameOf = ({ field, key }: Pick<Dimension, "field" | "key">) => `${field}.${key}`;

export function useDimensionKeys(): DimensionKey[] {
  return useQuery({ queryKey: ["live", "dimension keys"], queryFn: api.dimensionKeys }).data ?? [];
}

/** The metadata and scores of some runs, which a row does not carry. */
export function useDimensions(ids: ExecutionId[], enabled: boolean) {
  return useQuery({
    queryKey: ["live", "dimensions", ids],
    queryFn: async () => new Map((await api.dimensionsOf(ids)).map((all, at) => [ids[at], all])),
    placeholderData: (previous) => previous,
    gcTime: 0,
    enabled,
  }).data;
}
