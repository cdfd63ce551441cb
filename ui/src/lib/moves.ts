/** How many rows each key moves by in a list. */
export const MOVES: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  Home: -1e9,
  End: 1e9,
};

/** The index of the row that is nearest to `index`. */
export const within = (rows: unknown[], index: number) => Math.max(0, Math.min(rows.length - 1, index));
