import { useState } from "react";
import { ActionForm } from "../components/ActionForm";
import { RISKS } from "../components/Badges";
import { Choice } from "../components/Choice";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Segments } from "../components/Segments";
import { Notice } from "../components/States";
import type { GateAction, GateRule, Risk, Role } from "../generated/types";
import { useRuleWarnings } from "./data";
import { GATE_ACTIONS, LEAST_ROLES } from "./words";

const ACTIONS = Object.keys(GATE_ACTIONS) as GateAction[];

const BLANK: GateRule = { server: "", tool: "", action: "ask", risk: null, people: null, role: null };

type Props = { rule: GateRule | null; onSave: (rule: GateRule) => Promise<unknown>; onClose: () => void };

export function GateRuleDialog({ rule, onSave, onClose }: Props) {
  const [draft, setDraft] = useState<GateRule>(rule ?? BLANK);
  const change = (part: Partial<GateRule>) => setDraft({ ...draft, ...part });
  const asks = draft.action === "ask";
  const approvers = asks ? {} : { people: null, role: null };
  const made = { ...draft, ...approvers, server: draft.server.trim(), tool: draft.tool.trim() };
  // Only once both are typed, and without a flicker at each key.
  const warning = useRuleWarnings(made.server && made.tool ? [made] : []).data?.[0]?.warning;
  const save = () => onSave(made).then(onClose);
  return (
    <Dialog title={rule ? "Edit the rule" : "Add a rule"} onClose={onClose}>
      <ActionForm submit="Save" action={save} onCancel={onClose}>
        <div className="fields">
          <Field
            label="Server"
            name="server"
            placeholder="files"
            help="The name of its gate, or of a source."
            isRequired
            autoFocus
            value={draft.server}
            onChange={(server) => change({ server })}
          />
          <Field
            label="Tool"
            name="tool"
            placeholder="delete_*"
            help="In both, * stands for any characters."
            isRequired
            value={draft.tool}
            onChange={(tool) => change({ tool })}
          />
        </div>
        <div className="row">
          <Segments
            label="Action"
            value={draft.action}
            options={ACTIONS.map((action) => [action, GATE_ACTIONS[action].label])}
            onChange={(action) => change({ action })}
          />
          <span className="muted small">{GATE_ACTIONS[draft.action].means}</span>
        </div>
        <Choice<Risk | null>
          look="field"
          label="Risk"
          value={draft.risk}
          options={[[null, "By the server's hints"], ...(Object.entries(RISKS) as [Risk, string][])]}
          onChange={(risk) => change({ risk })}
        />
        {asks && (
          <>
            <div className="fields">
              <Choice<number | null>
                look="field"
                label="Approved by"
                value={draft.people === 2 ? 2 : null}
                options={[
                  [null, "One person"],
                  [2, "Two different people"],
                ]}
                onChange={(people) => change({ people })}
              />
              <Choice<Role | null>
                look="field"
                label="Least role"
                value={draft.role}
                options={[[null, "None"], ...(Object.entries(LEAST_ROLES) as [Role, string][])]}
                onChange={(role) => change({ role })}
              />
            </div>
            <p className="muted small">
              These two hold for every request in the inbox, also without a gate. Under either, nobody approves a run
              that they started.
            </p>
          </>
        )}
        {warning && (
          <Notice tone="warning" role="status">
            {warning}
          </Notice>
        )}
      </ActionForm>
    </Dialog>
  );
}
