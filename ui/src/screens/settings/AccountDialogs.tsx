import { useState } from "react";
import { NewName } from "../../access/NewName";
import { NewPassphrase } from "../../access/NewPassphrase";
import { RecoveryCode } from "../../access/Recovery";
import { ROLE_HELP, ROLES, useAccess } from "../../access/roles";
import { toast } from "../../app/toasts";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Choice } from "../../components/Choice";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { Notice } from "../../components/States";
import type { Account, Role } from "../../generated/types";

type Props = { account: Account; onClose: () => void };

function RoleField({ role, onChange }: { role: Role; onChange: (role: Role) => void }) {
  return (
    <div className="field">
      <Choice look="field" label="Role" value={role} options={ROLES.map((each) => [each, each])} onChange={onChange} />
      <p className="muted small">{ROLE_HELP[role]}</p>
    </div>
  );
}

export function AddDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("operator");
  const [passphrase, setPassphrase] = useState("");
  return (
    <Dialog title="Add an account" onClose={onClose}>
      <ActionForm submit="Add" onCancel={onClose} action={() => api.addUser(name, role, passphrase).then(onClose)}>
        <div className="fields">
          <NewName value={name} onChange={setName} />
          <RoleField role={role} onChange={setRole} />
        </div>
        <NewPassphrase value={passphrase} onChange={setPassphrase} />
      </ActionForm>
    </Dialog>
  );
}

/** A removal or a demotion gives a new recovery code if the person had seen the present one. */
function ReplacedCode({ code, onClose }: { code: string; onClose: () => void }) {
  return (
    <div className="stack">
      <Notice tone="warning">
        Whoever was shown the recovery code is no admin any more, so that code no longer works. This is the new one.
      </Notice>
      <RecoveryCode code={code} onDone={onClose} />
    </div>
  );
}

function WhatLeavingDoes({ name }: { name: string }) {
  const own = useAccess().signed_in?.name === name;
  return (
    <p className="muted">
      The keys are replaced, so the old ones open no value that arrives from now on.{" "}
      {own
        ? "If you were shown the recovery code, it stops working, and another admin must make a new one."
        : `If ${name} was shown the recovery code, you get a new one to write down.`}
    </p>
  );
}

export function RoleDialog({ account, onClose }: Props) {
  const [role, setRole] = useState(account.role);
  const [code, setCode] = useState<string | null>(null);
  const change = () => api.setRole(account.name, role).then((given) => (given ? setCode(given) : onClose()));
  return (
    <Dialog title={`Role of ${account.name}`} onClose={onClose}>
      {code ? (
        <ReplacedCode code={code} onClose={onClose} />
      ) : (
        <ActionForm submit="Change role" onCancel={onClose} action={change}>
          <RoleField role={role} onChange={setRole} />
          {ROLES.indexOf(role) < ROLES.indexOf(account.role) && <WhatLeavingDoes name={account.name} />}
        </ActionForm>
      )}
    </Dialog>
  );
}

export function PassphraseDialog({ account: { name }, onClose }: Props) {
  const own = useAccess().signed_in?.name === name;
  const [present, setPresent] = useState("");
  const [passphrase, setPassphrase] = useState("");
  async function change() {
    await (own ? api.changePassphrase(present, passphrase) : api.resetPassphrase(name, passphrase));
    toast.set({ tone: "info", text: `The passphrase of ${name} is changed.` });
    onClose();
  }
  return (
    <Dialog title={own ? "Change your passphrase" : `Reset the passphrase of ${name}`} onClose={onClose}>
      <ActionForm submit="Set passphrase" onCancel={onClose} action={change}>
        {own && (
          <Field
            label="Present passphrase"
            name="present"
            type="password"
            isRequired
            autoFocus
            value={present}
            onChange={setPresent}
          />
        )}
        <NewPassphrase label="New passphrase" autoFocus={!own} value={passphrase} onChange={setPassphrase} />
      </ActionForm>
    </Dialog>
  );
}

export function RemoveAccountDialog({ account: { name }, onClose }: Props) {
  const [code, setCode] = useState<string | null>(null);
  const remove = () => api.removeUser(name).then((given) => (given ? setCode(given) : onClose()));
  return (
    <Dialog title={code ? `${name} is removed` : `Remove ${name}?`} onClose={onClose}>
      {code ? (
        <ReplacedCode code={code} onClose={onClose} />
      ) : (
        <ActionForm submit="Remove" look="danger" onCancel={onClose} action={remove}>
          <p>The account can no longer sign in, and its entries stay in the audit log.</p>
          <WhatLeavingDoes name={name} />
        </ActionForm>
      )}
    </Dialog>
  );
}
