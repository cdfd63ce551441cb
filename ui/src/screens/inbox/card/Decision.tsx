import type { CallView, Change, DecisionView } from "../../../generated/types";
import { Exact, ExactJson } from "../../../requests/Exact";
import { DONE } from "../../../requests/words";

const TO_DO: Partial<typeof DONE> = {
  approve: "Approve",
  edit: "Approve with changes",
  reject: "Reject",
  respond: "Respond in place of",
};

function Difference({ changes }: { changes: Change[] }) {
  if (changes.length === 0) return <p className="muted">The arguments are unchanged.</p>;
  return changes.map(({ path, before, after }) => (
    <div key={path} className="change">
      <code className="strong">{path ? <Exact text={path} isName /> : "All arguments"}</code>
      {before && (
        <div data-tone="error">
          <span>{after ? "Before" : "Removed"}</span>
          <ExactJson node={before} />
        </div>
      )}
      {after && (
        <div data-tone="ok">
          <span>{before ? "After" : "Added"}</span>
          <ExactJson node={after} />
        </div>
      )}
    </div>
  ));
}

/** A decision as it was sent, or as it would be. */
export function Decision({ decision, calls, made }: { decision: DecisionView; calls: CallView[]; made: boolean }) {
  const { verbs, texts, changes, answer } = decision;
  if (answer) return <ExactJson node={answer} />;
  return (
    <ul className="verdicts">
      {verbs.map((verb, index) => {
        const [call, text] = [calls[index], texts[index]];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a call is known by its place
          <li key={index} className="stack">
            <p>
              <b>{made ? DONE[verb] : (TO_DO[verb] ?? DONE[verb])}</b>{" "}
              {call && (
                <code>
                  <Exact text={call.tool} isName />
                </code>
              )}
            </p>
            {text && (
              <p className="code">
                <Exact text={text} />
              </p>
            )}
            {verb === "edit" && <Difference changes={changes.filter((change) => change.call === index)} />}
          </li>
        );
      })}
    </ul>
  );
}
