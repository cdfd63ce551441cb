import { FileWarning, Gauge, ShieldAlert, Zap } from "lucide-react";
import type { Risk, Status, Summary, Treatment, Visibility } from "../generated/types";
import { DEGRADED, explain, STATUSES, TREATMENTS, VISIBILITIES, type Word } from "../lib/words";

export function WordIcon({ word, status }: { word: Word; status?: Status | "degraded" }) {
  return (
    <span className="word-icon" data-status={status} role="img" aria-label={word.label} title={explain(word)}>
      <word.icon />
    </span>
  );
}

export function StatusBadge({ status, degraded }: { status: Status; degraded?: boolean }) {
  const word = degraded ? DEGRADED : STATUSES[status];
  return (
    <span className="status" data-status={degraded ? "degraded" : status} title={explain(word)}>
      <word.icon />
      <span>{word.label}</span>
    </span>
  );
}

/** A run's status as an icon. */
export function RunIcon({ run: { status, degraded } }: { run: Pick<Summary, "status" | "degraded"> }) {
  return <WordIcon word={degraded ? DEGRADED : STATUSES[status]} status={degraded ? "degraded" : status} />;
}

/** What the agent could receive. It says nothing about what the operator may read. */
export function TreatmentBadge({ treatment }: { treatment: Treatment }) {
  const word = TREATMENTS[treatment];
  return (
    <span className="badge" data-treatment={treatment} title={explain(word)}>
      <word.icon />
      {word.label}
    </span>
  );
}

export function VisibilityBadge({ visibility }: { visibility: Visibility }) {
  const word = VISIBILITIES[visibility];
  return (
    <span className="badge" data-visibility={visibility} title={`Input visibility. ${explain(word)}`}>
      <word.icon />
      <span>{word.label}</span>
    </span>
  );
}

export function DamagedBadge() {
  return (
    <span className="badge" data-tone="error" title="Part of what was stored of this run cannot be read.">
      <FileWarning />
      Damaged
    </span>
  );
}

export function LeakBadge() {
  const help = "A value that was declared pseudonymized or forbidden stands in a model call's input.";
  return (
    <span className="badge" data-tone="error" title={help}>
      <ShieldAlert />
      Leak
    </span>
  );
}

export const RISKS: Record<Risk, string> = { low: "Low risk", medium: "Medium risk", high: "High risk" };

export function RiskBadge({ risk }: { risk: Risk }) {
  return (
    <span className="badge" data-risk={risk} title="How much harm this tool can do, as its source rates it.">
      {risk === "high" ? <Zap /> : risk === "medium" && <Gauge />}
      {RISKS[risk]}
    </span>
  );
}
