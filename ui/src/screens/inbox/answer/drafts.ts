import type { ExecutionId } from "../../../generated/types";
import { createStore } from "../../../lib/store";
import type { Held } from "./values";

/** Everything typed for one request. */
export type Typed = {
  asJson: boolean;
  text: string;
  json: string;
  /** The JSON as the form or the text last wrote it, which tells whether it has been edited since. */
  written: string;
  /** Null until the form is touched. */
  form: { held: Held } | null;
};

const BLANK: Typed = { asJson: false, text: "", json: "", written: "", form: null };

// In memory only: an answer may hold protected values.
const drafts = createStore<ReadonlyMap<ExecutionId, Typed>>(new Map());

export function useTyped(id: ExecutionId): [Typed, (change: Partial<Typed>) => void] {
  const update = (change: Partial<Typed>) =>
    drafts.set(new Map(drafts.get()).set(id, { ...(drafts.get().get(id) ?? BLANK), ...change }));
  return [drafts.useValue().get(id) ?? BLANK, update];
}

export function forgetAnswer(id: ExecutionId) {
  const rest = new Map(drafts.get());
  if (rest.delete(id)) drafts.set(rest);
}
