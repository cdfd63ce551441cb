import { CircleAlert, CornerLeftUp } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { FormField, Problem } from "../../../generated/types";
import { Line, Marked } from "../../../text/Marked";
import { plain } from "../../../text/marks";
import { type Held, isFixed, isOption, jsonOf } from "./values";
import { visible, visibleLine } from "./visible";

export type FieldProps = {
  field: FormField;
  /** Where it is in the answer, as a JSON Pointer. */
  path: string;
  /** For a list's item, which has no title of its own. */
  title?: string;
  held: Held;
  /** Those at its path and below. */
  problems: Problem[];
  readOnly: boolean;
  onChange: (held: Held) => void;
  /** Drawn beside the title. */
  action?: ReactNode;
};

/** Marked text. */
export const titleOf = ({ title, field }: FieldProps) => visibleLine(title ?? (field.title || "Answer"));

export function Problems({ id, problems, path }: { id: string; problems: Problem[]; path: string }) {
  if (problems.length === 0) return null;
  return (
    <div id={id} className="field-error" role="alert">
      {[...new Map(problems.map((one) => [`${one.path} ${one.message}`, one]))].map(([key, one]) => (
        <p key={key}>
          <CircleAlert />{" "}
          {one.path !== path && (
            <>
              <code>
                <Marked text={visibleLine(one.path)} />
              </code>{" "}
            </>
          )}
          <Marked text={one.message} />
        </p>
      ))}
    </div>
  );
}

function Suggestions(props: FieldProps) {
  const { field, held, readOnly, onChange } = props;
  if (readOnly || field.suggestions.length === 0) return null;
  return (
    <ul className="answer-suggestions" aria-label={`Suggestions for ${plain(titleOf(props))}`}>
      {field.suggestions.map(({ value, step, path }) => (
        <li key={value.json}>
          <button type="button" data-used={isOption(value, held)} onClick={() => onChange(jsonOf(value))}>
            <CornerLeftUp />
            <span className="answer-suggested">
              Use <bdi className="strong">{visibleLine(plain(value.label))}</bdi>
            </span>{" "}
            <Line className="muted" text={visible(`from ${step === null ? "" : `${step}, `}${path}`)} />
          </button>
        </li>
      ))}
    </ul>
  );
}

export type Labelling = { id: string; "aria-labelledby": string; "aria-describedby": string };

type Props = FieldProps & { children: (labelling: Labelling) => ReactNode };

/** What every field has around its control. */
export function Frame({ children, ...props }: Props) {
  const { field, path, title, problems, action } = props;
  const id = useId();
  const isUntitledTop = path === "" && (!field.title || field.control.type === "object");
  const labelling = {
    id,
    "aria-labelledby": `${id}-label`,
    "aria-describedby": `${id}-about ${id}-expects ${id}-problems`,
  };
  return (
    <div className="field answer-field" data-path={path} data-control={field.control.type}>
      <div className="answer-title" hidden={isUntitledTop && !action}>
        <label id={`${id}-label`} htmlFor={id}>
          <Marked text={titleOf(props)} limit={300} />
        </label>
        {isFixed(field) && path !== "" && !title && <span className="answer-note">required</span>}
        {field.expects && (
          <span id={`${id}-expects`} className="answer-note answer-expects">
            <Marked text={visible(field.expects)} limit={200} />
          </span>
        )}
        {action}
      </div>
      {field.description && !title && (
        <p id={`${id}-about`} className="prose muted small">
          <Marked text={visible(field.description)} />
        </p>
      )}
      {children(labelling)}
      {isUntitledTop && !action && field.expects && (
        <p className="answer-note" aria-hidden>
          <Marked text={visible(field.expects)} limit={200} />
        </p>
      )}
      <Problems id={`${id}-problems`} problems={problems} path={path} />
      <Suggestions {...props} />
    </div>
  );
}
