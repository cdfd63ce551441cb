import { CircleCheck, FileQuestion, TriangleAlert } from "lucide-react";
import { adjust } from "../app/navigation";
import { Button } from "../components/Button";
import { Section } from "../components/Layout";
import { Markdown } from "../components/Markdown";
import { useShowMore } from "../components/ShowMore";
import { Empty, Notice } from "../components/States";
import { Table } from "../components/Table";
import type { Diagnostic, ExecutionView, Level, ToolUse } from "../generated/types";
import { count, plural } from "../lib/format";
import { STATUSES } from "../lib/words";
import { PayloadSection, TreeSection } from "../payload/PayloadSection";
import { Code, Marked } from "../text/Marked";
import { isCaveat } from "./Caveats";
import { ChildWarnings } from "./lineage/ChildWarnings";
import { Notes } from "./Notes";
import { SaveOutput } from "./SaveOutput";
import { DISCLOSURE } from "./VisibilityTab";

type OnStep = (id: string) => void;

const LEVELS: [Level, string][] = [
  ["error", "Errors"],
  ["warning", "Warnings"],
  ["info", "Information"],
];

function Diagnostics({ title, entries, onStep }: { title: string; entries: Diagnostic[]; onStep: OnStep }) {
  const [shown, more] = useShowMore(entries, 5);
  if (entries.length === 0) return null;
  return (
    <Section title={title}>
      <div className="stack">
        {shown.map(({ level, code, message, step_id }, index) => (
          <Notice
            // biome-ignore lint/suspicious/noArrayIndexKey: diagnostics have no id and keep their order
            key={index}
            tone={level}
            action={
              step_id !== null && (
                <Button look="quiet" onPress={() => onStep(step_id)}>
                  Show step
                </Button>
              )
            }
          >
            <span className="prose">
              <Marked text={message} limit={600} />
            </span>{" "}
            {code && <Code text={code} className="muted" />}
          </Notice>
        ))}
        {more}
      </div>
    </Section>
  );
}

function Tools({ tools }: { tools: ToolUse[] }) {
  return (
    <Table columns={["Tool", "Required", "Calls"]}>
      {tools.map(({ name, required, calls, failed }) => (
        <tr key={name}>
          <td className="mono">
            <Marked text={name} limit={200} />
          </td>
          <td>
            {!required && <span className="muted">No</span>}
            {required && calls > 0 && (
              <span className="toned" data-tone="ok">
                <CircleCheck /> Required and called
              </span>
            )}
            {required && calls === 0 && (
              <span className="toned" data-tone="warning">
                <TriangleAlert /> Required, not called
              </span>
            )}
          </td>
          <td>
            {count(calls)}
            {failed > 0 && (
              <span className="toned" data-tone="error">
                {" "}
                ({count(failed)} failed)
              </span>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

export function Overview({ view, onStep }: { view: ExecutionView; onStep: OnStep }) {
  const { summary, diagnostics, tools, child_warnings } = view;
  const annotated = view.annotations.some((row) => row.step_id === null);
  // A failed run's error is in the banner above.
  const error = summary.status === "failed" ? null : view.error;
  const parts = [
    error,
    view.conclusion,
    view.input,
    view.output,
    view.messages,
    view.waiting_on,
    view.memory_used,
    view.memory_published,
  ];
  if (!parts.some(Boolean) && diagnostics.length + child_warnings.entries.length + tools.length === 0) {
    const action = summary.step_count > 0 && (
      <Button onPress={() => adjust({ tab: "trace" })}>See its {plural(summary.step_count, "step")}</Button>
    );
    return (
      <div className="sections">
        <Notes onStep={onStep} />
        <Empty icon={FileQuestion} title="No input or output was recorded" action={action}>
          {STATUSES[summary.status].help}
        </Empty>
      </div>
    );
  }
  return (
    <div className="sections">
      <Notes onStep={onStep} />
      {error && (
        <Notice tone="error">
          <Marked text={error} />
        </Notice>
      )}
      <TreeSection title="Waiting on" node={view.waiting_on} />
      {LEVELS.map(([level, title]) => (
        <Diagnostics
          key={level}
          title={title}
          entries={diagnostics.filter((each) => each.level === level && !isCaveat(each, summary))}
          onStep={onStep}
        />
      ))}
      <ChildWarnings warnings={child_warnings} />
      {view.conclusion && (
        <Section title="Conclusion">
          <Markdown text={view.conclusion} />
        </Section>
      )}
      <PayloadSection title="Input" payload={view.input} annotated={annotated}>
        {annotated && <p className="footnote">Badges say what the agent could receive. {DISCLOSURE}</p>}
      </PayloadSection>
      <PayloadSection title="Output" payload={view.output}>
        {view.savable_as && <SaveOutput id={summary.id} as={view.savable_as} />}
      </PayloadSection>
      <PayloadSection title="Messages" payload={view.messages} />
      {tools.length > 0 && (
        <Section title="Tools">
          <Tools tools={tools} />
        </Section>
      )}
      <TreeSection title="Memory used" node={view.memory_used} />
      <TreeSection title="Memory published" node={view.memory_published} />
    </div>
  );
}
