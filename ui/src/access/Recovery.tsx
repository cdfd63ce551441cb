import { KeyRound } from "lucide-react";
import { useState } from "react";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button, CopyButton } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Notice } from "../components/States";
import { takeFocus } from "../lib/hooks";
import { ExposedAccounts } from "./ExposedAccounts";
import { NewName } from "./NewName";
import { NewPassphrase } from "./NewPassphrase";
import { useAccess, useHasRole } from "./roles";

type OnCode = { onCode: (code: string) => void };

export function SetUpForm({ onCode }: OnCode) {
  const [name, setName] = useState("");
  const [passphrase, setPassphrase] = useState("");
  return (
    <ActionForm submit="Set up the admin" action={() => api.setUp(name, passphrase).then(onCode)}>
      <div>
        <h3>Set up the first admin</h3>
        <p className="muted">
          No account exists yet. The admin's passphrase will guard the keys to every masked value, also those that are
          stored already. Browsing stays open to everyone.
        </p>
      </div>
      <NewName value={name} onChange={setName} />
      <NewPassphrase value={passphrase} onChange={setPassphrase} />
    </ActionForm>
  );
}

export function RecoverForm({ onCode, onCancel }: OnCode & { onCancel: () => void }) {
  const [code, setCode] = useState("");
  const [name, setName] = useState("");
  const [passphrase, setPassphrase] = useState("");
  return (
    <ActionForm submit="Recover" onCancel={onCancel} action={() => api.recover(code, name, passphrase).then(onCode)}>
      <div>
        <h3>Use the recovery code</h3>
        <p className="muted">
          Any admin can reset your passphrase in Settings. If none can sign in, the recovery code makes the name below
          an admin. The code works once, and you get a new one.
        </p>
      </div>
      <Field label="Recovery code" name="code" isRequired autoFocus value={code} onChange={setCode} />
      <Field label="Name" name="name" isRequired value={name} onChange={setName} />
      <NewPassphrase label="New passphrase" value={passphrase} onChange={setPassphrase} />
    </ActionForm>
  );
}

export function RecoveryCode({ code, onDone }: { code: string; onDone: () => void }) {
  return (
    <ActionForm
      submit="I have written it down"
      aside={<CopyButton text={code} label="Copy" />}
      action={() => api.confirmRecoveryCode().then(onDone)}
    >
      {/* The focus is kept off the button, so that a second Enter does not dismiss the code unread. */}
      <div ref={takeFocus} tabIndex={-1} className="stack unringed">
        <h3>Write down the recovery code</h3>
        <pre className="code recovery-code">{code}</pre>
        <p className="muted">
          It is shown only this once. If every admin's passphrase is lost, nothing else opens the masked values. Whoever
          has it can become an admin, so keep it away from this computer.
        </p>
      </div>
    </ActionForm>
  );
}

export function NewCodeDialog({ onClose }: { onClose: () => void }) {
  const [code, setCode] = useState<string | null>(null);
  return (
    <Dialog title="New recovery code" onClose={onClose}>
      {code === null ? (
        <ActionForm submit="Make a new code" onCancel={onClose} action={() => api.newRecoveryCode().then(setCode)}>
          <p>The present code stops working at once.</p>
        </ActionForm>
      ) : (
        <RecoveryCode code={code} onDone={onClose} />
      )}
    </Dialog>
  );
}

function CodeReminder() {
  const { recovery_unconfirmed } = useAccess();
  const [making, setMaking] = useState(false);
  return (
    <>
      {recovery_unconfirmed && (
        <Notice tone="warning" icon={KeyRound} action={<Button onPress={() => setMaking(true)}>New code…</Button>}>
          Nobody confirmed that the recovery code was written down. Make a new one, or a lost passphrase may lock the
          masked values for good.
        </Notice>
      )}
      {making && <NewCodeDialog onClose={() => setMaking(false)} />}
    </>
  );
}

export function RecoveryReminder() {
  return (
    <div className="notices recovery-reminder">
      {useHasRole("admin") && <CodeReminder />}
      <ExposedAccounts />
    </div>
  );
}
