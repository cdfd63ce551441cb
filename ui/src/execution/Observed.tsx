import { ShieldAlert } from "lucide-react";
import { adjust } from "../app/navigation";
import { LeakBadge, TreatmentBadge } from "../components/Badges";
import { Button } from "../components/Button";
import { Section } from "../components/Layout";
import { useShowMore } from "../components/ShowMore";
import { Notice } from "../components/States";
import { Table } from "../components/Table";
import type { Observed, SeenValue } from "../generated/types";
import { count, plural } from "../lib/format";
import { Line, Marked } from "../text/Marked";

/** It stays in sight on every tab. */
export function Leaks({ leaks, onTab }: { leaks: number; onTab: boolean }) {
  if (leaks === 0) return null;
  const show = !onTab && <Button onPress={() => adjust({ tab: "visibility" })}>Show which</Button>;
  return (
    <section className="outcome" aria-label="Leaks">
      <Notice tone="error" icon={ShieldAlert} action={show}>
        <b>{plural(leaks, "value")} leaked to a model,</b> though declared pseudonymized or forbidden.
      </Notice>
    </section>
  );
}

function Row({ seen, onStep }: { seen: SeenValue; onStep: (id: string) => void }) {
  const { declared } = seen;
  return (
    <tr>
      <td>
        <Marked text={seen.value} /> {seen.leak && <LeakBadge />}
      </td>
      <td>
        {declared && <TreatmentBadge treatment={declared.treatment} />}{" "}
        <span className="muted small">{declared ? (declared.by === "rule" ? "by a rule" : "") : "Nothing"}</span>
      </td>
      <td>
        <button type="button" className="link" onClick={() => onStep(seen.step_id)}>
          <Line text={seen.model ?? (seen.step_name || "A model call")} />
        </button>
        {seen.provider && <Line text={seen.provider} className="muted small" />}
      </td>
      <td>{count(seen.calls)}</td>
    </tr>
  );
}

function whyNone({ model_calls, calls_without_input }: Observed) {
  if (model_calls === 0) return "This run recorded no model call.";
  if (calls_without_input === model_calls) return "The input of its model calls was not recorded, so this is unknown.";
  return "No masked value stands in the recorded input of its model calls.";
}

/** What stands in the recorded input of the model calls, whatever anyone declared. */
export function ObservedValues({ observed, onStep }: { observed: Observed; onStep: (id: string) => void }) {
  const { values, all_values, model_calls, calls_without_input: unknown } = observed;
  const [shown, more] = useShowMore(values, 50);
  return (
    <Section title="Observed in model calls">
      {values.length === 0 ? (
        <p className="muted">{whyNone(observed)}</p>
      ) : (
        <Table aria-label="Observed values" columns={["Value", "Declared", "First sent to", "Calls"]}>
          {shown.map((seen) => (
            <Row key={seen.value} seen={seen} onStep={onStep} />
          ))}
        </Table>
      )}
      {more}
      {unknown < model_calls && (
        <p className="footnote">
          {all_values > values.length && `These are ${count(values.length)} of ${count(all_values)}. `}
          {unknown > 0 && `${count(unknown)} of ${plural(model_calls, "call")} recorded no input. `}
          Only masked values are followed, and only into a call's input.
        </p>
      )}
    </Section>
  );
}
