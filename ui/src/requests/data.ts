import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { api } from "../backend";
import type { ExecutionId, RequestRow } from "../generated/types";

const HISTORY_PAGE = 100;

export const useInbox = () => useQuery({ queryKey: ["inbox", "unsettled"], queryFn: api.inbox });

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
