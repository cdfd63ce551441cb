import "./answer.css";
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from "react";
import { asFailure } from "../../../api";
import { Button } from "../../../components/Button";
import { Segments } from "../../../components/Segments";
import { Loading, Notice } from "../../../components/States";
import type { Draft, FormField, JsonNode, Problem, RequestView } from "../../../generated/types";
import { ExactJson } from "../Exact";
import { useTyped } from "./drafts";
import { AnyField } from "./Fields";
import { Problems } from "./Frame";
import { parse, write } from "./json";
import { standing } from "./problems";
import { useForm } from "./useForm";
import { answer, canHold, initial } from "./values";

type Props = { view: RequestView; problems: Problem[]; readOnly: boolean; onChange: (draft: Draft) => void };

export function AnswerEditor(props: Props) {
  const { row, schema } = props.view;
  return schema ? <WithSchema key={row.id} {...props} /> : <FreeAnswer key={row.id} {...props} />;
}

function useReport(type: "text" | "json", typed: string, onChange: Props["onChange"]) {
  const report = useEffectEvent(onChange);
  useEffect(() => report(type === "text" ? { type, text: typed } : { type, json: typed }), [type, typed]);
}

function Editor({ problems, modes, children }: { problems: Problem[]; modes?: ReactNode; children: ReactNode }) {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const first = problems.length > 0 ? ref.current?.querySelector(".field-error")?.closest(".field") : null;
    first?.querySelector<HTMLElement>(":is(input, textarea, select, .button):enabled")?.focus({ preventScroll: true });
    first?.scrollIntoView({ block: "nearest" });
  }, [problems]);
  return (
    <section ref={ref} className="section answer" aria-label="Answer">
      <header>
        <h3>Your answer</h3>
        {modes}
      </header>
      <div className="stack">{children}</div>
    </section>
  );
}

function Modes({ other, asJson, onChange }: { other: string; asJson: boolean; onChange: (asJson: boolean) => void }) {
  return (
    <Segments
      label="Write the answer as"
      value={asJson ? "JSON" : other}
      options={[other, "JSON"].map((name) => [name, name])}
      onChange={(name) => (name === "JSON") !== asJson && onChange(!asJson)}
    />
  );
}

type AreaProps = Pick<Props, "problems" | "readOnly"> & {
  asJson: boolean;
  value: string;
  onChange: (value: string) => void;
};

function Area({ asJson, value, problems, readOnly, onChange }: AreaProps) {
  const id = useId();
  return (
    <div className="field">
      <textarea
        className={asJson ? "input mono" : "input"}
        aria-label={asJson ? "Answer as JSON" : "Answer as text"}
        aria-invalid={problems.length > 0}
        aria-describedby={id}
        placeholder={readOnly ? undefined : asJson ? "Any JSON value" : "Type your answer"}
        rows={Math.min(20, Math.max(asJson ? 6 : 3, value.split("\n").length))}
        spellCheck={false}
        readOnly={readOnly}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <Problems id={id} problems={problems} path="" />
    </div>
  );
}

function FreeAnswer({ view, onChange, ...rest }: Props) {
  const [{ asJson, text, json, written }, update] = useTyped(view.row.id);
  useReport(asJson ? "json" : "text", asJson ? json : text, onChange);
  function toJson() {
    const start = parse(text) || !text ? text : write({ type: "text", text });
    update(json === written ? { asJson: true, json: start, written: start } : { asJson: true });
  }
  return (
    <Editor
      problems={rest.problems}
      modes={<Modes other="Text" asJson={asJson} onChange={(on) => (on ? toJson() : update({ asJson: on }))} />}
    >
      <Area
        {...rest}
        asJson={asJson}
        value={asJson ? json : text}
        onChange={(value) => update(asJson ? { json: value } : { text: value })}
      />
    </Editor>
  );
}

function WithSchema(props: Props) {
  const { data, error } = useForm(props.view.row.id);
  if (data === undefined && !error) return <Loading what="the form" />;
  if (data?.type === "drawn") return <FormAnswer {...props} root={data.root} />;
  const why = data
    ? `This schema cannot be drawn as a form: ${data.reason}.`
    : `The form could not be loaded${error ? `: ${asFailure(error).message}` : ""}.`;
  return <JsonAnswer {...props} why={why} />;
}

function BesideSchema({ schema, children }: { schema: JsonNode | null; children: ReactNode }) {
  return (
    <div className="answer-beside">
      {children}
      {schema && (
        <section className="answer-schema" aria-label="Schema">
          <ExactJson node={schema} />
          <p className="answer-note">The schema that the answer must fit</p>
        </section>
      )}
    </div>
  );
}

function JsonAnswer({ view, onChange, why, ...rest }: Props & { why: string }) {
  const [{ json }, update] = useTyped(view.row.id);
  useReport("json", json, onChange);
  return (
    <Editor problems={rest.problems}>
      <p className="muted small">{why} Write the answer as JSON. It is checked against the schema before it is sent.</p>
      <BesideSchema schema={view.schema}>
        <Area {...rest} asJson value={json} onChange={(json) => update({ json, asJson: true })} />
      </BesideSchema>
    </Editor>
  );
}

function FormAnswer({ view, onChange, root, ...rest }: Props & { root: FormField }) {
  const [{ asJson, json, written, form }, update] = useTyped(view.row.id);
  const [refused, setRefused] = useState<string | null>(null);
  const [untouched] = useState(() => initial(root));
  const held = form ? form.held : untouched;
  const [checked, setChecked] = useState({ problems: rest.problems, held });
  if (checked.problems !== rest.problems) setChecked({ problems: rest.problems, held });
  const fromForm = answer(root, held);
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
    <Editor problems={rest.problems} modes={<Modes other="Form" asJson={asJson} onChange={switchMode} />}>
      {asJson && refused === json && (
        <Notice tone="info" role="alert" action={!rest.readOnly && discard}>
          {parse(json) ? "The form has no place for some of this JSON." : "This is not valid JSON yet."} Change it, or
          go back to the form as it was.
        </Notice>
      )}
      {asJson ? (
        <BesideSchema schema={view.schema}>
          <Area {...rest} asJson value={json} onChange={(json) => update({ json })} />
        </BesideSchema>
      ) : (
        <AnyField
          readOnly={rest.readOnly}
          problems={standing(rest.problems, checked.held, held)}
          field={root}
          path=""
          held={held}
          onChange={(held) => update({ form: { held } })}
        />
      )}
    </Editor>
  );
}
