import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { WithRole } from "../access/SignedIn";
import { reloadExecutions } from "../app/data";
import { adjust } from "../app/navigation";
import { api, asFailure } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/States";
import type { EraseTarget, Removal } from "../generated/types";
import { sentence } from "../lib/format";
import { Marked } from "../text/Marked";
import { amountToErase, HolderList, recordsToErase, runsToErase } from "./HolderList";
import { ReasonField } from "./ReasonField";
import { RemovalResult } from "./RemovalResult";

type Props = { target: EraseTarget; name?: string; onClose: () => void };
type Erased = { removal: Removal; amount: string; left: number };

const COPIES = (
  <>
    <b>Sources and backups keep their copies.</b> Erase those separately, and any exports.
  </>
);

function EraseForm({ target, name, onClose, onErased }: Props & { onErased: (erased: Erased) => void }) {
  const [reason, setReason] = useState("");
  // It reads everything, and may be audited, so it is not asked again behind the person's back.
  const preview = useQuery({
    queryKey: ["erase preview", target],
    queryFn: () => api.previewErase(target),
    gcTime: 0,
  });
  if (preview.error)
    return (
      <Notice tone="error" role="alert">
        {sentence(asFailure(preview.error).message)}
      </Notice>
    );
  const holders = preview.data;
  if (!holders)
    return (
      <Notice tone="info" role="status">
        Looking for everything that goes with it…
      </Notice>
    );
  const [amount, executions] = [amountToErase(holders), runsToErase(holders).length];
  const left = holders.runs.length + holders.records.length - executions - recordsToErase(holders).length;
  async function erase() {
    try {
      const removal = await api.erase(target.type === "found" ? { ...target, executions } : target, reason);
      onErased({ removal, amount, left });
      adjust({ execution: null, step: null, ...(target.type === "found" && { query: "" }) });
    } catch (error) {
      // The hits may have changed.
      if (reason.trim()) await preview.refetch();
      throw error;
    } finally {
      await reloadExecutions();
    }
  }
  return (
    <ActionForm submit={`Erase ${amount}`} look="danger" action={erase} onCancel={onClose}>
      <p>
        This removes <b>{name === undefined ? "all that holds this value" : <Marked text={name} limit={200} />}</b> from
        Watchdesk for good, with all steps, answers and masked values. No sync or import brings it back.
      </p>
      {(name === undefined || holders.runs.length > 1) && <HolderList holders={holders} />}
      <Notice tone="warning">{COPIES}</Notice>
      <ReasonField autoFocus value={reason} onChange={setReason} />
    </ActionForm>
  );
}

export function EraseDialog(props: Props) {
  const [erased, setErased] = useState<Erased | null>(null);
  if (erased) {
    return (
      <Dialog title="Erased" onClose={props.onClose}>
        <RemovalResult removal={erased.removal}>
          Erased {erased.amount}.{erased.left > 0 && ` ${erased.left} of those listed stayed.`}
        </RemovalResult>
        <p>{COPIES}</p>
        <footer>
          <Button look="primary" autoFocus onPress={props.onClose}>
            Done
          </Button>
        </footer>
      </Dialog>
    );
  }
  return (
    <Dialog title="Erase for good?" onClose={props.onClose}>
      <WithRole needs="admin" what="Erasing">
        <EraseForm {...props} onErased={setErased} />
      </WithRole>
    </Dialog>
  );
}
