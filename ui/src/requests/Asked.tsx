import { EyeOff } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { RiskBadge } from "../components/Badges";
import { ExternalLink } from "../components/ExternalLink";
import { Section } from "../components/Layout";
import { Notice } from "../components/States";
import type { CallView, RequestView } from "../generated/types";
import { plural } from "../lib/format";
import { Exact, ExactJson } from "./Exact";
import { countHidden } from "./hidden";

function Warnings({ view }: { view: RequestView }) {
  const { escape: escapes, gap: gaps } = useMemo(() => countHidden(view), [view]);
  const hidden = [
    escapes > 0 && plural(escapes, "invisible or direction-changing character"),
    gaps > 0 && `${plural(gaps, "unusual run")} of white space`,
  ];
  return (
    <>
      {view.warning && (
        <Notice tone="warning">
          <Exact text={view.warning} />
        </Notice>
      )}
      {escapes + gaps > 0 && (
        <Notice tone="warning" icon={EyeOff}>
          <b>This request holds {hidden.filter(Boolean).join(" and ")}.</b> Such text can look like something that it is
          not. It is marked below, and the agent keeps it as it is.
        </Notice>
      )}
    </>
  );
}

function Call({ call, place, children }: { call: CallView; place: string | null; children: ReactNode }) {
  return (
    <section className="call card stack" aria-label={place ?? "Call"}>
      <header className="row">
        <h3 className="grow">
          <Exact text={call.tool} isName />
        </h3>
        {call.risk && <RiskBadge risk={call.risk} />}
        {place && <span className="muted small">{place}</span>}
      </header>
      {call.description && (
        <p className="muted">
          <Exact text={call.description} />
        </p>
      )}
      {call.json === "{}" ? <p className="muted">It has no arguments.</p> : <ExactJson node={call.arguments} />}
      {children}
    </section>
  );
}

/** All that the agent asked, exactly. `underCall` adds controls to each call. */
export function Asked({ view, underCall }: { view: RequestView; underCall?: (index: number) => ReactNode }) {
  const { message, value, url, calls, facts } = view;
  return (
    <>
      <Warnings view={view} />
      {message && (
        <p className="request-message">
          <Exact text={message} />
        </p>
      )}
      {facts.length > 0 && (
        <dl className="facts-table">
          {facts.map(([label, text]) => (
            <div key={label}>
              <dt>
                <Exact text={label} />
              </dt>
              <dd>
                <Exact text={text} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {value && <ExactJson node={value} />}
      {url && (
        <Section title="It asks you to visit this address" aside={<ExternalLink url={url}>Open…</ExternalLink>}>
          <pre className="code">
            <Exact text={url} isName />
          </pre>
        </Section>
      )}
      {calls.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a call is known by its place
        <Call key={index} call={call} place={calls.length > 1 ? `Call ${index + 1} of ${calls.length}` : null}>
          {underCall?.(index)}
        </Call>
      ))}
    </>
  );
}
