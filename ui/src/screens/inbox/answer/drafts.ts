import type { ExecutionId } from "../../../generated/types";
import { createStore } from "../../../lib/store";
import type { Held } from "./values";

/** Everything typed for one answer, or for one edit. */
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
const drafts = createStore<ReadonlyMap<string, Partial<Typed>>>(new Map());

/** `start` stands in for what has not been typed yet. */
export function useTyped(
  id: ExecutionId,
  call: number | null = null,
  start: Partial<Typed> = {},
): [Typed, (change: Partial<Typed>) => void] {
  const key = `${id}/${call}`;
  const update = (change: Partial<Typed>) =>
    drafts.set(new Map(drafts.get()).set(key, { ...drafts.get().get(key), ...change }));
  return [{ ...BLANK, ...start, ...drafts.useValue().get(key) }, update];
}

export function forgetAnswer(id: ExecutionId) {
  const rest = [...drafts.get()].filter(([key]) => !key.startsWith(`${id}/`));
  if (rest.length < drafts.get().size) drafts.set(new Map(rest));
}
