import { useState } from "react";
import { WithRole } from "../access/SignedIn";
import { api } from "../api";
import { client } from "../app/data";
import { ActionForm } from "../components/ActionForm";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Notice } from "../components/States";
import { listHolders } from "./holders";
import { ReasonField } from "./ReasonField";

type Props = { initial: string; onClose: () => void };

function FindForm({ initial, onClose }: Props) {
  const [value, setValue] = useState(initial);
  const [reason, setReason] = useState("");
  const [missed, setMissed] = useState(false);
  async function find() {
    setMissed(false);
    const { fingerprint, executions } = await api.findByValue(value, reason);
    if (executions === 0) return setMissed(true);
    // An earlier list of these hits would hold back the ones that came since.
    await client.resetQueries({ queryKey: ["list"] });
    listHolders(fingerprint);
    onClose();
  }
  return (
    <ActionForm submit="Find" action={find} onCancel={onClose}>
      <Field
        label="Value"
        name="value"
        placeholder="An e-mail address, a card number, a key…"
        help="It is matched by its fingerprint. Nothing is revealed, and the audit log does not get the value."
        isRequired
        autoFocus
        value={value}
        onChange={(text) => {
          setValue(text);
          setMissed(false);
        }}
      />
      <ReasonField optional value={reason} onChange={setReason} />
      {missed && (
        <Notice tone="info" role="status">
          No execution holds this as a masked value. Only a whole value matches. Text that was never masked is found by
          the ordinary search.
        </Notice>
      )}
    </ActionForm>
  );
}

export function FindDialog(props: Props) {
  return (
    <Dialog title="Find by value" onClose={props.onClose}>
      <WithRole needs="investigator" what="Finding by value">
        <FindForm {...props} />
      </WithRole>
    </Dialog>
  );
}
