import { Ban, CircleCheck, Hand } from "lucide-react";
import type { GateAction, GateRule, Role } from "../generated/types";

export const GATE_ACTIONS = {
  allow: { label: "Allow", tone: "ok", icon: CircleCheck, means: "The call runs at once, and is recorded." },
  ask: { label: "Ask", tone: "warning", icon: Hand, means: "The call waits in the inbox until a person decides." },
  deny: { label: "Deny", tone: "error", icon: Ban, means: "The call never runs, and the agent is told so." },
} satisfies Record<GateAction, unknown>;

export const LEAST_ROLES: Record<Role, string> = { operator: "Operator", investigator: "Investigator", admin: "Admin" };

/** Who must approve under a rule, if it says. */
export function approversOf({ people, role }: GateRule): string | null {
  const terms = [people === 2 && "two different people", role && `at least the role ${role}`].filter(Boolean);
  return terms.length > 0 ? `Needs ${terms.join(", with ")}` : null;
}

export function GateActionWord({ action }: { action: GateAction }) {
  const word = GATE_ACTIONS[action];
  return (
    <span className="toned row" data-tone={word.tone}>
      <word.icon /> {word.label}
    </span>
  );
}
