import {
  ArrowRightLeft,
  Ban,
  Blend,
  BookOpen,
  Bot,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleSlash,
  CircleX,
  Clock,
  Eye,
  GitFork,
  Hand,
  Hourglass,
  Layers,
  Loader,
  type LucideIcon,
  MessageCircleQuestion,
  OctagonAlert,
  Shield,
  ShieldCheck,
  Sparkles,
  User,
  VenetianMask,
  Wrench,
} from "lucide-react";
import type { Action, Status, StepKind, Treatment, Visibility } from "../generated/types";

export type Word = { label: string; help: string; icon: LucideIcon };

const word = (label: string, icon: LucideIcon, help: string): Word => ({ label, icon, help });

export const STATUSES: Record<Status, Word> = {
  failed: word("Failed", CircleX, "It ended with an error."),
  awaiting_approval: word("Needs approval", Hand, "It is paused until a person approves or rejects an action."),
  interop_pending: word("Needs answer", MessageCircleQuestion, "It is paused until a person answers a question."),
  running: word("Running", Loader, "It is working now."),
  waiting: word("Waiting", Hourglass, "It waits for sub-tasks or a timer, not for a person."),
  queued: word("Queued", Clock, "It was accepted and has not started yet."),
  completed: word("Completed", CircleCheck, "It ran to its end."),
  cancelled: word("Cancelled", CircleSlash, "It was stopped before its end."),
  incomplete: word("Incomplete", CircleDashed, "Its end never arrived, so the outcome is not known."),
  unknown: word("Unknown", CircleHelp, "The source gave no status that Watchdesk knows."),
};

export const DEGRADED = word(
  "Degraded",
  OctagonAlert,
  "It completed, but with a loop or with a tool error that no later call made good.",
);

export const KINDS: Record<StepKind, Word> = {
  agent: word("Agent", Bot, "An agent's turn, with the calls that it made inside."),
  model: word("Model call", Sparkles, "A request to a language model, and its reply."),
  tool: word("Tool call", Wrench, "A call to a function or an outside system."),
  phase: word("Phase", Layers, "A stage of the work that groups other steps."),
  transfer: word("Transfer", ArrowRightLeft, "The conversation passes to another agent, which takes over."),
  delegation: word("Delegation", GitFork, "A sub-task goes to another agent, which reports back."),
  human: word("Person", User, "A question or an approval that was put to a person."),
  retrieval: word("Retrieval", BookOpen, "A search for documents or memories."),
  guardrail: word("Guardrail", ShieldCheck, "A check on what goes in or comes out."),
  other: word("Other", Circle, "A step of no particular kind."),
};

export const TREATMENTS: Record<Treatment, Word> = {
  raw: word("Raw", Eye, "The agent could receive the real value."),
  pseudonymized: word("Pseudonymized", VenetianMask, "The agent could receive a stand-in, not the real value."),
  forbidden: word("Forbidden", Ban, "The agent could not receive this value."),
};

export const VISIBILITIES: Record<Visibility, Word> = {
  raw_access: word("Raw access", Eye, "The agent could receive every annotated input as it is."),
  restricted: word("Restricted", Shield, "The agent could receive no annotated input as it is."),
  mixed: word("Mixed", Blend, "The annotated inputs had different treatments."),
};

export const explain = ({ label, help }: Word) => `${label}: ${help}`;

export function lookUp(words: Record<string, Word>, value: string): Word | undefined {
  return Object.hasOwn(words, value) ? words[value] : undefined;
}

export const ACTIONS: Record<Action, string> = {
  reveal: "Reveal",
  copy: "Copy",
  approve: "Approve",
  reject: "Reject",
  answer: "Answer",
  decline: "Decline",
  decide: "Decide",
  send: "Send a decision",
  resolve: "Settle an unknown outcome",
  dismiss: "Dismiss a request",
  start_run: "Start a run",
  resume_run: "Resume a held start",
  run_outcome: "Outcome of a start",
  problem_resolve: "Resolve a problem",
  problem_ignore: "Ignore a problem",
  problem_reopen: "Reopen a problem",
  cancel_run: "Cancel a run",
  find: "Find by value",
  erase: "Erase",
  note_add: "Add a note",
  note_edit: "Edit a note",
  note_remove: "Remove a note",
  prune: "Prune",
  import: "Import",
  export: "Export",
  backup: "Back up",
  restore: "Restore a backup",
  sign_in: "Sign in",
  lock: "Lock",
  set_up: "Set up",
  user_add: "Add account",
  user_role: "Change role",
  user_passphrase: "Set passphrase",
  user_remove: "Remove account",
  recover: "Recover",
  recovery_code: "Recovery code",
  replace_keys: "Replace keys",
  token_add: "Add a token",
  token_revoke: "Revoke a token",
  config_apply: "Change settings",
  deny_all: "Deny all calls",
  resume_calls: "Resume calls",
  webhook_add: "Add a webhook",
  webhook_test: "Test a webhook",
  webhook_remove: "Remove a webhook",
  source_add: "Add a source",
  source_edit: "Change a source",
  source_test: "Try a source's settings",
  source_pause: "Pause a source",
  source_resume: "Resume a source",
  source_remove: "Remove a source",
  delete_source_data: "Delete a source's data",
  mask_stored: "Mask stored data",
};
