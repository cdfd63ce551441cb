import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Form, Switch } from "react-aria-components";
import { useMayConfigure } from "../../../access/roles";
import { api } from "../../../api";
import { Button, IconButton } from "../../../components/Button";
import { Section } from "../../../components/Layout";
import type { Masking } from "../../../generated/types";
import { sentence } from "../../../lib/format";
import { MATCHERS, matcherOf, RuleDialog } from "./RuleDialog";

type Props = { masking: Masking; onChange: (change: Partial<Masking>) => void };

export function Rules({ masking: { rules }, onChange }: Props) {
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
            No rules yet. The detectors find neither names nor street addresses, so mask those by key, path or pattern.
          </div>
        )}
        {rules.map((rule, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no id
          <div key={index} className="rule">
            <span className="muted rule-by">{MATCHERS[matcherOf(rule)].label}</span>
            <code className="grow">{rule[matcherOf(rule)]}</code>
            <span className="muted">{[rule.name, rule.source ?? "all sources"].filter(Boolean).join(" · ")}</span>
            <span className="badge">{rule.class ?? "sensitive"}</span>
            {may && <IconButton icon={Pencil} label="Edit the rule" onPress={() => setEditing(index)} />}
            {may && (
              <IconButton
                icon={Trash2}
                label="Remove the rule"
                onPress={() => onChange({ rules: rules.toSpliced(index, 1) })}
              />
            )}
          </div>
        ))}
      </div>
      {editing !== null && (
        <RuleDialog
          rule={rules[editing]}
          onSave={(rule) => onChange({ rules: rules.toSpliced(editing, 1, rule) })}
          onClose={() => setEditing(null)}
        />
      )}
    </Section>
  );
}

export function Detectors({ masking: { disabled_detectors: off }, onChange }: Props) {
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
                onChange({ disabled_detectors: on ? off.filter((each) => each !== name) : [...off, name] })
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

export function AllowList({ masking: { allow }, onChange }: Props) {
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
              <IconButton
                icon={Trash2}
                label="Mask it again"
                onPress={() => onChange({ allow: allow.filter((each) => each !== entry) })}
              />
            )}
          </div>
        ))}
        {may && (
          <div>
            <Form
              className="row grow"
              onSubmit={(event) => {
                event.preventDefault();
                onChange({ allow: [...allow, typed.trim()] });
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
