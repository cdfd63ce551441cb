import { Ban, CircleCheck, Hand } from "lucide-react";
import type { GateAction } from "../generated/types";

export const GATE_ACTIONS = {
  allow: { label: "Allow", tone: "ok", icon: CircleCheck, means: "The call runs at once, and is recorded." },
  ask: { label: "Ask", tone: "warning", icon: Hand, means: "The call waits in the inbox until a person decides." },
  deny: { label: "Deny", tone: "error", icon: Ban, means: "The call never runs, and the agent is told so." },
} satisfies Record<GateAction, unknown>;

export function GateActionWord({ action }: { action: GateAction }) {
  const word = GATE_ACTIONS[action];
  return (
    <span className="toned row" data-tone={word.tone}>
      <word.icon /> {word.label}
    </span>
  );
}
