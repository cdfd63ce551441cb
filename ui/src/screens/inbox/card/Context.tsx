import { ArrowUpRight } from "lucide-react";
import { showExecution } from "../../../app/destinations";
import { useShortcut } from "../../../app/shortcuts";
import { StatusBadge, WordIcon } from "../../../components/Badges";
import { Button } from "../../../components/Button";
import { Section } from "../../../components/Layout";
import type { ExecutionId, RequestView, TraceRow } from "../../../generated/types";
import { duration } from "../../../lib/format";
import { KINDS, STATUSES } from "../../../lib/words";
import { Line, Marked } from "../../../text/Marked";
import { Origin } from "../../../text/MaskChip";
import { Background, useRequestContext } from "./Background";
import { Recent, useRecent } from "./Recent";

function Steps({ execution, steps, none }: { execution: ExecutionId; steps: TraceRow[]; none: string }) {
  if (steps.length === 0) return <p className="muted">{none}</p>;
  return (
    <ol className="request-steps">
      {steps.map(({ id, kind, name, status, duration_ms }) => (
        <li key={id}>
          <button type="button" className="row row-button" onClick={() => showExecution(execution, "trace", id)}>
            <WordIcon word={KINDS[kind]} />
            <Origin execution={execution} step={id}>
              <Line text={name} className="grow" />
            </Origin>
            {status !== "completed" && <WordIcon word={STATUSES[status]} status={status} />}
            {duration_ms !== null && <span className="muted small number">{duration(duration_ms)}</span>}
          </button>
        </li>
      ))}
    </ol>
  );
}

/** The run around a request. */
export function Context({ view }: { view: RequestView }) {
  const { execution, steps_before, steps_after, row } = view;
  useShortcut("showRun", () => execution && showExecution(execution.id));
  // All at once, so that no link moves from under the pointer.
  const [context, recent] = [useRequestContext(row.id), useRecent(view)];
  if (!context.isFetched || (view.calls.length > 0 && !recent.isFetched))
    return <aside className="request-context" aria-label="The run" aria-busy />;
  if (!execution) {
    return (
      <aside className="request-context stack" aria-label="The run">
        <Section title="The run">
          <p className="muted">Watchdesk has no trace of the run that asks, so it cannot show what led here.</p>
        </Section>
        <Recent view={view} />
      </aside>
    );
  }
  const { id, status, subject, external_id, error } = execution;
  return (
    <aside className="request-context stack" aria-label="The run">
      <Background view={view} />
      <Recent view={view} />
      <Origin execution={id}>
        <Section title="The run" aside={<StatusBadge status={status} />}>
          <div className="stack">
            <p className="prose">
              <Marked text={subject ?? external_id} limit={200} />
            </p>
            {error && (
              <p className="prose toned" data-tone="error">
                <Marked text={error} limit={200} />
              </p>
            )}
            <div>
              <Button icon={ArrowUpRight} onPress={() => showExecution(id)}>
                Show the execution
              </Button>
            </div>
          </div>
        </Section>
      </Origin>
      <Section title="Steps that led here">
        <Steps execution={id} steps={steps_before} none="None recorded." />
      </Section>
      {(steps_after.length > 0 || row.state === "delivered") && (
        <Section title="What the run did next">
          <Steps execution={id} steps={steps_after} none="No later step has been recorded." />
        </Section>
      )}
    </aside>
  );
}
