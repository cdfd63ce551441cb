import { Pencil, Plus, TriangleAlert, Users } from "lucide-react";
import { useState } from "react";
import { AdminOnly } from "../access/AdminOnly";
import { useMayConfigure } from "../access/roles";
import { useApp } from "../app/context";
import { changeConfig, useConfig } from "../app/data";
import { type Rows, removeWithUndo } from "../app/undo";
import { RiskBadge } from "../components/Badges";
import { Button, IconButton, RemoveButton } from "../components/Button";
import { Page, Section, Setting } from "../components/Layout";
import { Pending } from "../components/States";
import type { GateAction, GateRule, Risk } from "../generated/types";
import { Code } from "../text/Marked";
import { DenyAllButton } from "./DenyAll";
import { useRuleWarnings } from "./data";
import { GateRuleDialog } from "./GateRuleDialog";
import { SeenServers } from "./SeenServers";
import { goToGateCard } from "./SnippetCard";
import { approversOf, GateActionWord } from "./words";

const DEFAULTS: [string, GateAction, Risk][] = [
  ["The server says that the tool only reads", "ask", "low"],
  ["The server says that it changes things, but destroys nothing", "ask", "medium"],
  ["Any other tool, or a method that the gate does not know", "ask", "high"],
];

/** A rule is found by its server and tool, since the command line may have changed the list. */
const RULES: Rows<GateRule> = {
  key: ({ server, tool }) => JSON.stringify([server, tool]),
  name: ({ server, tool }) =>
    `the rule for ${tool === "*" ? "any tool" : tool} on ${server === "*" ? "any server" : server}`,
  change: (edit) => changeConfig(({ gate }) => ({ gate: { ...gate, rules: edit(gate.rules) } })),
};

function replace(old: GateRule | null, made: GateRule) {
  return RULES.change((rules) => {
    const at = rules.findIndex((rule) => old && RULES.key(rule) === RULES.key(old));
    return rules.toSpliced(at < 0 ? rules.length : at, 1, made);
  });
}

function Name({ name, any }: { name: string; any: string }) {
  return name === "*" ? <span className="muted">{any}</span> : <Code text={name} />;
}

function Rules({ rules }: { rules: GateRule[] }) {
  const may = useMayConfigure();
  const [editing, setEditing] = useState<{ rule: GateRule | null } | null>(null);
  const flagged = useRuleWarnings(rules).data;
  const warningOf = (rule: GateRule) => flagged?.find((one) => RULES.key(one.rule) === RULES.key(rule))?.warning;
  const add = may && (
    <Button icon={Plus} onPress={() => setEditing({ rule: null })}>
      Add a rule
    </Button>
  );
  return (
    <Section title="Rules by server and tool" aside={add}>
      <div className="card settings compact">
        <div className="muted">
          {rules.length === 0
            ? "No rules yet, so every call asks. A server's hints are its own claims, and only suggest the risk. A rule can also ask for two people or a least role, for any request."
            : "A rule holds from the next call on. Where several fit, the narrower one holds, or else the stricter."}
        </div>
        {rules.map((rule) => (
          <div key={RULES.key(rule)}>
            <span className="gate-rule">
              <Name name={rule.server} any="Any server" />
              <Name name={rule.tool} any="Any tool" />
              <GateActionWord action={rule.action} />
              {rule.risk ? <RiskBadge risk={rule.risk} /> : <span className="muted small">Risk by hints</span>}
              {approversOf(rule) && (
                <span className="gate-rule-warning row small">
                  <Users /> {approversOf(rule)}
                </span>
              )}
              {warningOf(rule) && (
                <span className="gate-rule-warning toned row small" data-tone="warning">
                  <TriangleAlert /> {warningOf(rule)}
                </span>
              )}
            </span>
            <span className="gate-rule-buttons">
              {may && <IconButton icon={Pencil} label="Edit the rule" onPress={() => setEditing({ rule })} />}
              {may && <RemoveButton label="Remove the rule" action={() => removeWithUndo(RULES, rule)} />}
            </span>
          </div>
        ))}
      </div>
      {editing && (
        <GateRuleDialog {...editing} onSave={(made) => replace(editing.rule, made)} onClose={() => setEditing(null)} />
      )}
    </Section>
  );
}

export function GateSettings() {
  const { data: config, error, refetch } = useConfig();
  const denying = useApp().denies_all_calls;
  if (!config) return <Pending what="the policy" error={error} retry={refetch} />;
  return (
    <Page>
      <AdminOnly what="the gate's rules" />
      <Section title="MCP gate">
        <div className="card settings">
          <Setting
            label="Consent in front of any MCP server"
            help="A gate records each tool call, and allows, holds or denies it."
          >
            <Button onPress={goToGateCard}>Set one up</Button>
          </Setting>
          <Setting
            label={denying ? "All calls are denied" : "Emergency stop"}
            help="One switch denies every gated call, whatever the rules say, and stops all approvals and starts."
          >
            <DenyAllButton />
          </Setting>
        </div>
      </Section>
      <Rules rules={config.gate.rules} />
      <SeenServers />
      <Section title="Where no rule fits">
        <div className="card settings compact">
          {DEFAULTS.map(([when, action, risk]) => (
            <div key={when}>
              <span className="gate-rule">
                <span className="gate-rule-case">{when}</span>
                <GateActionWord action={action} />
                <RiskBadge risk={risk} />
              </span>
              <span className="gate-rule-buttons" />
            </div>
          ))}
        </div>
      </Section>
    </Page>
  );
}
