import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "../../backend";
import { RiskBadge, StatusBadge, WordIcon } from "../../components/Badges";
import { Facts } from "../../components/Layout";
import { Segments } from "../../components/Segments";
import { Notice, Pending } from "../../components/States";
import { Time } from "../../components/Time";
import type { ExecutionId, StepView } from "../../generated/types";
import { count, duration, spent } from "../../lib/format";
import { explain, KINDS } from "../../lib/words";
import { PayloadSection, TreeSection } from "../../payload/PayloadSection";
import { RawJson } from "../../payload/RawJson";
import { Line, Prose } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { Notes } from "../Notes";
import { RunLink } from "../RunLink";

const known = (value: number | null) => value !== null && count(value);

function Details({ step }: { step: StepView }) {
  const tool = step.kind === "tool";
  return (
    <div className="sections step-details">
      {step.error && (
        <Notice tone="error">
          <Prose text={step.error} />
        </Notice>
      )}
      {step.warning && (
        <Notice tone="warning">
          <Prose text={step.warning} />
        </Notice>
      )}
      <Notes step={step.id} />
      <Facts
        look="strip"
        facts={[
          [
            "Kind",
            <span key="kind" title={explain(KINDS[step.kind])}>
              {KINDS[step.kind].label}
            </span>,
          ],
          ["Started", step.started_at && <Time at={step.started_at} />],
          ["Duration", duration(step.duration_ms)],
          ["Risk", step.risk && <RiskBadge risk={step.risk} />],
          ["Provider", step.provider],
          ["Model asked for", step.requested_model !== step.model && step.requested_model],
          ["Model used", step.model],
          ["Tokens in", known(step.input_tokens)],
          ["Cached", known(step.cached_tokens)],
          ["Cache write", !!step.cache_write_tokens && count(step.cache_write_tokens)],
          ["Tokens out", known(step.output_tokens)],
          ["Thinking", !!step.reasoning_tokens && count(step.reasoning_tokens)],
          ["Cost", step.cost !== null && spent({ ...step, cost_partial: false })],
          ["Child execution", step.child && <RunLink link={step.child} />],
        ]}
      />
      <PayloadSection title={tool ? "Arguments" : "Input"} payload={step.input} />
      <PayloadSection title={tool ? "Result" : "Output"} payload={step.output} />
      {!step.input && !step.output && <p className="muted">No input or output was recorded for this step.</p>}
      <TreeSection title="Attributes" node={step.attributes} />
    </div>
  );
}

type Props = { id: ExecutionId; stepId: string; raw: boolean; onRaw: (raw: boolean) => void };

export function StepPane({ id, stepId, raw, onRaw }: Props) {
  const query = useQuery({
    queryKey: ["live", "step", id, stepId],
    queryFn: () => api.step(id, stepId),
    placeholderData: keepPreviousData,
  });
  const { data: step, error, refetch, isPlaceholderData } = query;
  if (!step) return <Pending what="this step" error={error} retry={refetch} />;
  return (
    <Origin execution={id} step={step.id}>
      <section className="pane second" aria-label="Step" aria-busy={isPlaceholderData}>
        <header className="step-header row">
          <WordIcon word={KINDS[step.kind]} />
          <h3>
            <Line text={step.name} />
          </h3>
          <StatusBadge status={step.status} />
          <span className="grow" />
          <Segments
            label="Show the step as"
            value={raw ? "raw" : "details"}
            options={[
              ["details", "Details"],
              ["raw", "JSON"],
            ]}
            onChange={(view) => onRaw(view === "raw")}
          />
        </header>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div key={step.id} className="scroll" tabIndex={0}>
          {raw ? <RawJson id={id} step={step.id} /> : <Details step={step} />}
        </div>
      </section>
    </Origin>
  );
}
