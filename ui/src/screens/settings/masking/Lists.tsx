import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { Switch } from "react-aria-components";
import { useMayConfigure } from "../../../access/roles";
import { api } from "../../../backend";
import { Button, IconButton, RemoveButton } from "../../../components/Button";
import { Form } from "../../../components/Form";
import { Section } from "../../../components/Layout";
import type { Rule } from "../../../generated/types";
import { sentence } from "../../../lib/format";
import { MATCHERS, matcherOf, RuleDialog } from "./RuleDialog";
import type { Draft } from "./useDraft";

/** A message outlasts a lock, so it quotes only what everyone can read. */
const nameOf = (rule: Rule, saved: boolean) => (saved ? `the masking rule for ${shown(rule)}` : "a new masking rule");

const shown = (rule: Rule) => rule.value?.replace(/^fingerprint:(\w{6}).*/, "fingerprint $1") ?? rule[matcherOf(rule)];

export function Rules({ masking: { rules }, change, remove }: Draft) {
  const may = useMayConfigure();
  const [editing, setEditing] = useState<number | null>(null);
  const add = may && (
    <Button icon={Plus} onPress={() => setEditing(rules.length)}>
      Add a rule
    </Button>
  );
  return (
    <Section title="Rules" aside={add}>
      <div className="card settings compact">
        {rules.length === 0 && (
          <div className="muted">
            No rules yet. The inventory lists the fields that are in clear, and makes a rule from any of them.
          </div>
        )}
        {rules.map((rule, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no id
          <div key={index} className="rule">
            <span className="muted rule-by">{MATCHERS[matcherOf(rule)].label}</span>
            <code className="grow">{shown(rule)}</code>
            <span className="muted">{[rule.name, rule.source ?? "all sources"].filter(Boolean).join(" · ")}</span>
            <span className="badge">{rule.class ?? "sensitive"}</span>
            {may && <IconButton icon={Pencil} label="Edit the rule" onPress={() => setEditing(index)} />}
            {may && (
              <RemoveButton
                label="Remove the rule"
                action={() => remove("rules", rule, (saved) => nameOf(rule, saved))}
              />
            )}
          </div>
        ))}
      </div>
      {editing !== null && (
        <RuleDialog
          rule={rules[editing]}
          onSave={(rule) => change({ rules: rules.toSpliced(editing, 1, rule) })}
          onClose={() => setEditing(null)}
        />
      )}
    </Section>
  );
}

export function Detectors({ masking: { disabled_detectors: off }, change }: Draft) {
  const may = useMayConfigure();
  const { data: detectors = [] } = useQuery({ queryKey: ["detectors"], queryFn: api.detectors });
  return (
    <Section title="Detectors">
      <div className="card settings compact">
        {detectors.map(({ name, description, class: level }) => (
          <div key={name}>
            <Switch
              className="switch grow"
              isDisabled={!may}
              isSelected={!off.includes(name)}
              onChange={(on) =>
                change({ disabled_detectors: on ? off.filter((each) => each !== name) : [...off, name] })
              }
            >
              <i />
              <span className="detector-name">{name.replaceAll("_", " ")}</span>
              <span className="muted grow">{sentence(description)}</span>
            </Switch>
            <span className="badge">{level}</span>
          </div>
        ))}
      </div>
    </Section>
  );
}

function Allowed({ entry }: { entry: string }) {
  const [, digits, hint] = /^fingerprint:(\w{6})\w*(.*)$/.exec(entry) ?? [];
  return (
    <span className="grow">
      <code>{digits ?? entry}</code> <span className="muted">{digits ? hint : "is saved as a fingerprint"}</span>
    </span>
  );
}

export function AllowList({ masking: { allow }, change, remove }: Draft) {
  const may = useMayConfigure();
  const [typed, setTyped] = useState("");
  return (
    <Section title="Allow-list">
      <div className="card settings compact">
        <div className="muted">False hits, which stay in clear from now on. Only their fingerprints are kept here.</div>
        {[...new Set(allow)].map((entry) => (
          <div key={entry} className="allowed">
            <Allowed entry={entry} />
            {may && (
              <RemoveButton
                label="Mask it again"
                action={() => remove("allow", entry, () => "an entry of the allow-list")}
              />
            )}
          </div>
        ))}
        {may && (
          <div>
            <Form
              className="row grow"
              onSubmit={() => {
                change({ allow: [...allow, typed.trim()] });
                setTyped("");
              }}
            >
              <input
                className="input"
                aria-label="Value to allow"
                placeholder="support@example.com"
                autoComplete="off"
                spellCheck={false}
                value={typed}
                onChange={(event) => setTyped(event.target.value)}
              />
              <Button type="submit" isDisabled={!typed.trim()}>
                Allow
              </Button>
            </Form>
          </div>
        )}
      </div>
    </Section>
  );
}
