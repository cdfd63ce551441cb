import { commands } from "../generated/commands";
import { createStore } from "../lib/store";
import type { Call } from "./backend";
import { isSignedOut } from "./failure";
import { http } from "./http";
import { isTauri, tauri } from "./tauri";

export { asFailure, isSignedOut } from "./failure";

const backend = isTauri() ? tauri : http;

/** Whether a server has answered a command with the news that there is no session. */
export const signedOut = createStore(false);

const call: Call = async <Answer>(command: string, args: object, signal?: AbortSignal) => {
  try {
    return await backend.call<Answer>(command, args, signal);
  } catch (error) {
    if (isSignedOut(error)) signedOut.set(true);
    throw error;
  }
};

export const { host, on } = backend;
export const api = commands(call);
/** The commands, for a query that may be slow: aborting `signal` stops its work in the database. */
export const cancellable = (signal?: AbortSignal) => commands((command, args) => call(command, args, signal));
