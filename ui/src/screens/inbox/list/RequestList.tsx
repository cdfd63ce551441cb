import { type ReactNode, useMemo } from "react";
import { adjust, go, usePlace } from "../../../app/navigation";
import { useShortcut } from "../../../app/shortcuts";
import { SteadyList } from "../../../components/SteadyList";
import type { RequestRow } from "../../../generated/types";
import { isRefusable } from "../../../requests/data";
import { CARD_ID } from "../card/Card";
import { ROW_HEIGHT, Row, rowId } from "./Row";
import type { Ticks } from "./Ticks";

export const LIST_ID = "requests";

type Props = { label: string; fresh: RequestRow[]; ticks: Ticks; empty: ReactNode; loadMore?: () => void };

const select = (request: string) => go({ request });

export function RequestList({ ticks, ...list }: Props) {
  const { request } = usePlace();
  const listed = useMemo(() => new Map(list.fresh.map((row) => [row.id, row])), [list.fresh]);
  function tick() {
    const row = listed.get(request ?? "");
    if (row && isRefusable(row)) ticks.toggle(row);
  }
  useShortcut("tick", tick);

  return (
    <SteadyList
      {...list}
      id={LIST_ID}
      selected={request}
      rowHeight={ROW_HEIGHT}
      rowId={rowId}
      onSelect={(row) => adjust({ request: row.id })}
      keys={{ Enter: () => document.getElementById(CARD_ID)?.focus(), " ": tick }}
    >
      {(row, index, total) => (
        <Row
          key={row.id}
          listed={row}
          gone={!listed.has(row.id)}
          index={index}
          total={total}
          selected={row.id === request}
          ticked={ticks.has(row)}
          onSelect={select}
          onTick={ticks.toggle}
        />
      )}
    </SteadyList>
  );
}
