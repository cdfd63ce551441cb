import { CircleAlert, CornerLeftUp } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { FormField, Problem } from "../../../generated/types";
import { plain } from "../../../lib/marks";
import { Exact, ExactLine } from "../../../requests/Exact";
import { Marked } from "../../../text/Marked";
import { type Held, isFixed, isOption, jsonOf } from "./values";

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
export const titleOf = ({ title, field }: FieldProps) => title ?? (field.title || "Answer");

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
                <Exact text={one.path} isName />
              </code>{" "}
            </>
          )}
          <Marked text={one.message} />
        </p>
      ))}
    </div>
  );
}

function origin(step: string | null, path: string) {
  if (step !== null) return `from the step ${step}, ${path}`;
  return path.startsWith("/question/")
    ? `from the question, ${path.slice("/question".length)}`
    : `from the run, ${path}`;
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
              Use{" "}
              <bdi className="strong">
                <Exact text={value.label} isName />
              </bdi>
            </span>{" "}
            <ExactLine className="muted" text={origin(step, path)} />
          </button>
        </li>
      ))}
    </ul>
  );
}

type Labelling = { id: string; "aria-labelledby": string; "aria-describedby": string };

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
          <Exact text={titleOf(props)} isName />
        </label>
        {isFixed(field) && path !== "" && !title && <span className="answer-note">Required</span>}
        {field.expects && (
          <span id={`${id}-expects`} className="answer-note answer-expects">
            <Exact text={field.expects} />
          </span>
        )}
        {action}
      </div>
      {field.description && !title && (
        <p id={`${id}-about`} className="prose muted small">
          <Exact text={field.description} />
        </p>
      )}
      {children(labelling)}
      {isUntitledTop && !action && field.expects && (
        <p className="answer-note" aria-hidden>
          <Exact text={field.expects} />
        </p>
      )}
      <Problems id={`${id}-problems`} problems={problems} path={path} />
      <Suggestions {...props} />
    </div>
  );
}
