import { Plus, X } from "lucide-react";
import { flushSync } from "react-dom";
import { Button, IconButton } from "../../../components/Button";
import type { FormField } from "../../../generated/types";
import { plain } from "../../../lib/marks";
import { type FieldProps, Frame, titleOf } from "./Frame";
import { OneField, SeveralField, TypedField } from "./Inputs";
import { type Json, NULL } from "./json";
import { childPath, fieldPaths, ownProblems, problemsWithin } from "./problems";
import { blankObject, entriesOf, type Held, initial, isFixed, itemsOf, YES_NO } from "./values";

export function AnyField(props: FieldProps) {
  const { control } = props.field;
  switch (control.type) {
    case "text":
    case "password":
    case "number":
      return <TypedField {...props} />;
    case "boolean":
      return <OneField {...props} options={YES_NO} />;
    case "one":
      return <OneField {...props} options={control.options} />;
    case "several":
      return <SeveralField {...props} options={control.options} most={control.most} />;
    case "object":
      return <ObjectField {...props} fields={control.fields} />;
    case "list":
      return <ListField {...props} item={control.item} most={control.most} />;
  }
}

/** Makes a change that adds or removes controls, and keeps the keyboard within the field at `path`. */
function changeAndFocus(from: Element, path: string, change: () => void, controls = "input, textarea, select") {
  const editor = from.closest(".answer");
  flushSync(change);
  const field = editor?.querySelector(`[data-path="${CSS.escape(path)}"]`);
  (field?.querySelector<HTMLElement>(controls) ?? field?.querySelector("button"))?.focus();
}

const ADD = ":scope > fieldset > .button";

function ObjectField({ fields, ...props }: FieldProps & { fields: FormField[] }) {
  const { field, path, held, problems, readOnly, onChange } = props;
  const isThere = isFixed(field) || held?.type === "object";
  const name = plain(titleOf(props));
  function set(key: string, value: Held) {
    const entries = new Map(entriesOf(held));
    if (value) entries.set(key, value);
    else entries.delete(key);
    onChange({ type: "object", entries });
  }
  const leaveOut = isThere && !isFixed(field) && !readOnly && (
    <IconButton
      data-once
      icon={X}
      label={`Leave out ${name}`}
      onPress={({ target }) => changeAndFocus(target, path, () => onChange(undefined), ADD)}
    />
  );
  return (
    <Frame
      {...props}
      action={props.action || leaveOut}
      problems={ownProblems(problems, isThere ? fieldPaths(path, fields) : [])}
    >
      {(labelling) => (
        <fieldset {...labelling} className="answer-group" data-nested={isThere && path !== ""}>
          {isThere &&
            fields.map((one) => (
              <AnyField
                key={one.key}
                field={one}
                path={childPath(path, one.key)}
                held={entriesOf(held).get(one.key)}
                problems={problemsWithin(problems, childPath(path, one.key))}
                readOnly={readOnly}
                onChange={(value) => set(one.key, value)}
              />
            ))}
          {isThere && fields.length === 0 && <p className="muted">There is nothing to fill in.</p>}
          {!isThere && (
            <Button
              icon={Plus}
              aria-label={`Fill in ${name}`}
              isDisabled={readOnly}
              onPress={({ target }) => changeAndFocus(target, path, () => onChange(blankObject(fields)))}
            >
              Fill in
            </Button>
          )}
        </fieldset>
      )}
    </Frame>
  );
}

function ListField({ item, most, ...props }: FieldProps & { item: FormField; most: number | null }) {
  const { path, held, problems, readOnly, onChange } = props;
  const items = itemsOf(held);
  const paths = items.map((_, index) => childPath(path, index));
  const set = (items: Json[]) => onChange({ type: "list", items });
  return (
    <Frame {...props} problems={ownProblems(problems, paths)}>
      {(labelling) => (
        <fieldset {...labelling} className="answer-group" data-nested={items.length > 0}>
          {paths.map((inner, index) => {
            const title = `${titleOf(props)} ${index + 1}`;
            const remove = () => set(items.filter((_, at) => at !== index));
            return (
              <AnyField
                key={inner}
                field={item}
                path={inner}
                title={title}
                held={items[index]}
                problems={problemsWithin(problems, inner)}
                readOnly={readOnly}
                onChange={(value) => set(items.map((old, at) => (at === index ? (value ?? NULL) : old)))}
                action={
                  !readOnly && (
                    <IconButton
                      data-once
                      icon={X}
                      label={`Remove ${plain(title)}`}
                      onPress={({ target }) => changeAndFocus(target, path, remove, ADD)}
                    />
                  )
                }
              />
            );
          })}
          <Button
            icon={Plus}
            aria-label={`Add to ${plain(titleOf(props))}`}
            isDisabled={readOnly || (most !== null && items.length >= most)}
            onPress={({ target }) =>
              changeAndFocus(target, childPath(path, items.length), () => set([...items, initial(item) ?? NULL]))
            }
          >
            Add
          </Button>
        </fieldset>
      )}
    </Frame>
  );
}
