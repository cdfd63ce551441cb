import { go } from "../app/navigation";
import type { StartDraft } from "../generated/types";
import { createStore } from "../lib/store";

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
  attachments: "",
  chat_user: "",
  environment: "",
  target: null,
  inputLeftOut: false,
};

/** In memory only, since it may hold protected values. */
export const draft = createStore(BLANK);

export const edit = (change: Partial<Draft>) => draft.set({ ...draft.get(), ...change });

/** A conversation belongs to its agent, so another agent starts a new one. */
export const chooseAgent = (agent: string) => edit({ agent, conversation: "" });

/** What only one platform understands must not go to the next. */
export function chooseSource(source: string) {
  const { message, parameters, inputLeftOut } = draft.get();
  draft.set({ ...BLANK, source, message, parameters, inputLeftOut });
}

/** Fills the form and shows it. Nothing is started. */
export function prepareRun(given: Partial<Draft>) {
  draft.set({ ...BLANK, ...given });
  go({ screen: "run" });
}
