import { CircleOff } from "lucide-react";
import { StatusBadge } from "../../components/Badges";
import type { LineageRow as Row } from "../../generated/types";
import { atLeast, compact, duration, spent } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { DeepMark, DetachedBadge, Guides } from "../trace/TreeMarks";

export const ROW_HEIGHT = 48;
export const rowId = (index: number) => `member-${index}`;

type Props = { row: Row; index: number; current: boolean; focused: boolean; onOpen: () => void };

function figures(run: Row["run"]) {
  const { duration_ms, tokens, cost } = run;
  const known = [
    duration_ms !== null && duration(duration_ms),
    tokens !== null && `${atLeast(compact(tokens), run.tokens_partial)} tokens`,
    cost !== null && spent(run),
  ];
  return known.filter(Boolean).join(" · ");
}

export function LineageRow({ row: { run, depth, detached }, index, current, focused, onOpen }: Props) {
  const names = (
    <span className="member-names">
      <span className="row">
        <DeepMark depth={depth} />
        <Line text={run.agent ?? run.external_id} className="strong" />
        {run.run_type && <Line text={run.run_type} className="badge" />}
        {run.headless && (
          <span className="badge" title="The run says that it holds no conversation of its own.">
            Headless
          </span>
        )}
        <DetachedBadge detached={detached} of="run" />
        {current && <span className="tab-count">This run</span>}
      </span>
      <span className="row muted small">
        {run.id === null && (
          <span className="badge" title="Other runs name it, but it was not loaded or has been removed.">
            <CircleOff /> Not in Watchdesk
          </span>
        )}
        <Line text={run.subject ?? (run.agent ? run.external_id : "")} />
      </span>
    </span>
  );
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree holds the focus and handles keys
    <div
      id={rowId(index)}
      className="list-row member"
      role="treeitem"
      aria-level={depth + 1}
      aria-selected={current}
      aria-disabled={run.id === null}
      data-focused={focused}
      style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}
      onClick={onOpen}
    >
      <span className="row step-name">
        <Guides depth={depth} />
        {run.id ? (
          <Origin execution={run.id} tabStops={focused}>
            {names}
          </Origin>
        ) : (
          names
        )}
      </span>
      <span className="member-figures">
        {run.status && <StatusBadge status={run.status} />}
        <span className="number muted">{figures(run)}</span>
      </span>
    </div>
  );
}
