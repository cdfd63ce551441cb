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
import { EraseDialog } from "./EraseDialog";
import { amountToErase, HolderList, recordsToErase } from "./HolderList";
import { listHolders } from "./holders";
import { ReasonField } from "./ReasonField";

type Props = { initial: string; onClose: () => void };

function Result({ found: { executions, holders }, onErase }: { found: Found; onErase: () => void }) {
  const hasHits = executions > 0 || recordsToErase(holders).length > 0;
  return (
    <>
      <Notice tone="info" role="status" action={hasHits && <Button onPress={onErase}>Erase…</Button>}>
        {hasHits
          ? `It is in ${amountToErase(holders)}.`
          : `No ${holders.unread.length > 0 ? "readable " : ""}execution holds this value, masked or in clear.`}
      </Notice>
      <HolderList holders={holders} />
    </>
  );
}

function FindForm({ initial, onClose, onErase }: Props & { onErase: (found: Found) => void }) {
  const [value, setValue] = useState(initial);
  const [reason, setReason] = useState("");
  const [found, setFound] = useState<Found | null>(null);
  async function find() {
    setFound(null);
    const found = await api.findByValue(value, reason);
    if (found.executions === 0 || !found.is_listed) return setFound(found);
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
        placeholder="A name, an e-mail address, a phone number, a key…"
        help="It is found in any letter case or spacing, masked or in clear. Nothing is revealed, and the audit log does not get the value."
        isRequired
        autoFocus
        value={value}
        onChange={(text) => {
          setValue(text);
          setFound(null);
        }}
      />
      <ReasonField optional value={reason} onChange={setReason} />
      {found && <Result found={found} onErase={() => onErase(found)} />}
    </ActionForm>
  );
}

export function FindDialog(props: Props) {
  const [erasing, setErasing] = useState<Found | null>(null);
  if (erasing) {
    const { fingerprint, executions } = erasing;
    return <EraseDialog target={{ type: "found", fingerprint, executions }} onClose={props.onClose} />;
  }
  return (
    <Dialog title="Find by value" onClose={props.onClose}>
      <WithRole needs="investigator" what="Finding by value">
        <FindForm {...props} onErase={setErasing} />
      </WithRole>
    </Dialog>
  );
}
