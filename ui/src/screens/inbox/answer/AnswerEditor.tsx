import "./answer.css";
import type { Draft, Problem, RequestView } from "../../../generated/types";
import { useTyped } from "./drafts";
import { ANSWER, Area, Editor, Modes, useReport } from "./Editor";
import { parse, write } from "./json";
import { SchemaEditor } from "./SchemaEditor";

type Props = { view: RequestView; problems: Problem[]; readOnly: boolean; onChange: (draft: Draft) => void };

export function AnswerEditor(props: Props) {
  const { view, onChange, ...rest } = props;
  const { row, schema } = view;
  if (!schema) return <FreeAnswer key={row.id} {...props} />;
  const report = (json: string) => onChange({ type: "json", json });
  return (
    <SchemaEditor
      key={row.id}
      id={row.id}
      call={null}
      schema={schema}
      start={null}
      wording={ANSWER}
      onChange={report}
      {...rest}
    />
  );
}

function FreeAnswer({ view, onChange, ...rest }: Props) {
  const [{ asJson, text, json, written }, update] = useTyped(view.row.id);
  useReport(asJson ? "json" : "text", asJson ? json : text, (typed, type) =>
    onChange(type === "text" ? { type, text: typed } : { type: "json", json: typed }),
  );
  function toJson() {
    const start = parse(text) || !text ? text : write({ type: "text", text });
    update(json === written ? { asJson: true, json: start, written: start } : { asJson: true });
  }
  return (
    <Editor
      wording={ANSWER}
      problems={rest.problems}
      modes={
        <Modes
          wording={ANSWER}
          other="Text"
          asJson={asJson}
          onChange={(on) => (on ? toJson() : update({ asJson: on }))}
        />
      }
    >
      <Area
        {...rest}
        wording={ANSWER}
        asJson={asJson}
        value={asJson ? json : text}
        onChange={(value) => update(asJson ? { json: value } : { text: value })}
      />
    </Editor>
  );
}
