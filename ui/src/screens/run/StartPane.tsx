import { useQuery } from "@tanstack/react-query";
import { ArrowRight, LoaderCircle, MessageSquareReply, Wrench } from "lucide-react";
import { refreshStatus } from "../../app/data";
import { showExecution, showRequest } from "../../app/destinations";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Layout";
import { Markdown } from "../../components/Markdown";
import { Notice, Pending } from "../../components/States";
import { Time } from "../../components/Time";
import type { StartState, StartView } from "../../generated/types";
import { prepareRun } from "../../starts/draft";
import { useNextStart } from "../../starts/NextStart";
import { Line, Marked } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { STATES, StartBadge } from "./states";

const TONES: Partial<Record<StartState, "warning" | "error">> = {
  held: "warning",
  awaiting_approval: "warning",
  awaiting_answer: "warning",
  unknown: "warning",
  failed: "error",
  not_started: "error",
};

function StartStatus({ view: { row, output, request_id } }: { view: StartView }) {
  const { means } = STATES[row.state];
  const why = output.error ?? row.note;
  const request = request_id && (
    <Button onPress={() => showRequest(request_id)}>
      Open the request <ArrowRight />
    </Button>
  );
  const giveUp = row.state === "held" && (
    <Button onPress={() => attempt(api.giveUpStart(row.id)).then(refreshStatus)}>Give up</Button>
  );
  if (!means) return null;
  return (
    <Notice tone={TONES[row.state] ?? "info"} action={request || giveUp}>
      {means} {why && <Marked text={why} limit={600} />}
    </Notice>
  );
}

function Output({ view: { row, output } }: { view: StartView }) {
  const live = row.state === "starting";
  return (
    <>
      {output.asked && (
        <div className="run-asked prose">
          <Marked text={output.asked} limit={600} />
        </div>
      )}
      {output.tools.length > 0 && (
        <ol className="run-tools" aria-label="Tools called">
          {output.tools.map((name, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: calls are only ever added at the end.
            <li key={index} className="badge">
              <Wrench />
              <Line text={name} />
            </li>
          ))}
        </ol>
      )}
      {(live || output.text) && (
        <section className="run-output" aria-label="Output" aria-busy={live} data-live={live}>
          {live ? (
            <div className="prose">
              <Marked text={output.text} limit={Number.POSITIVE_INFINITY} /> <LoaderCircle className="spin muted" />
            </div>
          ) : (
            <Markdown text={output.text} />
          )}
        </section>
      )}
      {output.result && (
        <section className="run-output" aria-label="Result">
          <h3 className="small muted">Result</h3>
          <div className="prose mono">
            <Marked text={output.result} limit={4000} />
          </div>
        </section>
      )}
      {output.is_cut && <p className="small muted">The rest is too long to show here. The execution has all of it.</p>}
    </>
  );
}

function Links({ view: { row } }: { view: StartView }) {
  const { execution_id: execution, source, target } = row;
  const next = useNextStart(execution);
  if (!execution) return null;
  const conversation = next?.conversation;
  return (
    <div className="row">
      <Button onPress={() => showExecution(execution)}>
        Open the execution <ArrowRight />
      </Button>
      {next && conversation && row.state !== "starting" && (
        <Button
          icon={MessageSquareReply}
          onPress={() =>
            prepareRun({ source, agent: next.again.agent, environment: next.again.environment, conversation, target })
          }
        >
          Continue
        </Button>
      )}
    </div>
  );
}

export function StartPane({ id }: { id: number }) {
  const { data: view, error, refetch } = useQuery({ queryKey: ["status", "starts", id], queryFn: () => api.start(id) });
  if (!view) return <Pending what="this run" error={error} retry={refetch} />;
  const { row } = view;
  const pane = (
    <article className="run-start" aria-label="Started run">
      <header className="row">
        <h2>
          <Line text={row.agent} />
        </h2>
        <span role="status" className="row">
          <StartBadge state={row.state} />
        </span>
      </header>
      <Facts
        look="strip"
        facts={[
          ["Source", row.source],
          ["Target", row.target],
          ["Started", <Time key="time" at={row.started_at} />],
          ["By", row.started_by],
        ]}
      />
      <Output view={view} />
      <StartStatus view={view} />
      <Links view={view} />
    </article>
  );
  return row.execution_id ? <Origin execution={row.execution_id}>{pane}</Origin> : pane;
}
