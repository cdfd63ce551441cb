import type { Cursor, ExecutionId, Page, PageRequest, Sort, Summary } from "../../generated/types";
import { filedAt, totalTokens } from "../../lib/format";

/** The rows of all pages. A row whose sort value changed between two pages keeps its first place. */
export function uniqueRows(pages: Page[]): Summary[] {
  const rows = new Map<ExecutionId, Summary>();
  for (const row of pages.flatMap((page) => page.rows)) if (!rows.has(row.id)) rows.set(row.id, row);
  return [...rows.values()];
}

/** The pages with the `asked` rows replaced where they stand, or dropped if they no longer exist. */
export function refreshed<P extends Page>(pages: P[], asked: ExecutionId[], fresh: Summary[]): P[] {
  const replacements = new Map<ExecutionId, Summary[]>(asked.map((id) => [id, []]));
  for (const row of fresh) replacements.set(row.id, [row]);
  return pages.map((page) => ({ ...page, rows: page.rows.flatMap((row) => replacements.get(row.id) ?? row) }));
}

/** In the unit of a cursor's value. */
const SORT_VALUES: Record<Sort, (row: Summary) => number | null> = {
  time: (row) => Date.parse(filedAt(row)) * 1000,
  duration: (row) => row.duration_ms,
  tokens: totalTokens,
  cost: (row) => row.cost,
};

/** The rows of a `fresh` reading that belong among the `shown` ones, which end at `next`, and are not there. */
export function missing(
  fresh: Summary[],
  shown: Summary[],
  next: Cursor | null,
  { sort, ascending }: Pick<PageRequest, "sort" | "ascending">,
): Summary[] {
  function isBeforeEnd(row: Summary) {
    if (next === null) return true;
    const value = SORT_VALUES[sort](row);
    if (value === null || next.value === null) return value !== null;
    // A date keeps only whole milliseconds.
    return ascending ? value + (sort === "time" ? 1000 : 0) < Number(next.value) : value > Number(next.value);
  }
  const ids = new Set(shown.map((row) => row.id));
  return fresh.filter((row) => !ids.has(row.id) && isBeforeEnd(row));
}
