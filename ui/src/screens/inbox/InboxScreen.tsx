import "./inbox.css";
import { CloudOff, History, Inbox, SearchX } from "lucide-react";
import { useContext, useEffect, useMemo, useState } from "react";
import { InFrontContext } from "../../app/context";
import { showExecution } from "../../app/destinations";
import { go, usePlace } from "../../app/navigation";
import { useShortcut } from "../../app/shortcuts";
import { asFailure } from "../../backend";
import { Button } from "../../components/Button";
import { Segments } from "../../components/Segments";
import { Split } from "../../components/Split";
import { Contained, Empty, Notice, Pending } from "../../components/States";
import { compact, count, plural } from "../../lib/format";
import { useHistory, useInbox, useWaitingCount } from "../../requests/data";
import { Reach, useSeesEverything } from "../../sources/Reach";
import { TrackOffer } from "../../sources/Track";
import { Card } from "./card/Card";
import { Finder, useFound } from "./Finder";
import { LIST_ID, RequestList } from "./list/RequestList";
import { TickBar, useTicks } from "./list/Ticks";

/** On the rail: the requests that wait for a person. */
export function InboxCount() {
  const waiting = useWaitingCount();
  return (
    waiting > 0 && (
      <span className="rail-marker inbox-count" role="img" aria-label={`${plural(waiting, "request")} waiting`}>
        {waiting > 999 ? "999+" : waiting}
      </span>
    )
  );
}

function NothingWaiting() {
  return useSeesEverything() ? (
    <Empty icon={Inbox} title="Nothing is waiting">
      When an agent asks a question or needs approval for a call, it appears here.
    </Empty>
  ) : (
    <Empty icon={CloudOff} title="Requests may be missing">
      Watchdesk cannot see all of your sources. The notice above says which.
    </Empty>
  );
}

function Requests() {
  const { request, history } = usePlace();
  const [text, setText] = useState("");
  const ticks = useTicks();
  const unsettled = useInbox();
  const settled = useHistory(history);
  const { error, refetch, data } = history ? settled : unsettled;
  const rows = useMemo(
    () => (history ? settled.data?.pages.flat() : unsettled.data) ?? [],
    [history, settled.data, unsettled.data],
  );
  const { found, runs } = useFound(rows, text);
  const run = runs?.[0];

  const turnTo = (history: boolean) => go({ history, request: null });
  useShortcut("history", () => turnTo(!history));
  // The keys work at once, wherever the inbox was opened from.
  const inFront = useContext(InFrontContext);
  useEffect(() => {
    if (inFront) document.getElementById(LIST_ID)?.focus();
  }, [inFront]);
  useShortcut("close", () => document.getElementById(LIST_ID)?.focus());
  const next = unsettled.data?.find((row) => row.id !== request && row.state === "open");

  function empty() {
    if (!data) return <Pending what="the requests" error={error} retry={refetch} />;
    if (text.trim()) {
      const action = run ? (
        <Button onPress={() => showExecution(run.id)}>Show the matching execution</Button>
      ) : (
        runs && <TrackOffer text={text} />
      );
      return <Empty icon={SearchX} title="No request matches" action={action} />;
    }
    if (!history) return <NothingWaiting />;
    return (
      <Empty icon={History} title="No request has been settled yet">
        Each one stays here with who decided, when, and what the run did next.
      </Empty>
    );
  }

  return (
    <>
      <header className="page-header inbox-header">
        <h1>Inbox</h1>
        <Segments
          label="Requests to show"
          value={history ? "history" : "waiting"}
          options={[
            ["waiting", unsettled.data?.length ? `Waiting ${compact(unsettled.data.length)}` : "Waiting"],
            ["history", "History"],
          ]}
          onChange={(chosen) => turnTo(chosen === "history")}
        />
        <span className="grow" />
        <Finder text={text} onChange={setText} />
      </header>
      <Reach />
      {data && error && (
        <div className="notices">
          <Notice tone="error" role="alert" action={<Button onPress={() => refetch()}>Try again</Button>}>
            This list is out of date. {asFailure(error).message}
          </Notice>
        </div>
      )}
      <Split
        name="inbox"
        label="Width of the list"
        initial={32}
        first={
          <div className="pane second list-pane">
            <RequestList
              key={`${history} ${text}`}
              label={history ? "Settled requests" : "Waiting requests"}
              fresh={found}
              ticks={ticks}
              empty={empty()}
              loadMore={history && settled.hasNextPage && !settled.isFetching ? settled.fetchNextPage : undefined}
            />
            {history ? (
              <footer className="list-footer tick-bar">
                {count(found.length)}
                {settled.hasNextPage && "+"} settled, newest first
              </footer>
            ) : (
              <TickBar rows={found} ticks={ticks} />
            )}
          </div>
        }
        second={
          request && (
            <Contained key={request} what="this request">
              <Card id={request} next={history ? undefined : next?.id} />
            </Contained>
          )
        }
      />
    </>
  );
}

export function InboxScreen() {
  const inFront = useContext(InFrontContext);
  // Ten thousand rows cost nothing until somebody looks.
  const [visited, setVisited] = useState(false);
  if (inFront && !visited) setVisited(true);
  return visited && <Requests />;
}
