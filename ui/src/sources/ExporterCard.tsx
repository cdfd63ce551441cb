import "./exporter.css";
import { useQuery } from "@tanstack/react-query";
import { useApp } from "../app/context";
import { refreshStatus } from "../app/data";
import { attempt } from "../app/toasts";
import { api, host } from "../backend";
import { Button, CopyButton } from "../components/Button";
import { Choice } from "../components/Choice";
import { Notice, Refusal } from "../components/States";
import type { Guide } from "../generated/types";
import { createStore } from "../lib/store";
import { Arrivals, WithCode } from "./Arrivals";

/** The first screen and Sources show the same framework. */
const picked = createStore<string | null>(null);

export function ListenerProblem() {
  const { problem, alternative } = useApp().listener;
  if (!problem) return null;
  const { local } = host;
  const action = alternative && local && (
    <Button onPress={() => attempt(local.listenOn(alternative)).then(refreshStatus)}>Listen on {alternative}</Button>
  );
  return (
    <Notice tone="warning" role="status" action={action}>
      <b>Not receiving traces.</b> {problem}
    </Notice>
  );
}

function Lines({ guide }: { guide: Guide }) {
  return (
    <>
      {guide.parts.map(({ kind, title, text }) => (
        <div key={`${guide.name} ${kind}`} className="guide-part" data-kind={kind}>
          <h4 className="muted small">{title}</h4>
          <pre className="code">{text}</pre>
          <CopyButton text={text} label={`Copy: ${title}`} iconOnly />
        </div>
      ))}
      {guide.note && (
        <p className="muted small">
          <WithCode text={guide.note} />
        </p>
      )}
    </>
  );
}

export function ExporterCard() {
  const { listener, access } = useApp();
  const { data: guides = [], error } = useQuery({
    queryKey: ["guides", listener.address, access.accounts.length, access.signed_in],
    queryFn: api.connectionGuides,
    // They may hold the token.
    gcTime: 0,
  });
  const name = picked.useValue();
  const guide = guides.find((each) => each.name === name) ?? guides[0];
  const lacksToken = access.accounts.length > 0 && access.signed_in?.role !== "admin";
  return (
    <section className="card stack exporter" aria-label="Exporter settings">
      <div className="row">
        <div className="grow">
          <h3>Send traces from your agent</h3>
          <p className="muted">Pick what it is built with. Its executions appear as they happen.</p>
        </div>
        {guide && (
          <Choice
            label="Framework"
            value={guide.name}
            options={guides.map((each) => [each.name, each.label])}
            onChange={picked.set}
          />
        )}
      </div>
      <Refusal error={error} />
      {guide && <Lines guide={guide} />}
      {guide && listener.needs_token && (
        <p className="muted small">
          {lacksToken && <WithCode text="Replace TOKEN with what `watchdesk token` prints, or sign in as an admin. " />}
          This address needs the token. An admin can give each sender its own, under Tokens in Settings.
          {!listener.url && " From another machine, use this one’s name in the URL."}
        </p>
      )}
      {listener.other_addresses.length > 0 && (
        <p className="muted small">
          Also listening on {listener.other_addresses.join(", ")}. Every address takes HTTP and gRPC.
        </p>
      )}
      {listener.warning && (
        <Notice tone="warning" role="status">
          {listener.warning}
        </Notice>
      )}
      <ListenerProblem />
      <Arrivals />
    </section>
  );
}
