import { useState } from "react";
import { WithRole } from "../access/SignedIn";
import { reloadExecutions } from "../app/data";
import { adjust } from "../app/navigation";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/States";
import type { EraseTarget, Removal } from "../generated/types";
import { plural } from "../lib/format";
import { Marked } from "../text/Marked";
import { ReasonField } from "./ReasonField";
import { RemovalResult } from "./RemovalResult";

type Props = { target: EraseTarget; name?: string; requests?: number; onClose: () => void };

export function EraseDialog({ target, name, requests, onClose }: Props) {
  const [reason, setReason] = useState("");
  const [removal, setRemoval] = useState<Removal | null>(null);
  const count = target.type === "found" ? target.executions : target.ids.length;
  const what = (executions: number) => (requests ? plural(requests, "request") : plural(executions, "execution"));
  async function erase() {
    try {
      setRemoval(await api.erase(target, reason));
      adjust({ execution: null, step: null, ...(target.type === "found" && { query: "" }) });
    } finally {
      // After a refusal too: the number of hits may have changed.
      await reloadExecutions();
    }
  }
  const copies = (
    <>
      <b>Sources and backups keep their copies.</b> Erase those separately, and any exports.
    </>
  );
  if (removal) {
    return (
      <Dialog title="Erased" onClose={onClose}>
        <RemovalResult removal={removal}>Erased {what(removal.executions)}.</RemovalResult>
        <p>{copies}</p>
        <footer>
          <Button look="primary" autoFocus onPress={onClose}>
            Done
          </Button>
        </footer>
      </Dialog>
    );
  }
  return (
    <Dialog title={`Erase ${what(count)}?`} onClose={onClose}>
      <WithRole needs="admin" what="Erasing">
        <ActionForm submit={`Erase ${what(count)}`} look="danger" action={erase} onCancel={onClose}>
          <p>
            This removes{" "}
            <b>
              {name === undefined ? (
                "every execution and request that holds this value"
              ) : (
                <Marked text={name} limit={200} />
              )}
            </b>{" "}
            from Watchdesk for good, with all steps, answers and masked values. No sync or import brings it back.
          </p>
          <Notice tone="warning">{copies}</Notice>
          <ReasonField autoFocus value={reason} onChange={setReason} />
        </ActionForm>
      </WithRole>
    </Dialog>
  );
}
