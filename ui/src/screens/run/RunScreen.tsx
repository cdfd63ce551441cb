import "./run.css";
import { useQuery } from "@tanstack/react-query";
import { CirclePlay } from "lucide-react";
import { useSources } from "../../app/data";
import { go, usePlace } from "../../app/navigation";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { Section } from "../../components/Layout";
import { Empty, Pending } from "../../components/States";
import { Ago } from "../../components/Time";
import type { StartRow } from "../../generated/types";
import { draft } from "../../starts/draft";
import { Line } from "../../text/Marked";
import { RunForm } from "./RunForm";
import { StartPane } from "./StartPane";
import { StartBadge } from "./states";

function Latest({ rows, shown }: { rows: StartRow[]; shown: number }) {
  return (
    <Section title="Latest starts">
      <ul className="run-latest">
        {rows.map((row) => (
          <li key={row.id}>
            <button type="button" className="row" aria-current={row.id === shown} onClick={() => go({ start: row.id })}>
              <Line text={row.agent} className="strong" />
              <Line text={row.target ? `${row.source} · ${row.target}` : row.source} className="muted grow" />
              <StartBadge state={row.state} />
              <span className="small muted">
                <Ago at={row.started_at} />
              </span>
            </button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Starts() {
  const { start } = usePlace();
  const { data: rows, error, refetch } = useQuery({ queryKey: ["status", "starts"], queryFn: api.starts });
  if (!rows) return <Pending what="the starts" error={error} retry={refetch} />;
  const shown = start ?? rows[0]?.id;
  if (shown === undefined)
    return (
      <Empty icon={CirclePlay} title="Nothing started yet">
        A run's output appears here as it comes. It goes on if you leave this screen.
      </Empty>
    );
  return (
    <div className="scroll">
      <div className="sections page">
        <StartPane key={shown} id={shown} />
        {rows.length > 1 && <Latest rows={rows} shown={shown} />}
      </div>
    </div>
  );
}

function Body() {
  const { data, error, refetch } = useSources();
  const wanted = draft.useValue().source;
  if (!data) return <Pending what="the sources" error={error} retry={refetch} />;
  const sources = data.fetched.filter(({ abilities }) => abilities.includes("run"));
  const source = sources.find(({ config }) => config.name === wanted) ?? sources[0];
  if (!source)
    return (
      <Empty
        icon={CirclePlay}
        title="No source can start runs"
        action={<Button onPress={() => go({ screen: "sources" })}>Go to Sources</Button>}
      >
        Connect a platform that hosts your agents, and start them from here.
      </Empty>
    );
  return (
    <div className="split">
      <section className="run-form" aria-label="New run">
        <RunForm sources={sources} source={source} />
      </section>
      <div className="pane second">
        <Starts />
      </div>
    </div>
  );
}

export function RunScreen() {
  return (
    <>
      <header className="page-header">
        <h1>Run an agent</h1>
      </header>
      <Body />
    </>
  );
}
