import { useQuery } from "@tanstack/react-query";
import { requestPlace } from "../../../app/destinations";
import { api } from "../../../backend";
import { Section } from "../../../components/Layout";
import { Link } from "../../../components/Link";
import { Ago } from "../../../components/Time";
import type { RecentRequest, RequestView } from "../../../generated/types";
import { plain } from "../../../lib/marks";
import { isSettled } from "../../../requests/data";
import { ExactLine } from "../../../requests/Exact";
import { RequestStatusBadge } from "../../../requests/RequestStatus";
import { DONE, deciders, statusOf } from "../../../requests/words";
import { Origin } from "../../../text/MaskChip";

const outcome = ({ row, verb }: RecentRequest) => (verb ? DONE[verb] : statusOf(row).label);

function tally(requests: RecentRequest[]): string {
  const all = requests.map(outcome);
  const counted = (one: string) => `${all.filter((each) => each === one).length} ${one.toLowerCase()}`;
  return [...new Set(all)].map(counted).join(", ");
}

function Earlier({ request }: { request: RecentRequest }) {
  const { row, verb, arguments: given, reason } = request;
  return (
    <li>
      <Origin execution={row.values_of}>
        <p className="row">
          <RequestStatusBadge row={verb ? { ...row, verbs: [verb] } : row} iconOnly />
          <Link className="link line" to={requestPlace(row.id, isSettled(row))}>
            {outcome(request)}
            {verb && ` by ${deciders(row)}`}
          </Link>
          <span className="grow" />
          <Ago at={(verb ? row.decided_at : row.settled_at) ?? row.asked_at} short />
        </p>
        {given && <ExactLine text={given} className="muted small" />}
        {reason && <ExactLine text={`“${reason}”`} className="small" />}
      </Origin>
    </li>
  );
}

export const useRecent = ({ row, calls }: RequestView) =>
  useQuery({
    queryKey: ["inbox", "recent", row.id],
    queryFn: () => api.recentRequests(row.id),
    enabled: calls.length > 0,
    gcTime: 0,
  });

/** How the latest requests for the same tools were decided. */
export function Recent({ view }: { view: RequestView }) {
  const { data } = useRecent(view);
  return data?.map(({ tool, requests }) => (
    <Section
      key={tool}
      title={data.length > 1 ? `Recent requests for ${plain(tool)}` : "Recent requests for this tool"}
    >
      <p className="muted">{requests.length > 0 ? tally(requests) : "None has been decided lately."}</p>
      <ol className="recent-requests">
        {requests.map((request) => (
          <Earlier key={request.row.id} request={request} />
        ))}
      </ol>
    </Section>
  ));
}
