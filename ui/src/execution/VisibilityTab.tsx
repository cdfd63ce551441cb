import { EyeOff } from "lucide-react";
import { useState } from "react";
import { TreatmentBadge, VisibilityBadge } from "../components/Badges";
import { Section } from "../components/Layout";
import { Empty } from "../components/States";
import type { ExecutionView, Treatment } from "../generated/types";
import { count } from "../lib/format";
import { TREATMENTS } from "../lib/words";
import { PayloadSection } from "../payload/PayloadSection";
import { Marked } from "../text/Marked";

export const DISCLOSURE = "This records disclosure and is not the exact prompt.";

export function VisibilityTab({ view, onStep }: { view: ExecutionView; onStep: (id: string) => void }) {
  const { annotations, treatments, summary } = view;
  const [shown, setShown] = useState(200);
  if (annotations.length === 0) {
    return (
      <Empty icon={EyeOff} title="No input visibility was recorded">
        The source did not say which inputs the agent could receive. It can do so with{" "}
        <code>input_agent_visibility</code>.
      </Empty>
    );
  }
  return (
    <div className="sections">
      <Section
        title="What the agent could receive"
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
      <table className="table" aria-label="Annotations">
        <thead>
          <tr>
            <th>Path</th>
            <th>Treatment</th>
            <th>Value</th>
            <th>Input of</th>
          </tr>
        </thead>
        <tbody>
          {annotations.slice(0, shown).map(({ path, treatment, recorded, step_id }) => (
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
        </tbody>
      </table>
      {annotations.length > shown && (
        <button type="button" className="link show-all" onClick={() => setShown(shown * 5)}>
          Show more ({count(annotations.length - shown)} left)
        </button>
      )}
      <PayloadSection title="Input" payload={view.input} annotated />
    </div>
  );
}
