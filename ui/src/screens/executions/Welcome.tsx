import "./welcome.css";
import { FileDown, FlaskConical, type LucideIcon, Plug } from "lucide-react";
import type { ReactNode } from "react";
import { useApp } from "../../app/context";
import { useDemoSwitch, useSources } from "../../app/data";
import { attempt } from "../../app/toasts";
import { host } from "../../backend";
import { Button } from "../../components/Button";
import { ExporterCard } from "../../sources/ExporterCard";
import { SourceCard } from "../../sources/SourceCard";
import { useSourceKinds } from "../../sources/SourceDialog";

function Way({
  icon: Icon,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  title: string;
  text: string;
  children: ReactNode;
}) {
  return (
    <li className="card way stack">
      <Icon />
      <h3>{title}</h3>
      <p className="muted">{text}</p>
      {children}
    </li>
  );
}

/** What the Executions screen shows until there is an execution. */
export function Welcome({ onConnect }: { onConnect: () => void }) {
  const { demo: inDemo } = useApp();
  const demo = useDemoSwitch();

  const platforms =
    useSourceKinds()
      .data?.map((kind) => kind.label)
      .join(", ") ?? "…";
  const connected = useSources().data?.fetched ?? [];
  return (
    <div className="scroll welcome">
      <div className="page stack">
        <header>
          <h1>Welcome to Watchdesk</h1>
          <p className="muted">
            See what your agents ran and why a run failed. Everything stays on{" "}
            {host.server ? "your server" : "this computer"}, with personal data masked before it is stored.
          </p>
        </header>
        {connected.map((source) => (
          <SourceCard key={source.config.name} source={source} />
        ))}
        <ul className="ways">
          {host.local && (
            <Way
              icon={FlaskConical}
              title="Look around first"
              text="A month of made-up runs and a few live ones, kept apart from your data."
            >
              <Button look="primary" isPending={demo.isPending} isDisabled={inDemo} onPress={() => demo.mutate(true)}>
                {inDemo ? "This is the demo" : demo.isPending ? "Preparing the demo…" : "Try the demo"}
              </Button>
            </Way>
          )}
          <Way icon={Plug} title="Connect a platform" text={`Keep its runs in sync: ${platforms}.`}>
            <Button onPress={onConnect}>Connect a source</Button>
          </Way>
          <Way
            icon={FileDown}
            title="Open saved traces"
            text="Choose or drop files from OpenTelemetry, Jaeger, Langfuse and others."
          >
            <Button onPress={() => attempt(host.importFiles())}>Import files</Button>
          </Way>
        </ul>
        <ExporterCard />
      </div>
    </div>
  );
}
