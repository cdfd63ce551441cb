import { go } from "../../app/navigation";
import type { StartDraft } from "../../generated/types";
import { createStore } from "../../lib/store";

type Draft = StartDraft & {
  /** It came from an execution whose input is masked, and so was left out. */
  inputLeftOut: boolean;
};

export const BLANK: Draft = {
  source: "",
  agent: "",
  message: "",
  parameters: "",
  conversation: "",
  target: null,
  inputLeftOut: false,
};

/** In memory only, since it may hold protected values. */
export const draft = createStore(BLANK);

export const edit = (change: Partial<Draft>) => draft.set({ ...draft.get(), ...change });

/** Fills the form and shows it. Nothing is started. */
export function prepareRun(given: Partial<Draft>) {
  draft.set({ ...BLANK, ...given });
  go({ screen: "run" });
}
