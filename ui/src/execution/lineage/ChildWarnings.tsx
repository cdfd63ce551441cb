import { showExecution } from "../../app/destinations";
import { Button } from "../../components/Button";
import { Section } from "../../components/Layout";
import { useShowMore } from "../../components/ShowMore";
import { Notice } from "../../components/States";
import type { ChildWarning, ChildWarnings as Warnings } from "../../generated/types";
import { Marked } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";

function Entry({ run: { id, agent, external_id }, diagnostic: { level, message } }: ChildWarning) {
  if (id === null) return null;
  return (
    // A masked value here is the child's, and is revealed there.
    <Origin execution={id}>
      <Notice
        tone={level}
        action={
          <Button look="quiet" onPress={() => showExecution(id)}>
            Open that run
          </Button>
        }
      >
        <b>
          <Marked text={agent ?? external_id} limit={200} />:
        </b>{" "}
        <span className="prose">
          <Marked text={message} limit={600} />
        </span>
      </Notice>
    </Origin>
  );
}

/** What went wrong in the runs below this one. */
export function ChildWarnings({ warnings: { entries, cut } }: { warnings: Warnings }) {
  const [shown, more] = useShowMore(entries, 5);
  if (entries.length === 0 && !cut) return null;
  return (
    <Section title="Warnings in child runs">
      <div className="stack">
        {shown.map((entry, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: warnings have no id and keep their order
          <Entry key={index} {...entry} />
        ))}
        {more}
        {cut && <p className="footnote">Only the nearest runs were looked at.</p>}
      </div>
    </Section>
  );
}
