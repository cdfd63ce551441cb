import { CircleAlert, StickyNote, TriangleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import { useClock } from "../../app/context";
import { DamagedBadge, LeakBadge, StatusBadge, VisibilityBadge } from "../../components/Badges";
import { Option } from "../../components/ListBox";
import { PARTIAL_COST, PARTIAL_TOKENS } from "../../components/Usage";
import { LabelChip } from "../../execution/Notes";
import type { Column, Dimension, Sort, Summary } from "../../generated/types";
import { atLeast, compact, count, duration, filedAt, plural, spent, totalTokens } from "../../lib/format";
import { plain } from "../../lib/marks";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { type Columns, nameOf } from "./columns";

/** Answers are often Markdown, and a row shows plain text. */
const withoutEmphasis = (text: string) => text.replace(/\*\*([^*]+)\*\*/g, "$1");

export const ROW_HEIGHT = 52;
export const rowId = (id: string) => `execution-${id}`;

const MOST_LABELS = 2;

const WORDS: Partial<Record<Column, (row: Summary) => string | null>> = {
  user: (row) => row.user_id,
  tags: (row) => row.tags.join(", "),
  source: (row) => row.source,
  type: (row) => row.agent_type,
  model: (row) => row.model,
};

function Word({ name, text, children }: { name: string; text?: string | null; children?: ReactNode }) {
  return (
    <span className={`cell-word cell-${name}`} title={text ? plain(text) : undefined}>
      {children || <Line text={text ?? ""} />}
    </span>
  );
}

function Asked({ row, withVisibility }: { row: Summary; withVisibility: boolean }) {
  const asked = row.subject ?? row.input_preview;
  return (
    <span className="cell-asked row">
      <Line text={asked ?? row.external_id} className={asked === null ? "mono" : "title"} />
      {row.damaged && <DamagedBadge />}
      {row.leak_count > 0 && <LeakBadge />}
      {withVisibility && row.visibility && <VisibilityBadge visibility={row.visibility} />}
      {row.warning_count > 0 && (
        <span className="tally" data-tone="warning" title={plural(row.warning_count, "warning")}>
          <TriangleAlert />
          {row.warning_count}
        </span>
      )}
      {row.error_count > 0 && row.status !== "failed" && !row.degraded && (
        <span className="tally" data-tone="error" title={`${plural(row.error_count, "error")} inside`}>
          <CircleAlert />
          {row.error_count}
        </span>
      )}
      {row.note_count > 0 && (
        <span className="tally" title={plural(row.note_count, "note")}>
          <StickyNote />
          {row.note_count}
        </span>
      )}
      {row.labels.slice(0, MOST_LABELS).map((label) => (
        <LabelChip key={label} text={label} />
      ))}
      {row.labels.length > MOST_LABELS && <span className="if-wide">+{row.labels.length - MOST_LABELS}</span>}
    </span>
  );
}

function Answer({ row }: { row: Summary }) {
  const failure = row.status === "failed" ? row.error : null;
  const why = [row.failed_tool_calls > 0 && plural(row.failed_tool_calls, "tool error"), row.loops > 0 && "Loop"];
  return (
    <span className="cell-answer row">
      {row.degraded && (
        <span className="toned why" data-status="degraded">
          <span className="if-narrow">Degraded</span>
          <span className="if-wide">{why.filter(Boolean).join(" · ")}</span>
        </span>
      )}
      <Line
        text={failure ?? withoutEmphasis(row.output_preview ?? "")}
        className={failure ? "failure-text" : undefined}
      />
    </span>
  );
}

type Props = {
  row: Summary;
  index: number;
  total: number;
  selected: boolean;
  sort: Sort;
  columns: Columns;
  /** Only while a column needs them. */
  dimensions: Dimension[] | undefined;
  onSelect: (id: string) => void;
};

export const ExecutionRow = memo(function ExecutionRow(props: Props) {
  const { row, index, total, selected, sort, columns, dimensions = [], onSelect } = props;
  const clock = useClock();
  const at = filedAt(row);
  const valuesOf = (name: string) =>
    dimensions.filter((one) => nameOf(one).toLowerCase() === name.toLowerCase()).map((one) => one.value);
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
          <StatusBadge status={row.status} degraded={row.degraded} />
        </span>
        <Asked row={row} withVisibility={!columns.words.includes("visibility")} />
        <Answer row={row} />
        <span className="cell-agent" title={`${plain(row.agent ?? "")} · ${row.source}`}>
          <Line text={row.agent ?? row.source} className="agent" />
          {row.agent !== null && !columns.words.includes("source") && <Line text={row.source} className="source" />}
        </span>
        {columns.words.map((column) => (
          <Word key={column} name={column} text={WORDS[column]?.(row)}>
            {column === "visibility" && row.visibility && <VisibilityBadge visibility={row.visibility} />}
          </Word>
        ))}
        {columns.keyed.map((name) => (
          <Word key={name} name="keyed" text={valuesOf(name).join(", ")} />
        ))}
        <time
          className="cell-time"
          dateTime={at}
          title={
            at === row.started_at
              ? `Started ${clock.full(at)}`
              : `${row.from_future ? "The sender's clock is ahead" : "No start time was recorded"}. First seen ${clock.full(at)}`
          }
        >
          {(!row.started_at || row.from_future) && <i>first seen </i>}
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
