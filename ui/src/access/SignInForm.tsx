import "./access.css";
import { FlaskConical } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Field } from "../components/Field";
import { Notice } from "../components/States";
import { useAccess } from "./roles";

/** Stands anywhere, in a dialog or not. Once it has worked, `useAccess().signed_in` says who is there. */
export function SignInForm({ autoFocus, aside }: { autoFocus?: boolean; aside?: ReactNode }) {
  const { accounts, demo_passphrase } = useAccess();
  const [name, setName] = useState("");
  const [passphrase, setPassphrase] = useState("");
  return (
    <ActionForm
      submit="Sign in"
      aside={aside}
      action={() => api.signIn(name, passphrase).finally(() => setPassphrase(""))}
    >
      <div className="fields">
        <Field label="Name" name="name" isRequired autoFocus={autoFocus} value={name} onChange={setName} />
        <Field
          label="Passphrase"
          name="passphrase"
          type="password"
          isRequired
          value={passphrase}
          onChange={setPassphrase}
        />
      </div>
      {demo_passphrase !== null && (
        <Notice tone="info" icon={FlaskConical}>
          The demo's ready accounts have the passphrase <code>{demo_passphrase}</code>
          <div className="demo-accounts">
            <span className="muted">Fill in</span>
            {accounts.map((account) => (
              <Button
                key={account.name}
                onPress={() => {
                  setName(account.name);
                  setPassphrase(demo_passphrase);
                }}
              >
                {account.name}
              </Button>
            ))}
          </div>
        </Notice>
      )}
    </ActionForm>
  );
}
