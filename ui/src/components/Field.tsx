import { FieldError, Input, Label, Text, TextField, type TextFieldProps } from "react-aria-components";

type Props = TextFieldProps & { label: string; help?: string; placeholder?: string };

export function Field({ label, help, placeholder, ...props }: Props) {
  return (
    <TextField className="field" autoComplete="off" spellCheck="false" {...props}>
      {/* Beside the label, an error does not move the form's buttons. */}
      <div className="field-head">
        <Label>{label}</Label>
        <FieldError className="field-error" />
      </div>
      <Input className="input" placeholder={placeholder} />
      {help && <Text slot="description">{help}</Text>}
    </TextField>
  );
}
