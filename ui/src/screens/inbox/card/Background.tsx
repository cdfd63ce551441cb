import { useQuery } from "@tanstack/react-query";
import { CircleHelp, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { executionPlace } from "../../../app/destinations";
import { api } from "../../../backend";
import { Section } from "../../../components/Layout";
import { Link } from "../../../components/Link";
import { Refusal } from "../../../components/States";
import type { Appearance, ExecutionId, Quote, RecordGap, RequestView, TracedValue } from "../../../generated/types";
import { plural } from "../../../lib/format";
import { plain } from "../../../lib/marks";
import { Exact, ExactJson } from "../../../requests/Exact";
import { Marked } from "../../../text/Marked";
import { Origin } from "../../../text/MaskChip";

const GAPS: Record<RecordGap, string> = {
  no_run: "The request names no run, so Watchdesk cannot tell what came before it.",
  not_arrived: "The run that asks has not arrived, so Watchdesk cannot tell what came before it.",
  gate: "A gate sees only tool calls, and not what the person or the model said.",
  partial: "Only a part of the run is here.",
  too_long: "The conversation is too long to read whole, so a part of it was left out.",
  no_content: "Some messages or results were not recorded.",
  attachment: "The person attached something that Watchdesk cannot read.",
  masked: "A message or a result is masked as a whole.",
};

export const useRequestContext = (id: ExecutionId) =>
  useQuery({ queryKey: ["live", "request-context", id], queryFn: () => api.requestContext(id), gcTime: 0 });

function speakerOf({ speaker, name }: Appearance): string {
  const named = plain(name ?? "a tool");
  return {
    person: "The person's message",
    system: "The system prompt",
    tool: `Result of ${named}`,
    model: "The model's own words",
    call: `An earlier call of ${named}`,
    input: "The run's input",
    step: name ? `The step ${named}` : "Another message",
    schema: "A choice in the tool's schema",
  }[speaker];
}

/** Leads to the step, or else to the run. */
function PlaceLink({ place: { execution_id, step_id }, children }: { place: Appearance; children: ReactNode }) {
  if (!execution_id) return children;
  return <Link to={executionPlace(execution_id, step_id ? "trace" : "overview", step_id)}>{children}</Link>;
}

function Within({ place: { execution_id, step_id }, children }: { place: Appearance; children: ReactNode }) {
  if (!execution_id) return children;
  return (
    <Origin execution={execution_id} step={step_id}>
      {children}
    </Origin>
  );
}

function FirstSeen({ value: { finding, first }, run }: { value: TracedValue; run: ExecutionId | null }) {
  if (first) {
    return (
      <span className={first.speaker === "model" ? "toned" : undefined} data-tone="warning">
        {first.speaker === "model" && <TriangleAlert />}
        <PlaceLink place={first}>{speakerOf(first)}</PlaceLink>
        {first.execution_id && first.execution_id !== run && <span className="muted">, in an earlier turn</span>}
      </span>
    );
  }
  if (finding === "plain") return <span className="muted">Too common to trace</span>;
  if (finding === "nowhere") {
    return (
      <span className="toned strong" data-tone="warning">
        <TriangleAlert />
        Appears nowhere before this call
      </span>
    );
  }
  return (
    <span className="muted">
      <CircleHelp />
      {finding === "masked" ? "Unknown: its mask cannot be followed" : "Unknown: not in what Watchdesk has"}
    </span>
  );
}

/** Where each value of the calls' arguments first appeared. */
export function ValueOrigins({ view: { row, calls } }: { view: RequestView }) {
  const { data: context } = useRequestContext(row.id);
  if (!context || context.values.length === 0) return null;
  const { values, untraced, gap, has_system_prompt } = context;
  const isBlind = gap === "no_run" || gap === "not_arrived";
  const lacksPrompt = !gap && !has_system_prompt && values.some(({ finding }) => finding === "nowhere");
  return (
    <Section title="Where each value first appeared">
      <div className="stack">
        {!isBlind && (
          <ul className="value-origins">
            {values.map((value) => (
              <li key={`${value.call} ${value.path}`} data-finding={value.finding}>
                <span className="mono">
                  <span className="json-key">
                    {calls.length > 1 && `${value.call + 1} · `}
                    <Exact text={value.path.slice(1) || "arguments"} isName />
                  </span>{" "}
                  <Exact text={value.value} />
                </span>
                <FirstSeen value={value} run={row.execution_id} />
              </li>
            ))}
          </ul>
        )}
        {gap && <p className={isBlind ? "muted" : "muted small"}>{isBlind ? `Unknown. ${GAPS[gap]}` : GAPS[gap]}</p>}
        {lacksPrompt && <p className="muted small">No system prompt is recorded, so a value may come from there.</p>}
        {!isBlind && untraced > 0 && <p className="muted small">Not traced: {plural(untraced, "more value")}.</p>}
      </div>
    </Section>
  );
}

function Quoted({ quote: { text, place } }: { quote: Quote }) {
  return (
    <Within place={place}>
      <blockquote className="request-quote">
        <Marked text={text} limit={400} />
      </blockquote>
    </Within>
  );
}

const toStep = (place: Appearance) => (
  <span className="muted small">
    <PlaceLink place={place}>{place.step_id ? "Show the step" : "Show the run"}</PlaceLink>
  </span>
);

/** What the person asked for, what the agent said last, and what its tools returned. */
export function Background({ view: { row } }: { view: RequestView }) {
  const { data: context, error } = useRequestContext(row.id);
  if (!context) return <Refusal error={error} />;
  const { asked, last_words, results, gap } = context;
  const latest = asked.at(-1);
  return (
    <>
      <Section title="The person asked" aside={latest && toStep(latest.place)}>
        <div className="stack">
          {asked.map((quote) => (
            <Quoted key={quote.text} quote={quote} />
          ))}
          {!latest && <p className="muted">{gap === "gate" ? GAPS.gate : "No message from a person is recorded."}</p>}
        </div>
      </Section>
      {last_words && (
        <Section title="The agent's last words" aside={toStep(last_words.place)}>
          <Quoted quote={last_words} />
        </Section>
      )}
      {results.length > 0 && (
        <Section title="Latest tool results">
          <ol className="stack request-results">
            {results.toReversed().map(({ result, is_error, place }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: one step can hold several results of one tool
              <li key={index}>
                <p className="row">
                  <span className="mono line">
                    <PlaceLink place={place}>{plain(place.name ?? "A tool")}</PlaceLink>
                  </span>
                  {is_error && (
                    <span className="toned row small" data-tone="error">
                      <TriangleAlert /> Failed
                    </span>
                  )}
                </p>
                <Within place={place}>
                  <ExactJson node={result} />
                </Within>
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
