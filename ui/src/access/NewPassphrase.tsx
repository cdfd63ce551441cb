import { useState } from "react";
import { Field } from "../components/Field";

const SHORTEST = 8;

type Props = { label?: string; value: string; onChange: (value: string) => void; autoFocus?: boolean };

/** Typed twice, because a slip would lock its owner out. */
export function NewPassphrase({ label = "Passphrase", value, onChange, autoFocus }: Props) {
  const [again, setAgain] = useState("");
  return (
    <div className="fields">
      <Field
        label={label}
        name="passphrase"
        type="password"
        placeholder={`At least ${SHORTEST} characters`}
        autoFocus={autoFocus}
        value={value}
        onChange={onChange}
        validate={(text) => ([...text].length < SHORTEST ? `Use at least ${SHORTEST} characters.` : null)}
      />
      <Field
        label={`${label} again`}
        name="again"
        type="password"
        value={again}
        onChange={setAgain}
        validate={(text) => (text === value ? null : "The two passphrases differ.")}
      />
    </div>
  );
}
