import { type QueryKey, useInfiniteQuery } from "@tanstack/react-query";
import { useContext, useMemo } from "react";
import { InFrontContext } from "../../app/context";
import type { ConversationKey, Cursor, Paged, Paging } from "../../generated/types";

export const nameOf = ({ source, id }: ConversationKey) => JSON.stringify([source, id]);

/** The rows of the pages read so far, newest first. They are kept current only while their screen is in front. */
export function usePaged<Row>(key: QueryKey, limit: number, read: (paging: Paging) => Promise<Paged<Row>>) {
  const result = useInfiniteQuery({
    queryKey: ["live", ...key],
    queryFn: ({ pageParam }) => read({ after: pageParam, limit }),
    initialPageParam: null as Cursor | null,
    getNextPageParam: (last) => last.next,
    enabled: useContext(InFrontContext),
  });
  const pages = result.data?.pages;
  return {
    rows: useMemo(() => pages?.flatMap((page) => page.rows), [pages]),
    error: result.error,
    retry: result.refetch,
    hasMore: result.hasNextPage,
    isBusy: result.isFetching,
    loadMore: result.fetchNextPage,
  };
}
