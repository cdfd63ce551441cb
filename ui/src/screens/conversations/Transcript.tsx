import { useLayoutEffect, useRef } from "react";
import { useClock } from "../../app/context";
import { showExecution } from "../../app/destinations";
import { api } from "../../backend";
import { DamagedBadge, StatusBadge } from "../../components/Badges";
import { Button, OnwardButton } from "../../components/Button";
import { Notice, Pending } from "../../components/States";
import type { ConversationKey, MessageView, Turn } from "../../generated/types";
import { filedAt, plural } from "../../lib/format";
import { Conversation } from "../../payload/Conversation";
import { Line } from "../../text/Marked";
import { Origin } from "../../text/MaskChip";
import { usePaged } from "./data";
import { InboundFacts, ReplyFacts } from "./Inbound";

export type Detail = "words" | "all";

const PAGE_SIZE = 20;

/** What was said and attached, without system prompts, reasoning and tools. */
function words(messages: MessageView[]): MessageView[] {
  return messages
    .filter(({ role, from_platform }) => from_platform || (role !== "system" && role !== "tool"))
    .map((message) => ({ ...message, parts: message.parts.filter(({ type }) => type === "text" || type === "other") }))
    .filter(({ parts }) => parts.length > 0);
}

function TurnPart({ turn, detail }: { turn: Turn; detail: Detail }) {
  const { execution: run, inbound } = turn;
  const clock = useClock();
  const at = filedAt(run);
  const messages = detail === "all" ? turn.messages : words(turn.messages);
  function silence() {
    if (turn.messages.length > 0) return "This run only used tools or prompts.";
    return turn.repeated > 0 ? "This run added no message." : "This run recorded no message.";
  }
  return (
    <Origin execution={run.id}>
      <li className="turn stack">
        <header className="row small muted">
          <time dateTime={at} title={clock.full(at)}>
            {clock.second(at)}
          </time>
          {run.agent && <Line text={run.agent} />}
          {(run.status !== "completed" || run.degraded) && <StatusBadge status={run.status} degraded={run.degraded} />}
          {run.damaged && <DamagedBadge />}
          {turn.repeated > 0 && <span>· {plural(turn.repeated, "repeated message")} left out</span>}
          <hr className="grow" />
          <OnwardButton look="quiet" onPress={() => showExecution(run.id)}>
            Open execution
          </OnwardButton>
        </header>
        {inbound && <InboundFacts inbound={inbound} />}
        {messages.length > 0 && <Conversation messages={messages} />}
        {messages.length === 0 && !inbound?.reactions.length && <p className="muted small">{silence()}</p>}
        {run.status === "failed" && run.error && (
          <Notice tone="error">
            <Line text={run.error} />
          </Notice>
        )}
        <ReplyFacts latency={inbound?.latency_ms ?? null} delivery={turn.delivery_status} />
      </li>
    </Origin>
  );
}

/** Opens at the end and follows it while the reader is there. Earlier turns join above without moving what is in view. */
function useEndAnchor(turns: Turn[] | undefined, detail: Detail) {
  const ref = useRef<HTMLElement>(null);
  const seen = useRef({ fromEnd: 0, oldest: "" });
  function onScroll() {
    const box = ref.current;
    if (box) seen.current.fromEnd = box.scrollHeight - box.clientHeight - box.scrollTop;
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: the detail changes the height too
  useLayoutEffect(() => {
    const [box, { fromEnd, oldest }] = [ref.current, seen.current];
    if (!box || !turns) return;
    const grewAbove = turns.slice(0, -1).some((turn) => turn.execution.id === oldest);
    if (fromEnd < 4 || grewAbove) box.scrollTop = box.scrollHeight - box.clientHeight - fromEnd;
    seen.current.oldest = turns.at(-1)?.execution.id ?? "";
    onScroll();
  }, [turns, detail]);
  return { ref, onScroll };
}

export function Transcript({ conversation, detail }: { conversation: ConversationKey; detail: Detail }) {
  const list = usePaged(["transcript", conversation], PAGE_SIZE, (paging) => api.transcript(conversation, paging));
  const anchor = useEndAnchor(list.rows, detail);
  if (list.error || !list.rows) return <Pending what="the transcript" error={list.error} retry={list.retry} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section {...anchor} className="scroll transcript" aria-label="Transcript" tabIndex={0}>
      <ol>
        {list.hasMore && (
          <li>
            <Button onPress={() => list.loadMore()}>Show earlier turns</Button>
          </li>
        )}
        {list.rows.toReversed().map((turn) => (
          <TurnPart key={turn.execution.id} turn={turn} detail={detail} />
        ))}
      </ol>
    </section>
  );
}
