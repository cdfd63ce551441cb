import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useContext } from "react";
import { InFrontContext } from "../app/context";
import { api } from "../backend";
import type { ExecutionId, RequestRow } from "../generated/types";

const HISTORY_PAGE = 100;
/** A longer inbox is read again only for a screen that is in front. */
const SHORT_INBOX = 200;

export function useInbox() {
  const inFront = useContext(InFrontContext);
  return useQuery({
    queryKey: ["inbox", "unsettled"],
    queryFn: api.inbox,
    enabled: ({ state }) => inFront || (state.data?.length ?? 0) <= SHORT_INBOX,
  });
}

export const useWaitingCount = () => useQuery({ queryKey: ["inbox", "count"], queryFn: api.waitingCount }).data ?? 0;

export const useRequest = (id: ExecutionId, enabled = true) =>
  useQuery({ queryKey: ["inbox", "request", id], queryFn: () => api.request(id), enabled, gcTime: 0 });

export const useRequestsOf = (execution: ExecutionId) =>
  useQuery({ queryKey: ["inbox", "of", execution], queryFn: () => api.requestsOf(execution) });

export const useHistory = (enabled: boolean) =>
  useInfiniteQuery({
    queryKey: ["inbox", "history"],
    queryFn: ({ pageParam }) => api.inboxHistory(pageParam, HISTORY_PAGE),
    initialPageParam: null as ExecutionId | null,
    getNextPageParam: (page) => (page.length < HISTORY_PAGE ? undefined : page.at(-1)?.id),
    enabled,
  });

export const isSettled = ({ state }: RequestRow) => !["open", "decided", "sending", "outcome_unknown"].includes(state);
export const isWaiting = ({ state }: RequestRow) => state === "open" || state === "outcome_unknown";
export const isRefusable = (row: RequestRow) => row.state === "open" && row.refusable;
