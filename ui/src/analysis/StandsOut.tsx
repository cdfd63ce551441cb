import "./analysis.css";
import { useQuery } from "@tanstack/react-query";
import { useContext } from "react";
import { InFrontContext, useClock } from "../app/context";
import { listPlace, showList } from "../app/destinations";
import { asFailure, cancellable } from "../backend";
import { Link } from "../components/Link";
import type { StandsOut as Answer, Finding } from "../generated/types";
import { plural } from "../lib/format";
import { Line } from "../text/Marked";

const BRIEF = 3;

export function useStandsOut(query: string) {
  return useQuery({
    queryKey: ["live", "stands out", query, useClock().zone],
    queryFn: ({ signal }) => cancellable(signal).standsOut(query),
    enabled: useContext(InFrontContext),
  });
}

/** A rare value never reads as none, nor a near miss as all. */
const percent = (share: number) =>
  `${share > 0 && share < 1 ? Math.min(99, Math.max(1, Math.round(100 * share))) : 100 * share}%`;

/** Each finding with those that say the same. */
function merged(findings: Finding[]) {
  const all: { finding: Finding; same: Finding[] }[] = [];
  for (const finding of findings) {
    if (finding.same_as === null) all.push({ finding, same: [] });
    else all.at(-1)?.same.push(finding);
  }
  return all;
}

type Props = {
  query: string;
  /** One line with the strongest, or nothing. */
  brief?: boolean;
  /** Gets the narrowed query. Without it, a click lists those runs. */
  onNarrow?: (query: string) => void;
};

function Findings({ answer, brief, onNarrow }: Omit<Props, "query"> & { answer: Answer }) {
  return merged(answer.findings)
    .slice(0, brief ? BRIEF : undefined)
    .map(({ finding: { field, value, share, others_share, includes_earlier, query }, same }) => {
      const these = `${answer.sampled ? "≈" : ""}${percent(share)} of these`;
      const others = `${percent(others_share)} of the others`;
      return (
        <Link
          key={query}
          className="finding"
          title={`${these}, ${others}${includes_earlier ? ", with those before the period" : ""}. Click to narrow to it.`}
          to={listPlace({ query })}
          follow={() => (onNarrow ? onNarrow(query) : showList({ query }))}
        >
          <span className="finding-name">
            <Line text={field} className="muted" /> <Line text={value} className="strong" />
            {!brief && same.length > 0 && (
              <Line
                className="muted small"
                text={`also ${same.map((one) => `${one.field} ${one.value}`).join(", ")}`}
              />
            )}
          </span>{" "}
          {!brief && (
            <span className="finding-bars" aria-hidden>
              <i style={{ width: `${100 * share}%` }} />
              <i style={{ width: `${100 * others_share}%` }} />
            </span>
          )}
          <span className="finding-shares number">
            {these}, <span className="muted">{others}</span>
          </span>
        </Link>
      );
    });
}

/** What sets the matches of a query apart from the other runs of their agents. */
export function StandsOut({ query, ...props }: Props) {
  const { data, error } = useStandsOut(query);
  if (props.brief) {
    return (
      data?.findings[0] && (
        <div className="stands-out brief">
          <Findings answer={data} {...props} />
        </div>
      )
    );
  }
  if (!data)
    return <p className="muted">{error ? asFailure(error).message : "Comparing these runs with the others…"}</p>;
  const compared = `${plural(data.runs, "run")} with ${plural(data.others, "other run")} of their agents`;
  return (
    <div className="stands-out">
      <Findings answer={data} {...props} />
      <p className="footnote">
        {data.findings.length === 0 && "Nothing stands out by more than chance. "}
        {data.runs > 0 && `Compared ${compared}${data.sampled ? ", by a random sample" : ""}.`}
      </p>
    </div>
  );
}
