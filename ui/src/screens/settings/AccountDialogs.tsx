import { useState } from "react";
import { NewName } from "../../access/NewName";
import { NewPassphrase } from "../../access/NewPassphrase";
import { ROLE_HELP, ROLES, useAccess } from "../../access/roles";
import { toast } from "../../app/toasts";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Choice } from "../../components/Choice";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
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

export function RoleDialog({ account, onClose }: Props) {
  const [role, setRole] = useState(account.role);
  return (
    <Dialog title={`Role of ${account.name}`} onClose={onClose}>
      <ActionForm submit="Change role" onCancel={onClose} action={() => api.setRole(account.name, role).then(onClose)}>
        <RoleField role={role} onChange={setRole} />
      </ActionForm>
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
  return (
    <Dialog title={`Remove ${name}?`} onClose={onClose}>
      <ActionForm submit="Remove" look="danger" onCancel={onClose} action={() => api.removeUser(name).then(onClose)}>
        <p>
          The account can no longer sign in, and its entries stay in the audit log. Its passphrase still opens a copy of
          the database that was made before now.
        </p>
      </ActionForm>
    </Dialog>
  );
}
