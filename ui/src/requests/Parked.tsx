import { useMutation } from "@tanstack/react-query";
import { ArrowRight, OctagonX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { SignInFirst, useLocked } from "../access/SignInFirst";
import { showRequest } from "../app/destinations";
import { api } from "../backend";
import { Button } from "../components/Button";
import { Dialog, Outcome } from "../components/Dialog";
import { Section } from "../components/Layout";
import { Notice, Refusal } from "../components/States";
import type { ExecutionId } from "../generated/types";
import { count } from "../lib/format";
import { Origin } from "../text/MaskChip";
import { Asked } from "./Asked";
import { isSettled, useRequest, useRequestsOf } from "./data";
import { ExactLine } from "./Exact";
import { Countdown } from "./RequestStatus";
import { statusOf } from "./words";

const NAMED = 3;

const useUnsettled = (execution: ExecutionId) => useRequestsOf(execution).data?.filter((row) => !isSettled(row)) ?? [];

/** An execution's unsettled requests, or `children` if it has none. */
export function ParkedRequests({ execution, children }: { execution: ExecutionId; children: ReactNode }) {
  const rows = useUnsettled(execution);
  if (rows.length === 0) return children;
  return (
    <section className="outcome stack" aria-label="Requests">
      {rows.slice(0, NAMED).map((row) => (
        <Notice
          key={row.id}
          tone="warning"
          icon={statusOf(row).icon}
          action={
            <Button onPress={() => showRequest(row.id)}>
              Open the request <ArrowRight />
            </Button>
          }
        >
          <p className="row">
            <b>{row.state === "open" ? "Waiting for a person" : statusOf(row).label}</b>
            <Countdown row={row} />
          </p>
          <Origin execution={row.values_of}>
            <ExactLine text={row.title} />
          </Origin>
        </Notice>
      ))}
      {rows.length > NAMED && <p className="muted small">{count(rows.length - NAMED)} more are in the inbox.</p>}
    </section>
  );
}

function Content({ id }: { id: ExecutionId }) {
  const view = useRequest(id).data;
  return (
    view && (
      <Origin execution={view.row.values_of}>
        <Asked view={view} />
      </Origin>
    )
  );
}

/** What those requests ask, for a run whose own record does not say. */
export function ParkedContent({ execution }: { execution: ExecutionId }) {
  const rows = useUnsettled(execution);
  return (
    rows.length > 0 && (
      <div className="sections">
        <Section title="Waiting on">
          <div className="stack">
            {rows.slice(0, NAMED).map(({ id }) => (
              <Content key={id} id={id} />
            ))}
          </div>
        </Section>
      </div>
    )
  );
}

function CancelDialog({ execution, onClose }: { execution: ExecutionId; onClose: () => void }) {
  const locked = useLocked();
  const cancel = useMutation({ mutationFn: () => api.cancelRun(execution), onSuccess: onClose });
  return (
    <Dialog title="Cancel this run?" onClose={onClose}>
      <p>Its source is told to stop it. What it has done already is not undone.</p>
      {locked && <SignInFirst />}
      <Outcome>
        <Refusal error={cancel.error} />
      </Outcome>
      <footer>
        <Button onPress={onClose}>Keep it</Button>
        <Button look="danger" isDisabled={locked} isPending={cancel.isPending} onPress={() => cancel.mutate()}>
          Cancel run
        </Button>
      </footer>
    </Dialog>
  );
}

export function CancelRun({ execution }: { execution: ExecutionId }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button look="quiet" icon={OctagonX} onPress={() => setAsking(true)}>
        Cancel run
      </Button>
      {asking && <CancelDialog execution={execution} onClose={() => setAsking(false)} />}
    </>
  );
}
