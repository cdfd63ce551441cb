import type { ReactNode } from "react";
import { asFailure } from "../backend";
import { createStore } from "../lib/store";

export type Message = {
  tone: "info" | "ok" | "warning" | "error";
  /** Marked text. */
  text: string;
  /** A message replaces the one with the same id. By default that is its text. */
  id?: string;
  details?: ReactNode;
  /** The share of the work that is done, or null while that is unknown. */
  progress?: number | null;
  undo?: () => Promise<unknown>;
};

/** Oldest first. */
export const messages = createStore<(Message & { id: string })[]>([]);

/** Only these leave by themselves, or give way to the next. */
export const isPassing = ({ tone, undo, progress }: Message) => tone === "info" && !undo && progress === undefined;

export const toast = {
  set(message: Message) {
    const made = { ...message, id: message.id ?? message.text };
    const all = messages.get();
    const at = all.findIndex(({ id }) => id === made.id);
    // Progress is no news, so it does not hide what was said meanwhile.
    if (at >= 0 && made.progress !== undefined) messages.set(all.with(at, made));
    else messages.set([...all.filter((old) => old.id !== made.id && !isPassing(old)), made]);
  },
  dismiss: (id: string) => messages.set(messages.get().filter((message) => message.id !== id)),
};

export const toastFailure = (error: unknown) => toast.set({ tone: "error", text: asFailure(error).message });

/** Tells whether a command worked, and shows why when it did not. */
export async function attempt(command: Promise<unknown>): Promise<boolean> {
  try {
    await command;
    return true;
  } catch (error) {
    toastFailure(error);
    return false;
  }
}
