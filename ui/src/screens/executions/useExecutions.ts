import { type InfiniteData, keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { client } from "../../app/data";
import { usePlace } from "../../app/navigation";
import { api, until } from "../../backend";
import type { ExecutionId, Page, PageRequest } from "../../generated/types";
import { useHeld } from "../../lib/hooks";
import { refreshed, uniqueRows } from "./pages";

type Position = Pick<PageRequest, "as_of" | "after">;
/** Two readings can have one `as_of`, if runs changed between them and none arrived. */
type DatedPage = Page & { readAt: number };
type Pages = InfiniteData<DatedPage, Position>;

const TOP: Position = { as_of: null, after: null };
export const PAGE_SIZE = 100;
/** How long Back finds a list as it was left. */
export const KEPT_MS = 30 * 60_000;

export type Executions = ReturnType<typeof useExecutions>;

/** The list for the current query, pinned to the moment of its first page. */
export function useExecutions() {
  const { query, sort, ascending } = usePlace();
  const queryKey = ["list", query, sort, ascending];
  const read = async (position: Position, signal?: AbortSignal): Promise<DatedPage> => ({
    ...(await until(signal).listExecutions({ query, sort, ascending, limit: PAGE_SIZE, ...position })),
    readAt: performance.now(),
  });
  const result = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: TOP,
    getNextPageParam: (last, [first]): Position | null =>
      last.next && { as_of: (first ?? last).as_of, after: last.next },
    placeholderData: keepPreviousData,
    gcTime: KEPT_MS,
  });
  const pages = useHeld(result.data?.pages);
  const rows = useMemo(() => pages && uniqueRows(pages), [pages]);
  const current = result.isPlaceholderData ? undefined : result.data;

  return {
    key: JSON.stringify(queryKey),
    /** While another query loads or is refused, these are still the previous query's. */
    rows,
    /** Null until the rows belong to the current query. */
    asOf: current?.pages[0]?.as_of ?? null,
    /** Tells this reading of the list from the next. */
    readAt: current?.pages[0]?.readAt ?? null,
    /** Where the rows that are loaded end, unless they are all. */
    next: current?.pages.at(-1)?.next ?? null,
    error: result.error,
    retry: result.refetch,
    canLoadMore: current !== undefined && result.hasNextPage && !result.isFetching && !result.isError,
    loadMore: result.fetchNextPage,

    /** Starts again from a new first page, if that is still `wanted` when it arrives. */
    async takeNew(wanted: () => boolean) {
      const page = await read(TOP);
      if (!wanted()) return false;
      await client.cancelQueries({ queryKey, exact: true });
      client.setQueryData<Pages>(queryKey, { pages: [page], pageParams: [TOP] });
      return true;
    },

    async refreshRows(ids: ExecutionId[]) {
      const fresh = await api.summaries(ids);
      client.setQueryData<Pages>(queryKey, (data) => data && { ...data, pages: refreshed(data.pages, ids, fresh) });
    },
  };
}
