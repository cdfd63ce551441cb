import { FileDown, Plug, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useApp } from "../../app/context";
import { useSources } from "../../app/data";
import { attempt } from "../../app/toasts";
import { host } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Section } from "../../components/Layout";
import { Empty, Pending } from "../../components/States";
import { Table } from "../../components/Table";
import { Ago } from "../../components/Time";
import { AssistantCard, GateCard } from "../../gate/SnippetCard";
import type { ReceivedSource } from "../../generated/types";
import { plural } from "../../lib/format";
import { ExporterCard } from "../../sources/ExporterCard";
import { RemoveDialog } from "../../sources/RemoveDialog";
import { ExecutionsLink, SourceCard } from "../../sources/SourceCard";
import { SourceDialog } from "../../sources/SourceDialog";
import { Marked } from "../../text/Marked";

function Received({ sources }: { sources: ReceivedSource[] }) {
  const [removing, setRemoving] = useState<ReceivedSource | null>(null);
  return (
    <>
      <Table className="received" aria-label="Received sources" columns={["Name", "Stored", "Last received", "Remove"]}>
        {sources.map((source) => (
          <tr key={source.name}>
            <td className="strong">
              <Marked text={source.name} limit={200} />
            </td>
            <td>
              <ExecutionsLink {...source} />
            </td>
            <td className="muted">
              <Ago at={source.last_seen_at} />
            </td>
            <td>
              <IconButton icon={Trash2} label={`Remove ${source.name}`} onPress={() => setRemoving(source)} />
            </td>
          </tr>
        ))}
      </Table>
      {removing && <RemoveDialog {...removing} fetched={false} onClose={() => setRemoving(null)} />}
    </>
  );
}

export function SourcesAlert() {
  const failing = useSources().data?.fetched.filter((source) => source.health === "failing").length ?? 0;
  const problems = failing + (useApp().listener.problem ? 1 : 0);
  return (
    problems > 0 && (
      <span className="rail-marker" role="img" aria-label={plural(problems, "problem")}>
        !
      </span>
    )
  );
}

export function SourcesScreen() {
  const { data: sources, error, refetch } = useSources();
  const [adding, setAdding] = useState(false);
  return (
    <>
      <header className="page-header">
        <h1 className="grow">Sources</h1>
        <Button icon={FileDown} onPress={() => attempt(host.importFiles())}>
          Import files
        </Button>
        <Button look="primary" icon={Plus} onPress={() => setAdding(true)}>
          Add source
        </Button>
      </header>
      <div className="scroll">
        {!sources && <Pending what="the sources" error={error} retry={refetch} />}
        {sources && (
          <div className="sections page">
            <Section title="Connected platforms">
              <div className="stack">
                {sources.fetched.map((source) => (
                  <SourceCard key={source.config.name} source={source} />
                ))}
                {sources.fetched.length === 0 && (
                  <div className="card no-sources">
                    <Empty
                      icon={Plug}
                      title="No platform is connected"
                      action={<Button onPress={() => setAdding(true)}>Connect a source</Button>}
                    >
                      Watchdesk keeps a masked copy of its runs, which also works offline.
                    </Empty>
                  </div>
                )}
              </div>
            </Section>
            <Section title="Sent or imported">
              <div className="stack">
                <ExporterCard />
                {sources.received.length > 0 && <Received sources={sources.received} />}
              </div>
            </Section>
            <Section title="MCP">
              <div className="stack">
                <GateCard />
                <AssistantCard />
              </div>
            </Section>
          </div>
        )}
      </div>
      {adding && <SourceDialog onClose={() => setAdding(false)} />}
    </>
  );
}
