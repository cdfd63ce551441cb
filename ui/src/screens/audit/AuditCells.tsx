import { useQuery } from "@tanstack/react-query";
import { useContext } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { go } from "../../app/navigation";
import { api } from "../../backend";
import type { AuditEntry, ExecutionId } from "../../generated/types";
import { plain } from "../../text/marks";
import { ACTIONS, OutcomeWord } from "./words";

function ExecutionLink({ id }: { id: ExecutionId }) {
  const { data } = useQuery({
    queryKey: ["live", "summary", id],
    queryFn: () => api.summaries([id]),
    enabled: useContext(InFrontContext),
  });
  const summary = data?.[0];
  return (
    <>
      {summary ? (
        <button
          type="button"
          className="link line"
          onClick={() => go({ screen: "executions", execution: id, step: null, tab: "reveals" })}
        >
          {plain(summary.agent ?? summary.external_id)}
        </button>
      ) : (
        <span className="line muted">{data ? "No longer here" : "…"}</span>
      )}
      <code className="line muted" title={id}>
        {id}
      </code>
    </>
  );
}

/** Time, person, action, outcome, and subject with reason. */
export function EntryCells({ entry }: { entry: AuditEntry }) {
  const { at, actor, action, outcome, detail, reason } = entry;
  const clock = useClock();
  return (
    <>
      <td className="number">
        <time dateTime={at} title={clock.full(at)}>
          {clock.second(at)}
        </time>
      </td>
      <td className="strong">
        <span className="line">{actor}</span>
      </td>
      <td>{ACTIONS[action]}</td>
      <td>
        <OutcomeWord outcome={outcome} />
      </td>
      <td>
        <p className="muted">{detail}</p>
        {reason && <q>{reason}</q>}
      </td>
    </>
  );
}

export function AuditCells({ entry }: { entry: AuditEntry }) {
  return (
    <>
      <td className="number muted">{entry.seq}</td>
      <EntryCells entry={entry} />
      <td>{entry.execution_id && <ExecutionLink id={entry.execution_id} />}</td>
    </>
  );
}
