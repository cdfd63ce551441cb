import { useClock } from "../../app/context";
import { adjust, go, usePlace } from "../../app/navigation";
import { RunIcon } from "../../components/Badges";
import { Option } from "../../components/ListBox";
import { SteadyList } from "../../components/SteadyList";
import type { ConversationRow } from "../../generated/types";
import { filedAt, plural } from "../../lib/format";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { nameOf } from "./data";

const ROW_HEIGHT = 52;

type Listed = ConversationRow & { id: string };

const rowId = (id: string) => `conversation-${encodeURIComponent(id)}`;

/** What a conversation is called: how it began, or else its id. */
export const titleOf = ({ first, key }: ConversationRow) => first.subject ?? first.conversation_id ?? key.id;

function Row({ row, index, selected }: { row: Listed; index: number; selected: boolean }) {
  const { first, latest } = row;
  const clock = useClock();
  const at = filedAt(latest);
  return (
    <Option
      id={rowId(row.id)}
      className="conversation-row"
      height={ROW_HEIGHT}
      index={index}
      total={-1}
      selected={selected}
      onClick={() => go({ conversation: row.key })}
    >
      <RunIcon run={latest} />
      <Origin execution={first.id} tabStops={false}>
        <Line text={titleOf(row)} className="title" />
      </Origin>
      <time className="number" dateTime={at} title={`Latest run: ${clock.full(at)}`}>
        {clock.minute(at)}
      </time>
      <span />
      <Origin execution={latest.id} tabStops={false}>
        <Line text={latest.agent ? `${latest.agent} · ${latest.source}` : latest.source} />
      </Origin>
      <span className="number">{plural(row.executions, "run")}</span>
    </Option>
  );
}

export function ConversationList({ fresh, loadMore }: { fresh: Listed[]; loadMore?: () => void }) {
  const { conversation } = usePlace();
  const selected = conversation && nameOf(conversation);
  return (
    <SteadyList
      label="Conversations"
      fresh={fresh}
      selected={selected}
      rowHeight={ROW_HEIGHT}
      rowId={rowId}
      loadMore={loadMore}
      onSelect={(row) => adjust({ conversation: row.key })}
    >
      {(row, index) => <Row key={row.id} row={row} index={index} selected={row.id === selected} />}
    </SteadyList>
  );
}
