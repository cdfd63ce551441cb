import type { ReactNode } from "react";
import { showList } from "../../app/destinations";
import { openDialog } from "../../app/dialogs";
import { attempt } from "../../app/toasts";
import { api } from "../../backend";
import { Button } from "../../components/Button";
import { Section } from "../../components/Layout";
import { Link } from "../../components/Link";
import { useShowMore } from "../../components/ShowMore";
import { Notice } from "../../components/States";
import type { AgentData, FieldUse } from "../../generated/types";
import { count, plural } from "../../lib/format";
import { agentName } from "./AgentList";
import { Counts, FieldName, kindName, Providers, reasonsOf } from "./cells";

const FIRST_ROWS = 12;

const COUNT_HEADINGS = ["Runs", "Masked", "In clear"].map((heading) => (
  <th key={heading} className="number">
    {heading}
  </th>
));

function Kinds({ agent, query }: { agent: AgentData; query: string }) {
  async function listRuns(kind: string) {
    const ofSource = await api.editQuery(query, "source", [agent.source]);
    showList({ query: `${await api.editQuery(ofSource, "agent", [agent.agent ?? ""])} saw:${kind}` });
  }
  if (agent.kinds.length === 0) return <p className="muted">No detector or rule knows a value in these runs.</p>;
  return (
    <table className="table">
      <thead>
        <tr>
          <th>Kind</th>
          {COUNT_HEADINGS}
          <th>Sent to</th>
          <td className="action" />
        </tr>
      </thead>
      <tbody>
        {agent.kinds.map((row) => (
          <tr key={row.kind}>
            <td>
              <b className="kind">{kindName(row.kind)}</b> <span className="muted small">{reasonsOf(row)}</span>
            </td>
            <Counts of={row} />
            <td>
              <Providers providers={row.providers} withRuns />
            </td>
            <td className="action">
              {row.providers.length > 0 && row.masked > 0 && (
                <Button
                  look="quiet"
                  aria-label={`List the runs whose model saw: ${kindName(row.kind)}`}
                  onPress={() => attempt(listRuns(row.kind))}
                >
                  List
                </Button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type FieldsProps = { rows: FieldUse[]; headings: ReactNode; cells: (row: FieldUse) => ReactNode };

function Fields({ rows, headings, cells }: FieldsProps) {
  const [shown, more] = useShowMore(rows, FIRST_ROWS);
  const anyInClear = rows.some((row) => row.in_clear > 0);
  return (
    <>
      <table className="table">
        <thead>
          <tr>
            <th>Field</th>
            {headings}
            <th className="sent">Sent to</th>
            <td className="action" hidden={!anyInClear} />
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={JSON.stringify([row.step, row.tool, row.field, row.kind])}>
              <td>
                <FieldName row={row} />
              </td>
              {cells(row)}
              <td>
                <Providers providers={row.providers} />
              </td>
              <td className="action" hidden={!anyInClear}>
                {row.in_clear > 0 && (
                  <Button
                    look="quiet"
                    aria-label={`Mask ${row.field}`}
                    onPress={() => openDialog({ type: "new-rule", from: { field: row.field, source: row.source } })}
                  >
                    Mask…
                  </Button>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

export function AgentPane({ agent, query }: { agent: AgentData; query: string }) {
  const known = agent.fields.filter((row) => row.class !== null);
  const texts = agent.fields.filter((row) => row.class === null);
  const inClear = agent.kinds.reduce((sum, kind) => sum + kind.in_clear, 0);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and may hold nothing else to focus
    <article className="scroll" aria-label={agentName(agent)} tabIndex={0}>
      <div className="sections">
        <header>
          <h2>{agentName(agent)}</h2>
          <p className="muted">
            {agent.source} · {plural(agent.runs, "run")}. A value counts once for each place where it stands.
          </p>
        </header>
        {inClear > 0 && (
          <Notice tone="warning">
            <b>{plural(inClear, "known value")} in clear.</b> Mask a field below, or check the detectors and apply them
            to stored data in <Link to={{ screen: "settings", settings: "Masking" }}>Settings</Link>.
          </Notice>
        )}
        <Section title="Kinds of data">
          <Kinds agent={agent} query={query} />
        </Section>
        {known.length > 0 && (
          <Section title="Where they stand">
            <Fields
              rows={known}
              headings={
                <>
                  <th className="of-kind">Kind</th>
                  {COUNT_HEADINGS}
                </>
              }
              cells={(row) => (
                <>
                  <td className="kind">{kindName(row.kind)}</td>
                  <Counts of={row} />
                </>
              )}
            />
          </Section>
        )}
        {texts.length > 0 && (
          <Section title="Text in clear" aside={<span className="muted small">The most varied first</span>}>
            <Fields
              rows={texts}
              headings={<th className="number">Runs</th>}
              cells={(row) => <td className="number">{count(row.runs)}</td>}
            />
            <p className="footnote">
              These fields hold text that no detector or rule knows. A <code>*</code> stands for an index, or for a key
              that may itself be somebody's data.
            </p>
          </Section>
        )}
      </div>
    </article>
  );
}
