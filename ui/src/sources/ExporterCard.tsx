import { Radio } from "lucide-react";
import { useApp } from "../app/context";
import { refreshStatus } from "../app/data";
import { attempt } from "../app/toasts";
import { api } from "../backend";
import { Button, CopyButton } from "../components/Button";
import { Notice } from "../components/States";
import { Ago } from "../components/Time";
import type { LastRequest } from "../generated/types";
import { Marked } from "../text/Marked";

export function ListenerProblem() {
  const { problem, alternative } = useApp().listener;
  if (!problem) return null;
  const action = alternative && (
    <Button onPress={() => attempt(api.listenOn(alternative)).then(refreshStatus)}>Listen on {alternative}</Button>
  );
  return (
    <Notice tone="warning" role="status" action={action}>
      <b>Not receiving traces.</b> {problem}
    </Notice>
  );
}

function Last({ request }: { request: LastRequest | null }) {
  if (!request)
    return (
      <Notice tone="info" icon={Radio} role="status">
        Listening. No request has arrived yet.
      </Notice>
    );
  return (
    <Notice tone={request.accepted ? "ok" : "error"} role="status">
      <b>Last request {request.accepted ? "accepted" : "refused"}</b> <Ago at={request.at} />,{" "}
      <code>
        <Marked text={request.route} limit={200} />
      </code>
      <p>
        <Marked text={request.message} />
      </p>
    </Notice>
  );
}

export function ExporterCard() {
  const { address, needs_token, last_request } = useApp().listener;
  const settings = [
    `OTEL_EXPORTER_OTLP_ENDPOINT=http://${address}`,
    "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    ...(needs_token ? ["OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN"] : []),
  ].join("\n");
  return (
    <section className="card stack" aria-label="Exporter settings">
      <div className="row">
        <div className="grow">
          <h3>Send traces with OpenTelemetry</h3>
          <p className="muted">Set these where your agent runs. Its executions appear as they happen.</p>
        </div>
        {address && <CopyButton text={settings} label="Copy" />}
      </div>
      {address && <pre className="code">{settings}</pre>}
      {address && needs_token && (
        <p className="muted small">
          Replace TOKEN with what <code>watchdesk token</code> prints.
        </p>
      )}
      <ListenerProblem />
      {address && <Last request={last_request} />}
    </section>
  );
}
