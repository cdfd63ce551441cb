import { FieldError, Input, Label, Text, TextField, type TextFieldProps } from "react-aria-components";

type Props = TextFieldProps & { label: string; help?: string; placeholder?: string };

export function Field({ label, help, placeholder, ...props }: Props) {
  return (
    <TextField className="field" autoComplete="off" spellCheck="false" {...props}>
      <Label>{label}</Label>
      <Input className="input" placeholder={placeholder} />
      {help && <Text slot="description">{help}</Text>}
      <FieldError className="field-error" />
    </TextField>
  );
}
