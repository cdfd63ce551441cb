import { Check } from "lucide-react";
import { memo } from "react";
import { RiskBadge } from "../../../components/Badges";
import { Option } from "../../../components/ListBox";
import { Ago } from "../../../components/Time";
import type { RequestRow } from "../../../generated/types";
import { isRefusable, useRequest } from "../../../requests/data";
import { ExactLine } from "../../../requests/Exact";
import { Countdown, RequestStatusBadge } from "../../../requests/RequestStatus";
import { deciders, statusOf, whatWasDone } from "../../../requests/words";
import { Origin } from "../../../text/MaskChip";
import { Viewers } from "../viewers";

export const ROW_HEIGHT = 60;
export const rowId = (id: string) => `request-${id}`;

type Props = {
  listed: RequestRow;
  /** It has left the list, and is shown only so that no row moves. */
  gone: boolean;
  index: number;
  total: number;
  selected: boolean;
  ticked: boolean;
  onSelect: (id: string) => void;
  onTick: (row: RequestRow) => void;
};

function remark(row: RequestRow): string | null {
  if (row.state === "open" && !row.answerable) return "Not answerable";
  if (row.state === "open") return row.first_approval && `1 of 2 · ${row.first_approval.by}`;
  if (!["decided", "sending", "delivered"].includes(row.state) || row.verbs.length === 0) return statusOf(row).label;
  // Short, so that the name fits.
  const done = new Set(row.verbs).size > 1 ? "Decided" : row.verbs[0] === "edit" ? "Edited" : whatWasDone(row.verbs);
  return `${done}${row.decided_by ? ` by ${deciders(row)}` : ""}`;
}

export const Row = memo(function Row({ listed, gone, index, total, selected, ticked, onSelect, onTick }: Props) {
  const latest = useRequest(listed.id, gone).data?.row;
  const row = (gone && latest) || listed;
  const tickable = !gone && isRefusable(row);
  const said = remark(row);
  return (
    <Option
      id={rowId(row.id)}
      className="request-row"
      height={ROW_HEIGHT}
      {...{ index, total, selected }}
      aria-checked={tickable ? ticked : undefined}
      data-state={row.state}
      data-gone={gone}
      onClick={() => onSelect(row.id)}
    >
      <Origin execution={row.values_of} tabStops={false}>
        <RequestStatusBadge row={row} iconOnly />
        <span className="row">
          <ExactLine text={row.title} className="title request-title" />
          <span className="grow" />
          <Countdown row={row} />
        </span>
        {tickable && (
          <span
            className="tick-box"
            title="Select, to reject several at once"
            aria-hidden
            data-selected={ticked || undefined}
            onClick={(event) => {
              event.stopPropagation();
              onTick(row);
            }}
          >
            <span className="checkbox">{ticked && <Check />}</span>
          </span>
        )}
        <span className="row request-about">
          <ExactLine text={row.agent ?? row.source} className="request-agent" />
          {said ? <span className="line remark">{said}</span> : row.risk && <RiskBadge risk={row.risk} />}
          <span className="grow" />
          <Viewers id={row.id} short />
          <Ago at={row.settled_at ?? row.asked_at} short />
        </span>
      </Origin>
    </Option>
  );
});
