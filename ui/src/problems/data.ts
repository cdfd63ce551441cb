import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useContext } from "react";
import { InFrontContext, useClock } from "../app/context";
import { cancellable } from "../backend";

/** Runs leave a period, and a new problem becomes an ongoing one, without any change to tell of it. */
const AGEING_MS = 60_000;

export function useProblems(query: string) {
  return useQuery({
    queryKey: ["live", "problems", query, useClock().zone],
    queryFn: ({ signal }) => cancellable(signal).problems(query),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
    refetchInterval: AGEING_MS,
  });
}
