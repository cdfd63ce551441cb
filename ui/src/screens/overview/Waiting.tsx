import { requestPlace } from "../../app/destinations";
import { go } from "../../app/navigation";
import { RiskBadge } from "../../components/Badges";
import { Button } from "../../components/Button";
import { Link } from "../../components/Link";
import type { RequestRow } from "../../generated/types";
import { count, roughly } from "../../lib/format";
import { useNow } from "../../lib/hooks";
import { isWaiting, useInbox } from "../../requests/data";
import { ExactLine } from "../../requests/Exact";
import { Countdown, RequestStatusBadge } from "../../requests/RequestStatus";
import { useSeesEverything } from "../../sources/Reach";
import { Panel } from "./Panel";

const LISTED = 4;

export function Waiting() {
  const { data, error } = useInbox();
  const [now, seesAll] = [useNow(), useSeesEverything()];
  const rows = data?.filter(isWaiting) ?? [];
  const waited = (row: RequestRow) => now - Date.parse(row.asked_at);
  const longest = roughly(rows.reduce((most, row) => Math.max(most, waited(row)), 0));
  const all = rows.length > 0 && (
    <Button look="quiet" onPress={() => go({ screen: "inbox", history: false })}>
      {count(rows.length)} waiting, the oldest for {longest}
    </Button>
  );
  const none = seesAll && !error ? "Nothing is waiting." : "Requests may be missing. The inbox says why.";
  return (
    <Panel title="Waiting for you" aside={all} value={rows.slice(0, LISTED)}>
      {(listed) => (
        <div className="panel-rows short">
          {listed.map((row) => (
            <Link key={row.id} className="panel-row" to={requestPlace(row.id)}>
              <RequestStatusBadge row={row} iconOnly />
              <ExactLine text={row.title} className="strong" />
              {row.risk === "high" && <RiskBadge risk={row.risk} />}
              <ExactLine text={row.agent ?? row.source} className="muted grow" />
              <Countdown row={row} />
              <span className="muted small">waiting {roughly(waited(row))}</span>
            </Link>
          ))}
          {listed.length === 0 && <p className="panel-none">{data || error ? none : "Loading the inbox…"}</p>}
        </div>
      )}
    </Panel>
  );
}
