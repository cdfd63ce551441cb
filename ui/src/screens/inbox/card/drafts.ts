import type { VerdictDraft } from "../../../generated/types";
import { createStore } from "../../../lib/store";
import { forgetAnswer } from "../answer";

/** What was chosen and typed for one call. Changing the choice keeps the texts. */
type CallDraft = { choice: VerdictDraft["type"] | null; reason: string; message: string; json: string | null };

const BLANK: CallDraft = { choice: null, reason: "", message: "", json: null };

// In memory only: a draft may hold protected text.
const drafts = createStore<Record<string, Record<number, CallDraft>>>({});

export function useCallDrafts(id: string) {
  const kept = drafts.useValue()[id];
  const of = (call: number) => kept?.[call] ?? BLANK;
  const change = (call: number, change: Partial<CallDraft>) => {
    const now = drafts.get()[id];
    drafts.set({ ...drafts.get(), [id]: { ...now, [call]: { ...(now?.[call] ?? BLANK), ...change } } });
  };
  return { of, change };
}

export function verdictOf({ choice, reason, message, json }: CallDraft, original: string): VerdictDraft | null {
  if (choice === "edit") return { type: "edit", json: json ?? original };
  if (choice === "respond") return message.trim() ? { type: "respond", message } : null;
  if (choice === "reject") return { type: "reject", reason };
  return choice && { type: choice };
}

export function forgetDrafts(id: string) {
  const { [id]: _, ...others } = drafts.get();
  drafts.set(others);
  forgetAnswer(id);
}
