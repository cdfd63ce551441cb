import { Ban, CircleCheck, CircleX } from "lucide-react";
import type { Action, Outcome } from "../../generated/types";

export const ACTIONS: Record<Action, string> = {
  reveal: "Reveal",
  copy: "Copy",
  approve: "Approve",
  reject: "Reject",
  answer: "Answer",
  decline: "Decline",
  send: "Send a decision",
  resolve: "Settle an unknown outcome",
  dismiss: "Dismiss a request",
  start_run: "Start a run",
  resume_run: "Resume a held start",
  run_outcome: "Outcome of a start",
  cancel_run: "Cancel a run",
  find: "Find by value",
  erase: "Erase",
  prune: "Prune",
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
  config_apply: "Change settings",
  deny_all: "Deny all calls",
  resume_calls: "Resume calls",
  source_add: "Add a source",
  source_edit: "Change a source",
  source_test: "Try a source's settings",
  source_pause: "Pause a source",
  source_resume: "Resume a source",
  source_remove: "Remove a source",
  delete_source_data: "Delete a source's data",
  mask_stored: "Mask stored data",
};

const OUTCOMES = {
  ok: { label: "Done", tone: "ok", icon: CircleCheck },
  refused: { label: "Refused", tone: "warning", icon: Ban },
  failed: { label: "Failed", tone: "error", icon: CircleX },
} satisfies Record<Outcome, unknown>;

export function OutcomeWord({ outcome }: { outcome: Outcome }) {
  const word = OUTCOMES[outcome];
  return (
    <span className="toned outcome-word" data-tone={word.tone}>
      <word.icon /> {word.label}
    </span>
  );
}
