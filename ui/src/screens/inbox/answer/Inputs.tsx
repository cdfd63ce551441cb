import type { ChangeEvent } from "react";
import type { FormValue } from "../../../generated/types";
import { CLOSE, OPEN, pieces, plain } from "../../../lib/marks";
import { Exact } from "../../../requests/Exact";
import { spellOut } from "../../../requests/hidden";
import { type FieldProps, Frame, titleOf } from "./Frame";
import { type Json, write } from "./json";
import { isFixed, itemsOf, jsonOf, textOf } from "./values";

/** More options than this become a drop-down list. */
const MOST_RADIOS = 7;

export function TypedField(props: FieldProps) {
  const { field, held, problems, readOnly, onChange } = props;
  const { control } = field;
  const text = textOf(held);
  const type = control.type === "number" ? "literal" : "text";
  const isPassword = control.type === "password" || (control.type === "number" && control.password);
  const shared = {
    className: "input",
    value: text,
    readOnly,
    autoComplete: "off",
    spellCheck: false,
    "aria-required": isFixed(field),
    "aria-invalid": problems.length > 0,
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange({ type, text: event.target.value }),
  };
  // An input would hide the line breaks of a default or a suggestion.
  const offered = [field.default, ...field.suggestions.map((one) => one.value)];
  const hasLines = text.includes("\n") || offered.some((one) => one?.label.includes("\n"));
  const isMasked = field.default && pieces(field.default.label).some((piece) => piece.type === "mask");
  return (
    <Frame {...props}>
      {(labelling) => (
        <>
          {control.type === "text" && (control.long || hasLines) ? (
            <textarea {...labelling} {...shared} rows={Math.min(12, Math.max(3, text.split("\n").length))} />
          ) : (
            // Not `type="number"`, which rounds, and reports a slip of the finger as an empty field.
            <input {...labelling} {...shared} type={isPassword ? "password" : "text"} />
          )}
          {isMasked && field.default && text === textOf(jsonOf(field.default)) && (
            <p className="answer-note">
              <Exact text={field.default.label} /> Leave the label as it is to use the value behind it.
            </p>
          )}
          {!isMasked && !isPassword && text.includes("[masked:") && (
            <p className="answer-note">Leave a mask's label as it is to keep the value behind it.</p>
          )}
          {control.type === "text" && spellOut(text).some((part) => part.type === "escape") && (
            <p className="answer-note">
              With its invisible characters: <Exact text={text.replaceAll(OPEN, OPEN + CLOSE)} />
            </p>
          )}
        </>
      )}
    </Frame>
  );
}

function OptionLabel({ option }: { option: FormValue }) {
  return (
    <bdi>
      <Exact text={option.label} isName />
    </bdi>
  );
}

export function OneField({ options, ...props }: FieldProps & { options: FormValue[] }) {
  const { field, held, problems, readOnly, onChange } = props;
  const written = held && write(held);
  const chosen = options.find((option) => write(jsonOf(option)) === written);
  const state = { "aria-required": isFixed(field), "aria-invalid": problems.length > 0 };
  const choose = (option: FormValue | undefined) => onChange(option && jsonOf(option));
  // A drop-down list can draw neither chips nor what is spelt out.
  const isPlain = ({ label }: FormValue) => spellOut(label, true).every((part) => part.type === "text");
  if (options.length > MOST_RADIOS && options.every(isPlain)) {
    return (
      <Frame {...props}>
        {(labelling) => (
          <select
            {...labelling}
            {...state}
            className="input"
            disabled={readOnly}
            value={chosen?.json ?? ""}
            onChange={(event) => choose(options.find((option) => option.json === event.target.value))}
          >
            <option value="">{isFixed(field) ? "Choose…" : "No choice"}</option>
            {options.map((option) => (
              <option key={option.json} value={option.json}>
                {option.label}
              </option>
            ))}
          </select>
        )}
      </Frame>
    );
  }
  return (
    <Frame {...props}>
      {(labelling) => (
        <div {...labelling} {...state} className="answer-options" role="radiogroup">
          {options.map((option) => (
            <label key={option.json}>
              <input
                type="radio"
                name={labelling.id}
                checked={option === chosen}
                disabled={readOnly}
                onChange={() => choose(option)}
              />
              <OptionLabel option={option} />
            </label>
          ))}
          {chosen && !isFixed(field) && !readOnly && (
            <button
              type="button"
              className="link muted small"
              aria-label={`Clear ${plain(titleOf(props))}`}
              onClick={(event) => {
                event.currentTarget.parentElement?.querySelector("input")?.focus();
                choose(undefined);
              }}
            >
              Clear
            </button>
          )}
        </div>
      )}
    </Frame>
  );
}

export function SeveralField({ options, most, ...props }: FieldProps & { options: FormValue[]; most: number | null }) {
  const { held, problems, readOnly, onChange } = props;
  const items = itemsOf(held);
  const chosen = new Set(items.map((item) => write(item)));
  const isFull = most !== null && items.length >= most;
  const toggle = (value: Json, on: boolean) =>
    onChange({ type: "list", items: on ? [...items, value] : items.filter((item) => write(item) !== write(value)) });
  return (
    <Frame {...props}>
      {(labelling) => (
        <fieldset {...labelling} className="answer-options">
          {options.map((option) => {
            const value = jsonOf(option);
            const checked = chosen.has(write(value));
            return (
              <label key={option.json}>
                <input
                  type="checkbox"
                  checked={checked}
                  disabled={readOnly || (isFull && !checked)}
                  aria-invalid={problems.length > 0}
                  onChange={() => toggle(value, !checked)}
                />
                <OptionLabel option={option} />
              </label>
            );
          })}
        </fieldset>
      )}
    </Frame>
  );
}
