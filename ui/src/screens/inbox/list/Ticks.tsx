import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useCallback, useState } from "react";
import { SignInFirst, useLocked } from "../../../access/SignInFirst";
import { useShortcut } from "../../../app/shortcuts";
import { toast } from "../../../app/toasts";
import { api } from "../../../backend";
import { Button, IconButton } from "../../../components/Button";
import { Dialog, Outcome } from "../../../components/Dialog";
import { Field } from "../../../components/Field";
import { Form } from "../../../components/Form";
import { Refusal } from "../../../components/States";
import type { RequestRow } from "../../../generated/types";
import { count, plural } from "../../../lib/format";
import { isRefusable } from "../../../requests/data";
import { ExactLine } from "../../../requests/Exact";
import { Origin } from "../../../text/MaskChip";

const NAMED = 100;

export type Ticks = ReturnType<typeof useTicks>;

/** The requests that are selected for rejection, each as it was when it was selected. */
export function useTicks() {
  const [digests, setDigests] = useState<ReadonlyMap<string, string>>(new Map());
  const toggle = useCallback((row: RequestRow) => {
    setDigests((before) => {
      const after = new Map(before);
      if (!after.delete(row.id)) after.set(row.id, row.digest);
      return after;
    });
  }, []);
  return {
    toggle,
    has: (row: RequestRow) => isRefusable(row) && digests.get(row.id) === row.digest,
    set: (rows: RequestRow[]) => setDigests(new Map(rows.map((row) => [row.id, row.digest]))),
  };
}

function RejectDialog({ rows, onDone, onClose }: { rows: RequestRow[]; onDone: () => void; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const locked = useLocked();
  const reject = useMutation({
    mutationFn: () =>
      api.refuseAll(
        rows.map(({ id, digest }) => ({ id, digest })),
        reason,
      ),
    onSuccess(decided) {
      const rest = `Rejected ${count(decided)} of ${count(rows.length)}. The others were decided first, had changed or could not be sent.`;
      toast.set(
        decided === rows.length
          ? { tone: "info", text: `Rejected ${plural(decided, "request")}.` }
          : { tone: "error", text: rest },
      );
      onDone();
      onClose();
    },
  });
  return (
    <Dialog title={`Reject ${plural(rows.length, "request")}?`} onClose={onClose}>
      <ul className="rejected-list">
        {rows.slice(0, NAMED).map((row) => (
          <li key={row.id} className="row">
            <Origin execution={row.values_of}>
              <ExactLine text={row.title} className="grow" />
              <ExactLine text={row.agent ?? row.source} className="muted" />
            </Origin>
          </li>
        ))}
        {rows.length > NAMED && <li className="muted">and {count(rows.length - NAMED)} more</li>}
      </ul>
      <Form onSubmit={() => !locked && !reject.isPending && reject.mutate()}>
        <Field
          label="Reason (optional)"
          help="Each rejected call gives it to its agent. Questions are declined."
          value={reason}
          onChange={setReason}
          autoFocus
        />
      </Form>
      {locked && <SignInFirst />}
      <Outcome>
        <Refusal error={reject.error} />
      </Outcome>
      <footer>
        <Button onPress={onClose}>Cancel</Button>
        <Button look="danger" isDisabled={locked} isPending={reject.isPending} onPress={() => reject.mutate()}>
          Reject
        </Button>
      </footer>
    </Dialog>
  );
}

/** The foot of the list of waiting requests. */
export function TickBar({ rows, ticks }: { rows: RequestRow[]; ticks: Ticks }) {
  const [rejecting, setRejecting] = useState<RequestRow[] | null>(null);
  const ticked = rows.filter(ticks.has);
  const refusable = rows.filter(isRefusable);
  const reject = () => ticked.length > 0 && setRejecting(ticked);
  useShortcut("rejectTicked", reject);
  return (
    <footer className="list-footer tick-bar">
      <span className="grow line" role="status">
        {ticked.length > 0 ? <b>{count(ticked.length)} selected</b> : "Nearest deadline first"}
      </span>
      {refusable.length > Math.max(1, ticked.length) && (
        <Button look="quiet" onPress={() => ticks.set(refusable)}>
          Select all
        </Button>
      )}
      {ticked.length > 0 && (
        <>
          <Button onPress={reject}>Reject selected</Button>
          <IconButton icon={X} label="Clear the selection" onPress={() => ticks.set([])} />
        </>
      )}
      {rejecting && <RejectDialog rows={rejecting} onDone={() => ticks.set([])} onClose={() => setRejecting(null)} />}
    </footer>
  );
}
