import { asFailure } from "../api";
import { createStore } from "../lib/store";

export const toast = createStore<{ tone: "info" | "error"; text: string } | null>(null);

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
