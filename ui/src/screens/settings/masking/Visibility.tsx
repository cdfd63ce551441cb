import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { useMayConfigure } from "../../../access/roles";
import { api } from "../../../backend";
import { ActionForm } from "../../../components/ActionForm";
import { TreatmentBadge } from "../../../components/Badges";
import { Button, IconButton, RemoveButton } from "../../../components/Button";
import { Choice } from "../../../components/Choice";
import { Dialog } from "../../../components/Dialog";
import { Field } from "../../../components/Field";
import { Section } from "../../../components/Layout";
import { Segments } from "../../../components/Segments";
import type { Masking, Treatment, VisibilityRule } from "../../../generated/types";
import { TREATMENTS } from "../../../lib/words";
import { SELECTORS, type Selector, selectorOf } from "../../../privacy/selectors";
import { MATCHERS } from "./RuleDialog";
import { SourceChoice } from "./SourceChoice";
import type { Draft } from "./useDraft";

const CHOICES: [Treatment, string][] = [
  ["forbidden", "Forbidden: nothing"],
  ["pseudonymized", "Pseudonymized: a stand-in"],
  ["raw", "Raw: the real value"],
];

type Props = {
  masking: Masking;
  rule: VisibilityRule | undefined;
  onSave: (rule: VisibilityRule) => void;
  onClose: () => void;
};

function VisibilityDialog({ masking, rule, onSave, onClose }: Props) {
  const { data: detectors = [] } = useQuery({ queryKey: ["detectors"], queryFn: api.detectors });
  const [by, setBy] = useState<Selector>(rule ? selectorOf(rule) : "kind");
  const [kind, setKind] = useState(rule?.kind ?? "email");
  const [text, setText] = useState(rule?.key ?? rule?.path ?? "");
  const [treatment, setTreatment] = useState(rule?.treatment ?? "forbidden");
  const [source, setSource] = useState(rule?.source ?? null);
  const named = masking.rules.flatMap(({ name }) => (name && /^[a-z0-9_]+$/.test(name) ? [name] : []));
  const kinds = new Set([...detectors.map(({ name }) => name), ...named, kind]);
  async function save() {
    const made = { kind: null, key: null, path: null, [by]: by === "kind" ? kind : text, treatment, source };
    // The engine says what is wrong with a rule.
    await api.tryRules({ ...masking, visibility: [made] }, "", null);
    onSave(made);
    onClose();
  }
  return (
    <Dialog title={rule ? "Edit the declaration" : "Declare a treatment"} onClose={onClose}>
      <ActionForm submit={rule ? "Done" : "Add"} action={save} onCancel={onClose}>
        <div className="row">
          <span className="small">Values by</span>
          <Segments
            label="Values by"
            value={by}
            options={Object.entries(SELECTORS) as [Selector, string][]}
            onChange={setBy}
          />
        </div>
        {by === "kind" ? (
          <Choice<string>
            look="field"
            label="Kind"
            value={kind}
            options={[...kinds].map((each) => [each, each.replaceAll("_", " ")])}
            onChange={setKind}
          />
        ) : (
          <Field {...MATCHERS[by]} name="match" isRequired value={text} onChange={setText} />
        )}
        <div className="fields">
          <Choice<Treatment>
            look="field"
            label="A model may get"
            value={treatment}
            options={CHOICES}
            onChange={setTreatment}
          />
          <SourceChoice look="field" none="All sources" value={source} onChange={setSource} />
        </div>
        <p className="muted small">
          {treatment === "raw"
            ? TREATMENTS.raw.help
            : "Such a value is masked, and is a leak if it stands in a model call's input. Watchdesk reports that, and does not prevent it."}
        </p>
      </ActionForm>
    </Dialog>
  );
}

export function VisibilityRules({ masking, change, remove }: Draft) {
  const { visibility: rules } = masking;
  const may = useMayConfigure();
  const [editing, setEditing] = useState<number | null>(null);
  const add = may && (
    <Button icon={Plus} onPress={() => setEditing(rules.length)}>
      Declare a treatment
    </Button>
  );
  return (
    <Section title="Input visibility" aside={add}>
      <div className="card settings compact">
        {rules.length === 0 && (
          <div className="muted">
            Few sources say what a model may be sent. Declare it here, and runs that send it all the same show a leak.
          </div>
        )}
        {rules.map((rule, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no id
          <div key={index} className="declaration">
            <span className="muted rule-by">{SELECTORS[selectorOf(rule)]}</span>
            <code className="grow">{rule[selectorOf(rule)]}</code>
            <span className="muted">{rule.source ?? "all sources"}</span>
            <TreatmentBadge treatment={rule.treatment} />
            {may && <IconButton icon={Pencil} label="Edit the declaration" onPress={() => setEditing(index)} />}
            {may && (
              <RemoveButton
                label="Remove the declaration"
                action={() => remove("visibility", rule, () => "a declared treatment")}
              />
            )}
          </div>
        ))}
      </div>
      {editing !== null && (
        <VisibilityDialog
          masking={masking}
          rule={rules[editing]}
          onSave={(rule) => change({ visibility: rules.toSpliced(editing, 1, rule) })}
          onClose={() => setEditing(null)}
        />
      )}
    </Section>
  );
}
