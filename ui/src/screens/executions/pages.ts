import type { ExecutionId, Page, Summary } from "../../generated/types";

/** The rows of all pages. A row whose sort value changed between two pages keeps its first place. */
export function uniqueRows(pages: Page[]): Summary[] {
  const rows = new Map<ExecutionId, Summary>();
  for (const row of pages.flatMap((page) => page.rows)) if (!rows.has(row.id)) rows.set(row.id, row);
  return [...rows.values()];
}

/** The pages with the `asked` rows replaced where they stand, or dropped if they no longer exist. */
export function refreshed(pages: Page[], asked: ExecutionId[], fresh: Summary[]): Page[] {
  const replacements = new Map<ExecutionId, Summary[]>(asked.map((id) => [id, []]));
  for (const row of fresh) replacements.set(row.id, [row]);
  return pages.map((page) => ({ ...page, rows: page.rows.flatMap((row) => replacements.get(row.id) ?? row) }));
}
