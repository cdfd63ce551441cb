import { useQuery } from "@tanstack/react-query";
import { Radio, X } from "lucide-react";
import { useContext, useEffect, useRef, useState } from "react";
import { InFrontContext, useApp } from "../app/context";
import { changePreferences } from "../app/data";
import { go } from "../app/navigation";
import { api } from "../backend";
import { Button, IconButton } from "../components/Button";
import { Notice } from "../components/States";
import { Ago } from "../components/Time";
import type { Gap, LastRequest, RefusedRequests, Sender } from "../generated/types";
import { count, plural, sentence, spent, totalTokens } from "../lib/format";
import { createStore } from "../lib/store";
import { Code, Marked } from "../text/Marked";

/** A refusal lapses with time alone. */
const RECHECK_MS = 15_000;

const useArrivals = (wanted = true) =>
  useQuery({
    queryKey: ["status", "arrivals"],
    queryFn: api.arrivals,
    enabled: useContext(InFrontContext) && wanted,
    refetchInterval: ({ state }) => (state.data?.refusals.length ? RECHECK_MS : false),
  }).data;

/** Marked text in which backticks enclose code. */
export const WithCode = ({ text }: { text: string }) =>
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text have no other identity.
  text.split("`").map((piece, at) => (at % 2 ? <Code key={at} text={piece} /> : <Marked key={at} text={piece} />));

const toPrices = <Button onPress={() => go({ screen: "settings", settings: "Prices" })}>Add a price</Button>;

const GapText = ({ gap }: { gap: Gap }) => (
  <>
    <b>
      <Marked text={gap.title} limit={200} />.
    </b>{" "}
    <WithCode text={gap.advice} />
  </>
);

const RefusedText = ({ refused }: { refused: RefusedRequests }) => (
  <>
    <b>{plural(refused.count, "request")} refused</b>, {refused.count > 1 && "last "}
    <Ago at={refused.last_at} />, <Code text={refused.route} limit={200} />.{" "}
    <WithCode text={sentence(refused.message)} />
  </>
);

function Accepted({ request }: { request: LastRequest }) {
  return (
    <Notice tone="ok">
      <b>Last request accepted</b> <Ago at={request.at} />, <Code text={request.route} limit={200} />.{" "}
      <Marked text={sentence(request.message)} />
    </Notice>
  );
}

function SenderRow({ sender: { run, gaps } }: { sender: Sender }) {
  const tokens = totalTokens(run);
  const figures = [plural(run.step_count, "step"), plural(run.model_calls, "model call")];
  if (tokens !== null) figures.push(`${count(tokens)} tokens`);
  if (run.cost !== null) figures.push(spent(run));
  return (
    <li className="stack sender">
      <p>
        <b>
          <Marked text={run.source} limit={200} />
        </b>
        <span className="muted">
          : a{" "}
          <button type="button" className="link" onClick={() => go({ screen: "executions", execution: run.id })}>
            run
          </button>{" "}
          arrived <Ago at={run.first_seen_at} /> with {figures.join(", ")}. {gaps.length === 0 && "Nothing is missing."}
        </span>
      </p>
      {gaps.map((gap) => (
        <Notice
          key={gap.title}
          tone={gap.needs_action ? "warning" : "info"}
          action={gap.kind === "no_price" && toPrices}
        >
          <GapText gap={gap} />
        </Notice>
      ))}
    </li>
  );
}

const sought = createStore(false);

function goToArrivals() {
  go({ screen: "sources" });
  sought.set(true);
}

/** What became of the latest requests, and what each sender's runs lack. */
export function Arrivals() {
  const { address, last_request } = useApp().listener;
  const { senders = [], refusals = [] } = useArrivals() ?? {};
  const [box, isSought] = [useRef<HTMLDivElement>(null), sought.useValue()];
  useEffect(() => {
    if (!isSought) return;
    sought.set(false);
    box.current?.scrollIntoView({ block: "center" });
  }, [box, isSought]);
  return (
    <div ref={box} className="stack arrivals">
      <div className="stack" role="status">
        {address && !last_request && (
          <Notice tone="info" icon={Radio}>
            Listening. No request has arrived yet.
          </Notice>
        )}
        {last_request?.accepted && <Accepted request={last_request} />}
        {refusals.map((refused) => (
          <Notice key={refused.route + refused.message} tone="error">
            <RefusedText refused={refused} />
          </Notice>
        ))}
      </div>
      {senders.length > 0 && (
        <ul className="stack" aria-label="What arrived">
          {senders.map((sender) => (
            <SenderRow key={sender.run.source} sender={sender} />
          ))}
        </ul>
      )}
    </div>
  );
}

/** The first thing that is wrong with what senders are sending now, for a screen that shows their runs. */
export function ArrivalsNotice() {
  const { demo, listener, preferences } = useApp();
  const isReceiving = !demo && listener.last_request !== null;
  const { senders = [], refusals = [] } = useArrivals(isReceiving) ?? {};
  const [dismissed, setDismissed] = useState<string[]>([]);
  const refused = refusals.find(({ message }) => !dismissed.includes(message));
  const gaps = senders
    .flatMap(({ run, gaps }) => gaps.map((gap) => ({ source: run.source, gap })))
    .filter(({ gap }) => gap.needs_action && !preferences.dismissed_gaps.includes(gap.kind));
  const [first] = gaps;
  const actions = (dismiss: () => void) => (
    <>
      <Button onPress={goToArrivals}>
        {gaps.length > (refused ? 0 : 1) ? "See all that is missing" : "See what arrived"}
      </Button>
      <IconButton icon={X} label="Do not point this out again" onPress={dismiss} />
    </>
  );
  if (!isReceiving) return null;
  if (refused)
    return (
      <Notice tone="error" role="status" action={actions(() => setDismissed([...dismissed, refused.message]))}>
        <RefusedText refused={refused} />
      </Notice>
    );
  if (!first) return null;
  const dismiss = () => changePreferences((saved) => ({ dismissed_gaps: [...saved.dismissed_gaps, first.gap.kind] }));
  return (
    <Notice tone="warning" role="status" action={actions(dismiss)}>
      <Marked text={first.source} limit={100} />: <GapText gap={first.gap} />
    </Notice>
  );
}
