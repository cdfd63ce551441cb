import { CopyButton } from "../components/Button";
import { type Fact, Facts, isKnown, Section } from "../components/Layout";
import { Link } from "../components/Link";
import { Time } from "../components/Time";
import type { ExecutionView, JsonNode } from "../generated/types";
import { count } from "../lib/format";
import { plain } from "../lib/marks";
import { JsonTree } from "../payload/JsonTree";
import { TreeSection } from "../payload/PayloadSection";
import { Code } from "../text/Marked";
import { RunLink } from "./RunLink";

const PROCESS_LABELS = new Map([
  ["instance", "Instance"],
  ["node", "Node"],
  ["memory_role", "Memory role"],
]);

const time = (at: string | null) => at && <Time at={at} />;
const run = (link: ExecutionView["parent"]) => link && <RunLink link={link} />;
const known = (value: number | null) => (value === null ? null : count(value));
const identifier = (text: string, label: string) => (
  <span className="row identifier">
    <Code text={text} />
    <CopyButton text={plain(text)} label={label} iconOnly />
  </span>
);

/** The usual keys read as facts. Anything else is shown as it came. */
function Process({ node }: { node: JsonNode }) {
  const items = node.value.type === "object" ? node.value.items : [];
  const facts = items.flatMap(({ key, value }): Fact[] => {
    const label = PROCESS_LABELS.get(key ?? "");
    return label && "text" in value ? [[label, value.text]] : [];
  });
  return (
    <Section title="Process">
      {facts.length > 0 && facts.length === items.length ? <Facts facts={facts} /> : <JsonTree node={node} />}
    </Section>
  );
}

function Conversation({ id, query }: { id: string; query: string | null }) {
  return (
    <>
      <Code text={id} />
      {query && " · "}
      {query && <Link to={{ screen: "executions", query }}>List its executions</Link>}
    </>
  );
}

function groups(view: ExecutionView): [string, Fact[]][] {
  const { summary } = view;
  const conversation = summary.conversation_id && (
    <Conversation id={summary.conversation_id} query={view.conversation_query} />
  );
  return [
    [
      "Run",
      [
        ["Agent", summary.agent],
        ["Agent type", summary.agent_type],
        ["Subject", summary.subject],
        ["Revision", view.revision],
        ["Activity", view.activity],
        ["Environment", view.environment],
        ["Target", view.target],
        ["Trigger", view.trigger],
        ["Automation", view.automation],
        ["Delivery of the reply", view.delivery_status],
      ],
    ],
    [
      "Model and usage",
      [
        ["Provider", view.provider],
        ["Model asked for", view.requested_model],
        ["Model used", summary.model],
        ["Input tokens", known(summary.input_tokens)],
        ["Cached tokens", known(summary.cached_tokens)],
        ["Cache write tokens", known(summary.cache_write_tokens)],
        ["Output tokens", known(summary.output_tokens)],
        ["Thinking tokens", known(summary.reasoning_tokens)],
        ["Token counts", summary.tokens_partial && "Partial: some are unknown"],
        ["Model calls", summary.step_count > 0 && count(summary.model_calls)],
        ["Tool calls", summary.step_count > 0 && count(summary.tool_calls)],
      ],
    ],
    [
      "Lineage",
      [
        ["Conversation", conversation],
        ["Parent", run(view.parent)],
        ["Root", run(view.root)],
        ["Run type", view.run_type],
        ["Headless", view.headless !== null && (view.headless ? "Yes" : "No")],
      ],
    ],
    [
      "Record",
      [
        ["Source", summary.source],
        ["Status at the source", view.source_status],
        ["Id at the source", identifier(summary.external_id, "Copy the source's id")],
        ["Watchdesk id", identifier(summary.id, "Copy Watchdesk's id")],
        ["Started", time(summary.started_at)],
        ["Ended", time(summary.ended_at)],
        ["Updated", time(view.updated_at)],
        ["First seen", time(summary.first_seen_at)],
      ],
    ],
  ];
}

export function About({ view }: { view: ExecutionView }) {
  return (
    <div className="sections">
      <div className="about-groups">
        {groups(view).map(
          ([title, facts]) =>
            facts.some(isKnown) && (
              <Section key={title} title={title}>
                <Facts facts={facts} />
              </Section>
            ),
        )}
        {view.process && <Process node={view.process} />}
      </div>
      <TreeSection title="Files" node={view.files} />
      <TreeSection title="Inbound message" node={view.inbound} />
      <TreeSection title="Details" node={view.details} />
    </div>
  );
}
