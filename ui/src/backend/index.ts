import { commands } from "../generated/commands";
import type { Failure } from "../generated/types";
import { tauri as backend } from "./tauri";

export const api = { ...commands(backend.call), ...backend.host };
/** The commands, for a query that may be slow: aborting `signal` stops its work in the database. */
export const until = (signal?: AbortSignal) => commands((command, args) => backend.call(command, args, signal));
export const on = backend.on;

/** Commands reject with a `Failure`, but a transport itself may reject with anything. */
export function asFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "code" in error && "message" in error) return error as Failure;
  return { code: "internal", message: error instanceof Error ? error.message : String(error), query: null };
}
