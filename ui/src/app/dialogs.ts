import type { EraseTarget, ExecutionId } from "../generated/types";
import type { Mask } from "../lib/marks";
import { createStore } from "../lib/store";

/** What a new rule starts from: a field of the inventory, or text that was selected in a payload. */
export type RuleSeed = { field: string; source: string } | { text: string };

type Request =
  | { type: "sign-in" | "palette" | "help" | "connect" }
  | { type: "mask"; mask: Mask; execution: ExecutionId }
  | { type: "new-rule"; from: RuleSeed }
  | { type: "deny-all"; on: boolean }
  | { type: "find"; value: string }
  | { type: "erase"; target: EraseTarget; name?: string };

/** The dialog that is open. It lives above the screens, so that it outlasts the row that opened it. */
export const dialog = createStore<Request | null>(null);

export const openDialog = (request: Request) => dialog.set(request);
export const closeDialog = () => dialog.set(null);
