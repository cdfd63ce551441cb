import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "../backend";
import type { GateRule } from "../generated/types";

export const useGateServers = () => useQuery({ queryKey: ["status", "gate-servers"], queryFn: api.gateServers });

/** The rules that fit nothing that a gate has seen. The last answer stays until the next is there. */
export function useRuleWarnings(rules: GateRule[]) {
  return useQuery({
    queryKey: ["status", "rule-warnings", rules],
    async queryFn() {
      const warnings = await api.ruleWarnings(rules);
      return rules.map((rule, at) => ({ rule, warning: warnings[at] })).filter(({ warning }) => warning);
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
