import {
  Archive,
  CircleCheck,
  CircleHelp,
  CircleSlash,
  ExternalLink,
  Hand,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestion,
  Send,
  TimerOff,
  Undo2,
} from "lucide-react";
import type { RequestRow, RequestState, Status, Verb } from "../generated/types";

/** `status` lends its colour. */
type RequestStatus = { label: string; icon: LucideIcon; status: Status; help: string };

const status = (label: string, icon: LucideIcon, status: Status, help = ""): RequestStatus => ({
  label,
  icon,
  status,
  help,
});

const STATES: Record<Exclude<RequestState, "open">, RequestStatus> = {
  decided: status("Decided", Hourglass, "running", "The decision has not reached the agent yet."),
  sending: status("Sending", Send, "running", "The decision is on its way."),
  outcome_unknown: status("Outcome unknown", CircleHelp, "failed", "The decision may or may not have arrived."),
  delivered: status("Delivered", CircleCheck, "completed", "The decision was delivered."),
  expired: status("Expired", TimerOff, "cancelled", "Its time ran out before anyone decided."),
  withdrawn: status("Withdrawn", Undo2, "cancelled", "The agent no longer asks this."),
  settled_elsewhere: status("Settled elsewhere", ExternalLink, "cancelled", "It was decided outside Watchdesk."),
  dismissed: status("Dismissed", Archive, "cancelled", "It was put away, and nothing was sent."),
};

export const DONE: Record<Verb, string> = {
  approve: "Approved",
  edit: "Approved with changes",
  reject: "Rejected",
  respond: "Responded",
  answer: "Answered",
  accept: "Continued",
  decline: "Declined",
  cancel: "Closed unanswered",
  skip: "Skipped",
};

export function whatWasDone(verbs: Verb[]): string {
  const kinds = [...new Set(verbs)];
  if (kinds.length === 1) return kinds.map((verb) => DONE[verb]).join();
  return kinds.map((verb) => `${verbs.filter((each) => each === verb).length} ${DONE[verb].toLowerCase()}`).join(", ");
}

export function statusOf({ state, kind, verbs }: RequestRow): RequestStatus {
  if (state === "open") {
    return kind === "approval"
      ? status("Needs approval", Hand, "awaiting_approval")
      : status("Needs answer", MessageCircleQuestion, "interop_pending");
  }
  // A green tick beside a rejection would read as consent.
  const refused = verbs.length > 0 && verbs.every((verb) => ["reject", "decline", "cancel", "skip"].includes(verb));
  if (state === "delivered" && refused) return { ...STATES.delivered, icon: CircleSlash, status: "cancelled" };
  return STATES[state];
}

/** A request that an agent parked without a run has only a stand-in as its source, for scripts. */
export const hasSource = ({ source, execution_id }: RequestRow) => execution_id !== null || source !== "pushed";

/** Who made a request's decision: one person, or the two that a rule asked for. */
export const deciders = ({ first_approval, decided_by }: RequestRow) =>
  [first_approval?.by, decided_by].filter(Boolean).join(" and ");
