import { useState } from "react";
import { ActionForm } from "../components/ActionForm";
import { RISKS } from "../components/Badges";
import { Choice } from "../components/Choice";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Segments } from "../components/Segments";
import { Notice } from "../components/States";
import type { GateAction, GateRule, Risk } from "../generated/types";
import { useRuleWarnings } from "./data";
import { GATE_ACTIONS } from "./words";

const ACTIONS = Object.keys(GATE_ACTIONS) as GateAction[];

type Props = { rule: GateRule | null; onSave: (rule: GateRule) => Promise<unknown>; onClose: () => void };

export function GateRuleDialog({ rule, onSave, onClose }: Props) {
  const [draft, setDraft] = useState<GateRule>(rule ?? { server: "", tool: "", action: "ask", risk: null });
  const change = (part: Partial<GateRule>) => setDraft({ ...draft, ...part });
  const made = { ...draft, server: draft.server.trim(), tool: draft.tool.trim() };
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
            help="The name that its gate was given."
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
        {warning && (
          <Notice tone="warning" role="status">
            {warning}
          </Notice>
        )}
      </ActionForm>
    </Dialog>
  );
}
