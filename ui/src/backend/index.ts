import type { Failure } from "../generated/types";
import { commands } from "./commands";
import { tauri as backend } from "./tauri";

export const api = { ...commands(backend.call), ...backend.host };
export const on = backend.on;

/** Commands reject with a `Failure`, but a transport itself may reject with anything. */
export function asFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "code" in error && "message" in error) return error as Failure;
  return { code: "internal", message: error instanceof Error ? error.message : String(error), query: null };
}
