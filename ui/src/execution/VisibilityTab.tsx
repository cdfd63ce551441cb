import { TreatmentBadge, VisibilityBadge } from "../components/Badges";
import { Section } from "../components/Layout";
import { Link } from "../components/Link";
import { useShowMore } from "../components/ShowMore";
import { Table } from "../components/Table";
import type { ExecutionView, Treatment, VisibilityRule } from "../generated/types";
import { count } from "../lib/format";
import { TREATMENTS } from "../lib/words";
import { PayloadSection } from "../payload/PayloadSection";
import { SELECTORS, selectorOf } from "../privacy/selectors";
import { Marked } from "../text/Marked";
import { ObservedValues } from "./Observed";

export const DISCLOSURE = "This records disclosure and is not the exact prompt.";

type Props = { view: ExecutionView; onStep: (id: string) => void };

function BySource({ view, onStep }: Props) {
  const { annotations, treatments, summary } = view;
  const [shown, more] = useShowMore(annotations, 200);
  return (
    <>
      <Section
        title="Declared by the source"
        aside={summary.visibility && <VisibilityBadge visibility={summary.visibility} />}
      >
        <ul className="treatments">
          {(Object.keys(TREATMENTS) as Treatment[]).map((treatment) => (
            <li key={treatment}>
              <div className="row">
                <b>{count(treatments[treatment])}</b>
                <TreatmentBadge treatment={treatment} />
              </div>
              <p className="muted small">{TREATMENTS[treatment].help}</p>
            </li>
          ))}
        </ul>
        <p className="footnote">
          {DISCLOSURE} What you may read is a separate matter: a value can be raw for the agent and masked for you.
        </p>
      </Section>
      <Table aria-label="Annotations" columns={["Path", "Treatment", "Value", "Input of"]}>
        {shown.map(({ path, treatment, recorded, step_id }) => (
          <tr key={`${step_id} ${path} ${treatment}`}>
            <td className="mono">{path ? <Marked text={path} limit={200} /> : "(all of it)"}</td>
            <td>
              <TreatmentBadge treatment={treatment} />
            </td>
            <td className="muted">{recorded ? "Recorded" : "Not recorded"}</td>
            <td className="muted">
              {step_id === null ? (
                "The run"
              ) : (
                <button type="button" className="link" onClick={() => onStep(step_id)}>
                  A step
                </button>
              )}
            </td>
          </tr>
        ))}
      </Table>
      {more}
      <PayloadSection title="Input" payload={view.input} annotated />
    </>
  );
}

function ByRule({ rules }: { rules: VisibilityRule[] }) {
  return (
    <Section title="Declared by rule">
      <Table columns={["Values by", "Treatment", "For"]}>
        {rules.map((rule) => (
          <tr key={JSON.stringify(rule)}>
            <td>
              {SELECTORS[selectorOf(rule)]} <code>{rule[selectorOf(rule)]}</code>
            </td>
            <td>
              <TreatmentBadge treatment={rule.treatment} />
            </td>
            <td className="muted">{rule.source ?? "All sources"}</td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}

/** The evidence, and apart from it what was declared. */
export function VisibilityTab({ view, onStep }: Props) {
  const { annotations, observed } = view;
  return (
    <div className="sections">
      <ObservedValues observed={observed} onStep={onStep} />
      {observed.rules.length > 0 && <ByRule rules={observed.rules} />}
      {annotations.length > 0 && <BySource view={view} onStep={onStep} />}
      {annotations.length + observed.rules.length === 0 && (
        <Section title="Declared">
          <p className="muted">
            Nothing says what the agent could receive. The source can declare it with{" "}
            <code>input_agent_visibility</code>, and an admin in{" "}
            <Link to={{ screen: "settings", settings: "Masking" }}>Settings</Link>.
          </p>
        </Section>
      )}
    </div>
  );
}
