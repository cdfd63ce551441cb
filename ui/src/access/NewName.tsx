import { Field } from "../components/Field";

export function NewName(props: { value: string; onChange: (name: string) => void }) {
  return <Field label="Name" name="name" help="The audit log shows it." isRequired autoFocus {...props} />;
}
