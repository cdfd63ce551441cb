import { useClock } from "../../app/context";
import { executionPlace } from "../../app/destinations";
import { api } from "../../backend";
import { StatusBadge } from "../../components/Badges";
import { Button } from "../../components/Button";
import { Link } from "../../components/Link";
import { Pending } from "../../components/States";
import { Table } from "../../components/Table";
import type { ConversationKey } from "../../generated/types";
import { compact, duration, filedAt, spent, totalTokens } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { usePaged } from "./data";

const PAGE_SIZE = 50;

export function Runs({ conversation }: { conversation: ConversationKey }) {
  const clock = useClock();
  const list = usePaged(["conversation runs", conversation], PAGE_SIZE, (paging) =>
    api.conversationExecutions(conversation, paging),
  );
  if (list.error || !list.rows) return <Pending what="its executions" error={list.error} retry={list.retry} />;
  return (
    <div className="sections">
      <Table className="conversation-runs" columns={["Execution", "Status", "Duration", "Tokens", "Cost"]}>
        {list.rows.map((run) => (
          <tr key={run.id}>
            <td>
              <Origin execution={run.id}>
                <Link className="link row" to={executionPlace(run.id)}>
                  <Line text={run.subject ?? run.external_id} />
                </Link>
                <span className="row muted small">
                  <Line text={[clock.second(filedAt(run)), run.agent].filter(Boolean).join(" · ")} />
                </span>
              </Origin>
            </td>
            <td>
              <StatusBadge status={run.status} degraded={run.degraded} />
            </td>
            <td className="number">{duration(run.duration_ms)}</td>
            <td className="number">{compact(totalTokens(run))}</td>
            <td className="number">{spent(run)}</td>
          </tr>
        ))}
      </Table>
      {list.hasMore && <Button onPress={() => list.loadMore()}>Show earlier executions</Button>}
    </div>
  );
}
