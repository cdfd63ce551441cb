import { GitCompareArrows } from "lucide-react";
import type { ReactNode } from "react";
import { adjust } from "../app/navigation";
import { StatusBadge, VisibilityBadge } from "../components/Badges";
import { Button, OnwardButton } from "../components/Button";
import { Facts } from "../components/Layout";
import { Notice } from "../components/States";
import { Time } from "../components/Time";
import { Cost, Tokens } from "../components/Usage";
import type { ExecutionView, Summary } from "../generated/types";
import { count, duration, totalTokens, UNKNOWN } from "../lib/format";
import { STATUSES } from "../lib/words";
import { CancelRun, ParkedRequests } from "../requests/Parked";
import { NextStartButtons } from "../starts/NextStart";
import { Line, Marked } from "../text/Marked";
import { compareWithLastGood } from "./compare/data";
import { Degraded } from "./Degraded";
import { Dimensions } from "./Dimensions";

function AllTokens({ usage }: { usage: Summary }) {
  const [read, written, cached] = [usage.input_tokens, usage.output_tokens, usage.cached_tokens].map((tokens) =>
    tokens === null ? "unknown" : count(tokens),
  );
  return (
    <span title={`Input ${read}, output ${written}, cached ${cached}`}>
      <Tokens text={count(totalTokens(usage))} partial={usage.tokens_partial} />
    </span>
  );
}

export function Header({ view, children }: { view: ExecutionView; children: ReactNode }) {
  const { summary } = view;
  return (
    <header className="execution-header">
      <div className="row">
        <h2>
          <Line text={summary.agent ?? summary.external_id} />
        </h2>
        <StatusBadge status={summary.status} degraded={summary.degraded} />
        {summary.visibility && (
          <button type="button" className="row" onClick={() => adjust({ tab: "visibility" })}>
            <VisibilityBadge visibility={summary.visibility} />
          </button>
        )}
        <span className="grow" />
        {view.can_cancel && <CancelRun execution={summary.id} />}
        <NextStartButtons execution={summary.id} />
        {children}
      </div>
      <Line text={summary.subject ? `${summary.source} · ${summary.subject}` : summary.source} className="muted" />
      <Facts
        look="strip"
        facts={[
          [
            summary.started_at ? "Started" : "First seen (no start time)",
            <Time key="time" at={summary.started_at ?? summary.first_seen_at} />,
          ],
          ["Duration", duration(summary.duration_ms)],
          ["Tokens", <AllTokens key="tokens" usage={summary} />],
          ["Cost", <Cost key="cost" of={summary} />],
          ["Model", summary.model ?? UNKNOWN],
          ["Revision", view.revision],
          ["Activity", view.activity],
        ]}
      />
      <Dimensions all={view.dimensions} />
    </header>
  );
}

/** Why the run failed or what it waits for. It stays in sight on every tab, on one line where space is short. */
export function Outcome({
  view,
  brief,
  onStep,
}: {
  view: ExecutionView;
  brief: boolean;
  onStep: (id: string) => void;
}) {
  const { summary, failed_step: step } = view;
  const word = STATUSES[summary.status];
  if (summary.degraded) return <Degraded view={view} brief={brief} onStep={onStep} />;
  if (summary.status !== "failed") {
    const parked = summary.status === "awaiting_approval" || summary.status === "interop_pending";
    return (
      <ParkedRequests execution={summary.id}>
        {parked && (
          <div className="outcome">
            <Notice tone="warning" icon={word.icon}>
              <b>Waiting for a person.</b> {word.help}
            </Notice>
          </div>
        )}
      </ParkedRequests>
    );
  }
  const reason = view.error ?? "The source recorded no reason.";
  // Python writes it last, where a long traceback is cut off.
  const exception = view.exception !== null && !reason.startsWith(view.exception) && view.exception;
  return (
    <section key={String(brief)} className="outcome" aria-label="Why it failed">
      <Notice
        tone="error"
        icon={word.icon}
        action={
          <>
            {!brief && (
              <Button icon={GitCompareArrows} onPress={() => compareWithLastGood(summary.id)}>
                Compare with last good
              </Button>
            )}
            {step && <OnwardButton onPress={() => onStep(step.id)}>Go to the failed step</OnwardButton>}
          </>
        }
      >
        <Line text={step ? `Failed at ${step.name}` : "Failed"} className="strong" />
        {brief ? (
          <Line text={view.exception ?? reason} />
        ) : (
          <div className="prose reason">
            {exception && (
              <p>
                <Marked text={exception} />
              </p>
            )}
            <div className={exception ? "mono" : undefined}>
              <Marked text={reason} limit={600} />
            </div>
          </div>
        )}
      </Notice>
    </section>
  );
}
