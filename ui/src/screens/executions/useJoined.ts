import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { usePlace } from "../../app/navigation";
import { until } from "../../backend";
import { missing } from "./pages";
import { type Executions, KEPT_MS, PAGE_SIZE } from "./useExecutions";

/** Below this many rows, only the total tells that a run has joined. */
const MOST_COMPARED = 400;

/**
 * How many stored runs have changed into the filter while the list is `held` still. `total` counts the matches that
 * had arrived when it was read.
 */
export function useJoined(list: Executions, total: number | null, held: boolean): number {
  const { query, sort, ascending } = usePlace();
  const { rows, next, asOf: as_of, readAt } = list;
  const enabled = held && as_of !== null;
  const limit = Math.min(rows?.length ?? 0, MOST_COMPARED) + PAGE_SIZE;
  const { data: fresh } = useQuery({
    queryKey: ["live", "joined", readAt],
    queryFn: ({ signal }) => until(signal).listExecutions({ query, sort, ascending, as_of, after: null, limit }),
    enabled,
  });
  const { data: totalThen } = useQuery({
    queryKey: ["list", query, "total", readAt],
    queryFn: async ({ signal }) => (await until(signal).counts(query, as_of)).total,
    enabled: enabled && next !== null,
    gcTime: KEPT_MS,
  });
  const seen = useMemo(
    () => missing(fresh?.rows ?? [], rows ?? [], next, { sort, ascending }).length,
    [fresh, rows, next, sort, ascending],
  );
  return Math.max(seen, total === null || totalThen === undefined || next === null ? 0 : total - totalThen);
}
