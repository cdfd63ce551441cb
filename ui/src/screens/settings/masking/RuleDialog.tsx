import { useState } from "react";
import { api } from "../../../backend";
import { ActionForm } from "../../../components/ActionForm";
import { Choice } from "../../../components/Choice";
import { Dialog } from "../../../components/Dialog";
import { Field } from "../../../components/Field";
import { Segments } from "../../../components/Segments";
import type { Class, Rule } from "../../../generated/types";
import { SourceChoice } from "./SourceChoice";

export const MATCHERS = {
  key: {
    label: "Key",
    placeholder: "customer_name",
    help: "The value under this key, at any depth. Letter case and separators are ignored, and * stands for any letters.",
  },
  path: {
    label: "Path",
    placeholder: "/input/customer/name",
    help: "The value at this place in an execution or a step. * stands for any one segment.",
  },
  pattern: {
    label: "Pattern",
    placeholder: "EMP-\\d{6}",
    help: "Any text that this regular expression matches. If it has a group, only that is masked.",
  },
  value: {
    label: "Text",
    placeholder: "Project Heron",
    help: "This one text, as whole words. Only its fingerprint and its length are saved.",
  },
};

type Matcher = keyof typeof MATCHERS;
const NAMES = Object.keys(MATCHERS) as Matcher[];

export const matcherOf = (rule: Rule | undefined) => NAMES.find((name) => rule?.[name]) ?? "key";

type Props = { rule: Rule | undefined; onSave: (rule: Rule) => void; onClose: () => void };

export function RuleDialog({ rule, onSave, onClose }: Props) {
  const [by, setBy] = useState(matcherOf(rule));
  const [text, setText] = useState(rule?.[by] ?? "");
  const [name, setName] = useState(rule?.name ?? "");
  const [level, setLevel] = useState<Class>(rule?.class ?? "sensitive");
  const [source, setSource] = useState(rule?.source ?? null);
  async function save() {
    const unset = { key: null, path: null, pattern: null, value: null };
    const made: Rule = { ...unset, [by]: text, name: name || null, class: level, source };
    // The engine says what is wrong with a rule.
    await api.tryRules({ rules: [made], allow: [], disabled_detectors: [], visibility: [] }, "", null);
    onSave(made);
    onClose();
  }
  return (
    <Dialog title={rule ? "Edit the rule" : "Add a rule"} onClose={onClose}>
      <ActionForm submit={rule ? "Done" : "Add"} action={save} onCancel={onClose}>
        <div className="row">
          <span className="small">Mask by</span>
          <Segments
            label="Mask by"
            value={by}
            options={NAMES.map((each) => [each, MATCHERS[each].label])}
            onChange={setBy}
          />
        </div>
        <Field {...MATCHERS[by]} name="match" isRequired autoFocus value={text} onChange={setText} />
        <div className="fields">
          <Choice<Class>
            look="field"
            label="Class"
            value={level}
            options={[
              ["sensitive", "Sensitive: investigators reveal it"],
              ["secret", "Secret: only admins reveal it"],
            ]}
            onChange={setLevel}
          />
          <SourceChoice look="field" none="All sources" value={source} onChange={setSource} />
        </div>
        <Field
          label="Kind (optional)"
          name="kind"
          placeholder="employee_id"
          help="What its masks are labelled: lower-case letters, digits and _."
          value={name}
          onChange={setName}
        />
      </ActionForm>
    </Dialog>
  );
}
