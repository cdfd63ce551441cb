import "./answer.css";
import { type ReactNode, useState } from "react";
import { asFailure } from "../../../backend";
import { Button } from "../../../components/Button";
import { Loading, Notice } from "../../../components/States";
import type { ExecutionId, FormField, JsonNode, Problem } from "../../../generated/types";
import { ExactJson } from "../../../requests/Exact";
import { useTyped } from "./drafts";
import { Area, Editor, Modes, useReport, type Wording } from "./Editor";
import { AnyField } from "./Fields";
import { parse } from "./json";
import { unchangedProblems } from "./problems";
import { useForm } from "./useForm";
import { answer, canHold, initial } from "./values";

type Props = {
  id: ExecutionId;
  /** The call whose arguments are edited, or null for an answer. */
  call: number | null;
  schema: JsonNode;
  /** The JSON that an edit starts from. */
  start: string | null;
  wording: Wording;
  problems: Problem[];
  readOnly: boolean;
  onChange: (json: string) => void;
};

/** A form where the schema can be drawn as one, and JSON where it cannot. */
export function SchemaEditor(props: Props) {
  const { data, error } = useForm(props.id, props.call);
  if (data === undefined && !error) return <Loading what="the form" />;
  if (data?.type === "drawn") return <FormEditor {...props} root={data.root} />;
  const why = data
    ? `This schema cannot be drawn as a form: ${data.reason}.`
    : `The form could not be loaded${error ? `: ${asFailure(error).message}` : ""}.`;
  return <JsonEditor {...props} why={why} />;
}

function BesideSchema({ schema, what, children }: { schema: JsonNode; what: string; children: ReactNode }) {
  return (
    <div className="answer-beside">
      {children}
      <section className="answer-schema" aria-label="Schema">
        <ExactJson node={schema} />
        <p className="answer-note">The schema that {what} must fit</p>
      </section>
    </div>
  );
}

function JsonEditor({ id, call, schema, start, onChange, why, ...rest }: Props & { why: string }) {
  const [{ json }, update] = useTyped(id, call, { json: start ?? "" });
  useReport("json", json, onChange);
  return (
    <Editor wording={rest.wording} problems={rest.problems}>
      <p className="muted small">
        {why} Write {rest.wording.what} as JSON, which is checked against the schema before it is sent.
      </p>
      <BesideSchema schema={schema} what={rest.wording.what}>
        <Area {...rest} asJson value={json} onChange={(json) => update({ json, asJson: true })} />
      </BesideSchema>
    </Editor>
  );
}

function FormEditor({ id, call, schema, start, onChange, root, ...rest }: Props & { root: FormField }) {
  const [given] = useState(() => (start === null ? undefined : parse(start)));
  const before = given && canHold(root, given) ? given : undefined;
  const asGiven = start !== null && !before ? { asJson: true, json: start } : {};
  const [{ asJson, json, written, form }, update] = useTyped(id, call, asGiven);
  const [refused, setRefused] = useState<string | null>(null);
  const [untouched] = useState(() => before ?? initial(root));
  const held = form ? form.held : untouched;
  const [checked, setChecked] = useState({ problems: rest.problems, held });
  if (checked.problems !== rest.problems) setChecked({ problems: rest.problems, held });
  const fromForm = answer(root, held, before);
  useReport("json", asJson ? json : fromForm, onChange);

  function switchMode(toJson: boolean) {
    setRefused(null);
    if (toJson) return update({ asJson: true, json: fromForm, written: fromForm });
    if (json === written) return update({ asJson: false });
    const value = parse(json);
    if (value && canHold(root, value)) return update({ asJson: false, form: { held: value } });
    setRefused(json);
  }
  const discard = <Button onPress={() => update({ asJson: false })}>Discard the JSON</Button>;
  return (
    <Editor
      wording={rest.wording}
      problems={rest.problems}
      modes={<Modes wording={rest.wording} other="Form" asJson={asJson} onChange={switchMode} />}
    >
      {asJson && refused === json && (
        <Notice tone="info" role="alert" action={!rest.readOnly && discard}>
          {parse(json) ? "The form has no place for some of this JSON." : "This is not valid JSON yet."} Change it, or
          go back to the form as it was.
        </Notice>
      )}
      {asJson ? (
        <BesideSchema schema={schema} what={rest.wording.what}>
          <Area {...rest} asJson value={json} onChange={(json) => update({ json })} />
        </BesideSchema>
      ) : (
        <AnyField
          readOnly={rest.readOnly}
          problems={unchangedProblems(rest.problems, checked.held, held)}
          field={root}
          path=""
          held={held}
          onChange={(held) => update({ form: { held } })}
        />
      )}
    </Editor>
  );
}
