import { CircleX, type LucideIcon, Repeat, Wrench } from "lucide-react";
import { Trend } from "../charts/Trend";
import type { ProblemKind, ProblemRow, ProblemState } from "../generated/types";
import { plural } from "../lib/format";

const KINDS: Record<ProblemKind, [label: string, icon: LucideIcon]> = {
  failure: ["Failure", CircleX],
  tool_error: ["Tool error", Wrench],
  loop: ["Loop", Repeat],
};

const STATES: Record<ProblemState, [label: string, help: string, tone?: "error" | "ok"]> = {
  new: ["New", "Its first run began in the last 24 hours.", "error"],
  ongoing: ["Ongoing", "Nobody has resolved or ignored it."],
  back_again: ["Back again", "It has a run that began after it was resolved.", "error"],
  resolved: ["Resolved", "No run has had it since it was resolved.", "ok"],
  ignored: ["Ignored", "It stays out of sight, whatever runs follow."],
};

export const isOpen = ({ state }: ProblemRow) => state !== "resolved" && state !== "ignored";

/** How most of its runs ended. */
const outcomeOf = ({ runs, failed }: ProblemRow) => (2 * failed > runs ? "failed" : "degraded");

export function KindIcon({ of }: { of: ProblemRow }) {
  const [label, Icon] = KINDS[of.kind];
  return (
    <span
      className="problem-kind"
      data-status={isOpen(of) ? outcomeOf(of) : ""}
      role="img"
      aria-label={label}
      title={label}
    >
      <Icon />
    </span>
  );
}

export function StateBadge({ state }: { state: ProblemState }) {
  const [label, help, tone] = STATES[state];
  return (
    <span className="badge" data-tone={tone} title={help}>
      {label}
    </span>
  );
}

export const ProblemTrend = ({ of }: { of: ProblemRow }) => (
  <Trend counts={of.trend} label="Its runs over the period" outcome={outcomeOf(of)} />
);

/** Such as "33 runs · 14 users · Support". */
export const reach = ({ runs, users, agents }: ProblemRow) =>
  [plural(runs, "run"), users > 0 && plural(users, "user"), agents.join(", ")].filter(Boolean).join(" · ");
