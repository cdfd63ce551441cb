import { currentPlace, go } from "../../app/navigation";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import type { Aspect, ExecutionId } from "../../generated/types";

/** The run that is open, and the one that it is compared with. */
export type Pair = [ExecutionId, ExecutionId];

export const SIDES = ["This run", "Other run"] as const;

export const ASPECTS: Record<Aspect, string> = {
  status: "Status",
  error: "Error",
  model: "Model",
  input: "Input",
  output: "Output",
  conclusion: "Conclusion",
};

export function compareWithLastGood(id: ExecutionId) {
  const show = (against: ExecutionId) => currentPlace().execution === id && go({ tab: "compare", against });
  return attempt(api.lastGoodRun(id).then(show));
}
