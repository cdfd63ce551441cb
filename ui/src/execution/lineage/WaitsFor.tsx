import { ArrowRight, Hourglass } from "lucide-react";
import { showExecution } from "../../app/destinations";
import { adjust } from "../../app/navigation";
import { StatusBadge } from "../../components/Badges";
import { Button } from "../../components/Button";
import { Notice } from "../../components/States";
import type { RunLink } from "../../generated/types";
import { Line } from "../../text/Marked";

const NAMED = 2;

const isOver = ({ status }: RunLink) => status === "completed" || status === "failed" || status === "cancelled";

/** The runs that a parked one waits for, those that still hold it up first. */
export function WaitsFor({ runs }: { runs: RunLink[] }) {
  if (runs.length === 0) return null;
  const named = runs.toSorted((a, b) => Number(isOver(a)) - Number(isOver(b))).slice(0, NAMED);
  return (
    <section className="outcome stack" aria-label="Waits for">
      {named.map(({ id, external_id, agent, status }) => (
        <Notice
          key={external_id}
          tone="info"
          icon={Hourglass}
          action={
            id && (
              <Button onPress={() => showExecution(id)}>
                Open that run <ArrowRight />
              </Button>
            )
          }
        >
          <p className="row">
            <b className="row">
              <Line text={`Waits for ${agent ?? external_id}`} />
            </b>
            {status ? <StatusBadge status={status} /> : <span className="muted">not in Watchdesk</span>}
          </p>
        </Notice>
      ))}
      {runs.length > NAMED && (
        <button type="button" className="link small" onClick={() => adjust({ tab: "lineage" })}>
          It waits for more runs: see its lineage
        </button>
      )}
    </section>
  );
}
