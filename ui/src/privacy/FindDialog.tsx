import { useState } from "react";
import { WithRole } from "../access/SignedIn";
import { client } from "../app/data";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Notice } from "../components/States";
import type { Found } from "../generated/types";
import { plural } from "../lib/format";
import { EraseDialog } from "./EraseDialog";
import { listHolders } from "./holders";
import { ReasonField } from "./ReasonField";

type Props = { initial: string; onClose: () => void };

function FindForm({ initial, onClose, onErase }: Props & { onErase: (found: Found) => void }) {
  const [value, setValue] = useState(initial);
  const [reason, setReason] = useState("");
  const [missed, setMissed] = useState<Found | null>(null);
  async function find() {
    setMissed(null);
    const found = await api.findByValue(value, reason);
    if (found.executions === 0) return setMissed(found);
    // An earlier list of these hits would hold back the ones that came since.
    await client.resetQueries({ queryKey: ["list"] });
    listHolders(found.fingerprint);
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
          setMissed(null);
        }}
      />
      <ReasonField optional value={reason} onChange={setReason} />
      {missed && missed.requests > 0 && (
        <Notice tone="info" role="status" action={<Button onPress={() => onErase(missed)}>Erase…</Button>}>
          No execution holds this value, but it is in {plural(missed.requests, "request")} of the inbox or its history.
        </Notice>
      )}
      {missed?.requests === 0 && (
        <Notice tone="info" role="status">
          No execution holds this as a masked value. Only a whole value matches. Text that was never masked is found by
          the ordinary search.
        </Notice>
      )}
    </ActionForm>
  );
}

export function FindDialog(props: Props) {
  const [erasing, setErasing] = useState<Found | null>(null);
  if (erasing) {
    const { fingerprint, executions, requests } = erasing;
    return (
      <EraseDialog target={{ type: "found", fingerprint, executions }} requests={requests} onClose={props.onClose} />
    );
  }
  return (
    <Dialog title="Find by value" onClose={props.onClose}>
      <WithRole needs="investigator" what="Finding by value">
        <FindForm {...props} onErase={setErasing} />
      </WithRole>
    </Dialog>
  );
}
