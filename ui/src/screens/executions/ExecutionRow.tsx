import { CircleAlert, TriangleAlert } from "lucide-react";
import { memo } from "react";
import { useClock } from "../../app/context";
import { LeakBadge, StatusBadge, VisibilityBadge } from "../../components/Badges";
import { Option } from "../../components/ListBox";
import { PARTIAL_COST, PARTIAL_TOKENS } from "../../components/Usage";
import type { Sort, Summary } from "../../generated/types";
import { atLeast, compact, count, duration, plural, spent, totalTokens } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";

export const ROW_HEIGHT = 52;
export const rowId = (id: string) => `execution-${id}`;

type Props = {
  row: Summary;
  index: number;
  total: number;
  selected: boolean;
  sort: Sort;
  onSelect: (id: string) => void;
};

export const ExecutionRow = memo(function ExecutionRow({ row, index, total, selected, sort, onSelect }: Props) {
  const clock = useClock();
  const at = row.started_at ?? row.first_seen_at;
  const failure = row.status === "failed" ? row.error : null;
  return (
    <Option
      id={rowId(row.id)}
      className="execution-row"
      height={ROW_HEIGHT}
      {...{ index, total, selected }}
      data-sort={sort}
      onClick={() => onSelect(row.id)}
    >
      <Origin execution={row.id} tabStops={false}>
        <span className="cell-status">
          <StatusBadge status={row.status} />
        </span>
        <span className="cell-name row">
          <Line text={row.agent ?? row.external_id} className="title agent" />
          {failure && row.subject && <Line text={row.subject} className="muted aside" />}
          {row.leak_count > 0 && <LeakBadge />}
          {row.warning_count > 0 && (
            <span className="tally" data-tone="warning" title={plural(row.warning_count, "warning")}>
              <TriangleAlert />
              {row.warning_count}
            </span>
          )}
          {row.error_count > 0 && row.status !== "failed" && (
            <span className="tally" data-tone="error" title={`${plural(row.error_count, "error")} inside`}>
              <CircleAlert />
              {row.error_count}
            </span>
          )}
        </span>
        <Line
          text={failure ?? row.subject ?? row.external_id}
          className={failure ? "cell-subject failure-text" : "cell-subject"}
        />
        <Line text={row.source} className="cell-source" />
        <Line text={row.agent_type ?? ""} className="cell-type" />
        <Line text={row.model ?? ""} className="cell-model" />
        <span className="cell-visibility">{row.visibility && <VisibilityBadge visibility={row.visibility} />}</span>
        <time
          className="cell-time"
          dateTime={at}
          title={
            row.started_at ? `Started ${clock.full(at)}` : `No start time was recorded. First seen ${clock.full(at)}`
          }
        >
          {!row.started_at && <i>first seen </i>}
          {clock.second(at)}
        </time>
        <span className="cell-steps number">{count(row.step_count)}</span>
        <span className="cell-duration number">{duration(row.duration_ms)}</span>
        <span className="cell-tokens number" title={row.tokens_partial ? PARTIAL_TOKENS : undefined}>
          {atLeast(compact(totalTokens(row)), row.tokens_partial)}
        </span>
        <span className="cell-cost number" title={row.cost_partial ? PARTIAL_COST : undefined}>
          {spent(row)}
        </span>
      </Origin>
    </Option>
  );
});
