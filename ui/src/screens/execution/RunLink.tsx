import { go, type TabName } from "../../app/navigation";
import type { ExecutionId, RunLink as Link } from "../../generated/types";
import { Marked } from "../../text/Marked";

export const showRun = (execution: ExecutionId, tab: TabName = "overview") =>
  go({ screen: "executions", execution, step: null, tab });

export function RunLink({ link: { id, external_id } }: { link: Link }) {
  const name = (
    <code>
      <Marked text={external_id} />
    </code>
  );
  if (id === null)
    return (
      <>
        {name} <span className="muted">is not in Watchdesk</span>
      </>
    );
  return (
    <button type="button" className="link" onClick={() => showRun(id)}>
      {name}
    </button>
  );
}
