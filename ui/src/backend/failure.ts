import type { Failure } from "../generated/types";

/** The code with which a transport fails when the server knows no session. */
export const SIGNED_OUT: string = "signed_out";

/** Commands reject with a `Failure`, but a transport itself may reject with anything. */
export function asFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "code" in error && "message" in error) return error as Failure;
  return { code: "internal", message: error instanceof Error ? error.message : String(error), query: null };
}

export const isSignedOut = (error: unknown) => asFailure(error).code === SIGNED_OUT;
