/**
 * The rows to show after `shown`, now that the engine lists `fresh`. While `held`, no row moves: those that left stay,
 * and new ones join at the end. Otherwise only the row `kept` outlasts its leaving.
 */
export function steady<Row extends { id: string }>(shown: Row[], fresh: Row[], held: boolean, kept: string | null) {
  const byId = new Map(fresh.map((row) => [row.id, row]));
  if (held) {
    const known = new Set(shown.map((row) => row.id));
    return [...shown.map((row) => byId.get(row.id) ?? row), ...fresh.filter((row) => !known.has(row.id))];
  }
  const at = shown.findIndex((row) => row.id === kept);
  const row = shown[at];
  if (!row || byId.has(row.id)) return fresh;
  return fresh.toSpliced(shown.slice(0, at).filter((each) => byId.has(each.id)).length, 0, row);
}
