import { useQuery } from "@tanstack/react-query";
import { Ban, CircleCheck, CircleX } from "lucide-react";
import { useContext } from "react";
import { InFrontContext, useClock } from "../app/context";
import { executionPlace } from "../app/destinations";
import { api } from "../backend";
import { Link } from "../components/Link";
import type { AuditEntry, ExecutionId, Outcome } from "../generated/types";
import { plain } from "../lib/marks";

const OUTCOMES = {
  ok: { label: "Done", tone: "ok", icon: CircleCheck },
  refused: { label: "Refused", tone: "warning", icon: Ban },
  failed: { label: "Failed", tone: "error", icon: CircleX },
} satisfies Record<Outcome, unknown>;

function OutcomeWord({ outcome }: { outcome: Outcome }) {
  const word = OUTCOMES[outcome];
  return (
    <span className="toned outcome-word" data-tone={word.tone}>
      <word.icon /> {word.label}
    </span>
  );
}

import { ACTIONS } from "../lib/words";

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
        <Link className="link line" to={executionPlace(id, "reveals")}>
          {plain(summary.agent ?? summary.external_id)}
        </Link>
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
