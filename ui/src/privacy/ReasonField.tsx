import { Field } from "../components/Field";

type Props = { value: string; onChange: (value: string) => void; optional?: boolean; autoFocus?: boolean };

export function ReasonField({ optional = false, ...props }: Props) {
  return (
    <Field
      label={optional ? "Reason (optional)" : "Reason"}
      name="reason"
      placeholder="Such as a ticket's number"
      help="It goes into the audit log with your name."
      validate={(text) => (optional || text.trim() ? null : "Give a reason.")}
      {...props}
    />
  );
}
