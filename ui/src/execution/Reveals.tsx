import { useQuery } from "@tanstack/react-query";
import { EyeOff } from "lucide-react";
import { useClock } from "../app/context";
import { go } from "../app/navigation";
import { WHOLE_LOG } from "../app/place";
import { EntryCells } from "../audit/AuditCells";
import { api } from "../backend";
import { Button } from "../components/Button";
import { Section } from "../components/Layout";
import { Empty, Pending } from "../components/States";
import type { AuditEntry, ExecutionId } from "../generated/types";

const MOST = 200;

export const isReveal = ({ action, outcome }: AuditEntry) => action === "reveal" && outcome === "ok";

export const useReveals = (execution: ExecutionId) =>
  useQuery({
    queryKey: ["status", "reveals", execution],
    queryFn: () => api.audit({ ...WHOLE_LOG, execution }, null, MOST),
  });

/** The audit log's entries about one execution. */
export function Reveals({ id }: { id: ExecutionId }) {
  const { data, error, refetch } = useReveals(id);
  const clock = useClock();
  if (!data) return <Pending what="the reveals" error={error} retry={refetch} />;
  if (data.entries.length === 0) {
    return (
      <Empty icon={EyeOff} title="Nobody has revealed anything here">
        Choose a masked value to reveal it. Every reveal, copy and refusal is listed here.
      </Empty>
    );
  }
  const openLog = (
    <Button onPress={() => go({ screen: "audit", audit: { ...WHOLE_LOG, execution: id } })}>Show in the log</Button>
  );
  return (
    <div className="sections">
      <Section title="Who revealed what" aside={openLog}>
        <table className="table reveals">
          <thead>
            <tr>
              <th>Time ({clock.zone})</th>
              <th>Person</th>
              <th>Action</th>
              <th>Outcome</th>
              <th>Value and reason</th>
            </tr>
          </thead>
          <tbody>
            {data.entries.map((entry) => (
              <tr key={entry.seq}>
                <EntryCells entry={entry} />
              </tr>
            ))}
          </tbody>
        </table>
        {data.next !== null && <p className="footnote">These are the latest {MOST}. The log has them all.</p>}
      </Section>
    </div>
  );
}
