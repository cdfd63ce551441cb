import type { StartState, Status } from "../../generated/types";
import { STATUSES } from "../../lib/words";

type Word = { label: string; like: Status; means?: string };

export const STATES: Record<StartState, Word> = {
  starting: { label: "Running", like: "running" },
  held: {
    label: "Held for approval",
    like: "awaiting_approval",
    means:
      "Nothing has run yet. The platform holds this start until someone approves it, and Watchdesk then lets it go ahead, also after a restart.",
  },
  still_running: {
    label: "Still running",
    like: "running",
    means: "The run goes on at its source, without live output. Watchdesk follows it until it ends.",
  },
  awaiting_approval: {
    label: "Awaiting approval",
    like: "awaiting_approval",
    means: "The run has paused until a person decides.",
  },
  awaiting_answer: {
    label: "Awaiting an answer",
    like: "interop_pending",
    means: "The run has paused until a person answers.",
  },
  completed: { label: "Completed", like: "completed" },
  failed: { label: "Failed", like: "failed", means: "The run failed." },
  cancelled: { label: "Cancelled", like: "cancelled" },
  already_running: {
    label: "Already running",
    like: "queued",
    means: "Another start of this agent was under way, so nothing was started or queued. Try again once it has ended.",
  },
  not_started: { label: "Not started", like: "cancelled", means: "Nothing was started." },
  unknown: {
    label: "Outcome unknown",
    like: "unknown",
    means: "A run may have been started. Look at its source before you start it again.",
  },
};

export function StartBadge({ state }: { state: StartState }) {
  const { label, like } = STATES[state];
  const Icon = STATUSES[like].icon;
  return (
    <span className="status" data-status={like} data-state={state}>
      <Icon />
      {label}
    </span>
  );
}
