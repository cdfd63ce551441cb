import { useState } from "react";
import { WithRoleOnceSetUp } from "../../access/SignedIn";
import { client } from "../../app/data";
import { api } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import type { ExecutionId } from "../../generated/types";

const DECISIONS = {
  resolve: ["Resolve", "If a run that begins after this has the problem, it is back again.", api.resolveProblem],
  ignore: ["Ignore", "It stays off the Overview and notifies nobody, whatever runs follow.", api.ignoreProblem],
  reopen: ["Reopen", "It is open again. Its note stays in the audit log.", (id: ExecutionId) => api.reopenProblem(id)],
} as const;

export type Decision = keyof typeof DECISIONS;

export function VerdictDialog({ id, decision, onClose }: { id: ExecutionId; decision: Decision; onClose: () => void }) {
  const [note, setNote] = useState("");
  const [verb, effect, send] = DECISIONS[decision];
  async function decide() {
    await send(id, note);
    await client.invalidateQueries({ queryKey: ["live"] });
    onClose();
  }
  return (
    <Dialog title={`${verb} this problem`} onClose={onClose}>
      <WithRoleOnceSetUp needs="operator" what="Deciding on a problem">
        <ActionForm submit={verb} action={decide} onCancel={onClose}>
          <p>{effect}</p>
          {decision !== "reopen" && (
            <Field label="Note" help="Optional. It is masked, and audited." value={note} onChange={setNote} autoFocus />
          )}
        </ActionForm>
      </WithRoleOnceSetUp>
    </Dialog>
  );
}
