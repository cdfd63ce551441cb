import "./card.css";
import { ArrowDown, ArrowLeft, Link, Lock } from "lucide-react";
import { type RefObject, useEffect, useRef, useState } from "react";
import { SignInFirst } from "../../../access/SignInFirst";
import { copyLink, showRequest } from "../../../app/destinations";
import { adjust } from "../../../app/navigation";
import { keysOf, useShortcut } from "../../../app/shortcuts";
import { api, asFailure } from "../../../backend";
import { RiskBadge } from "../../../components/Badges";
import { Button, IconButton, OnwardButton } from "../../../components/Button";
import { Section } from "../../../components/Layout";
import { Gone, Notice, Pending } from "../../../components/States";
import { Ago } from "../../../components/Time";
import { AlwaysAllow } from "../../../gate/AlwaysAllow";
import type { Draft, ExecutionId, RequestView } from "../../../generated/types";
import { plural } from "../../../lib/format";
import { useIsPhone } from "../../../lib/hooks";
import { Asked } from "../../../requests/Asked";
import { useRequest } from "../../../requests/data";
import { ExactLine } from "../../../requests/Exact";
import { Countdown, RequestStatusBadge } from "../../../requests/RequestStatus";
import { hasSource } from "../../../requests/words";
import { Marked } from "../../../text/Marked";
import { Origin } from "../../../text/MaskChip";
import { AnswerEditor, ExpectedAnswer } from "../answer";
import { useViewing, Viewers } from "../viewers";
import { Actions } from "./Actions";
import { ValueOrigins } from "./Background";
import { Context } from "./Context";
import { Decision } from "./Decision";
import { forgetDrafts, useCallDrafts } from "./drafts";
import { ArmedContext, useArmed } from "./guard";
import { RuleNotice } from "./Rule";
import { StateNotice } from "./StateNotice";
import { useDeciding } from "./useDeciding";
import { CallVerdict } from "./Verdicts";

export const CARD_ID = "request";

/** `next` is another request that waits. */
type Props = { next: ExecutionId | undefined };

function Header({ view: { row, masked_values, undated }, next }: Props & { view: RequestView }) {
  const copy = () => copyLink(api.requestLink(row.id));
  useShortcut("copyLink", copy);
  const isPhone = useIsPhone();
  return (
    <header className="card-header">
      <div className="row">
        <span className="phone-only">
          <IconButton icon={ArrowLeft} label="Back to the list" onPress={() => adjust({ request: null })} />
        </span>
        <h2>
          <ExactLine text={row.agent ?? row.source} />
        </h2>
        <span className="row grow card-badges">
          <RequestStatusBadge row={row} />
          {row.risk && <RiskBadge risk={row.risk} />}
          <span className="grow" />
          <Countdown row={row} />
        </span>
        {row.state !== "open" && next && <OnwardButton onPress={() => showRequest(next)}>Next request</OnwardButton>}
        <IconButton icon={Link} label="Copy the link" keys={keysOf("copyLink")} onPress={copy} />
      </div>
      <p className="row muted">
        <span className="line">
          {undated ? "First seen" : "Asked"} <Ago at={row.asked_at} />
          {hasSource(row) && (
            <>
              {" "}
              · <Marked text={row.source} />
            </>
          )}
        </span>
        {masked_values > 0 && (
          <span className="badge" title="The agent has the real values. You see masks in their place.">
            <Lock />
            {plural(masked_values, "masked value")}
          </span>
        )}
        <Viewers id={row.id} short={isPhone} />
      </p>
    </header>
  );
}

/** Whether `end` lies under the lower edge of what scrolls. */
function useBelow(end: RefObject<HTMLElement | null>): boolean {
  const [below, setBelow] = useState(false);
  useEffect(() => {
    if (!end.current) return;
    // The margin counts all that was scrolled past as seen.
    const options = { root: end.current.closest(".scroll"), rootMargin: "10000000px 0px 4px 0px" };
    const observer = new IntersectionObserver((entries) => setBelow(entries.at(-1)?.isIntersecting === false), options);
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [end]);
  return below;
}

function Loaded({ view, next }: Props & { view: RequestView }) {
  const { row, calls, decision } = view;
  const frame = useRef<HTMLElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const end = useRef<HTMLDivElement>(null);
  // The focus never stays on a button that sends, where one more key would press it again.
  const deciding = useDeciding(view, () => body.current?.focus({ preventScroll: true }));
  const { pending, problems, failure, busy, sent, signingIn, rule } = deciding;
  const first = row.state === "open" ? row.first_approval : null;
  const [answer, setAnswer] = useState<Draft | null>(null);
  const { choice } = useCallDrafts(row.id).of(0);
  const asked = [row.digest, row.state, row.note, first?.id];
  const showing = [...asked, pending?.step, signingIn, failure, calls.length === 1 && choice];
  const armed = useArmed(frame, JSON.stringify(showing));
  const below = useBelow(end);

  const open = row.state === "open";
  const [wasOpen, setWasOpen] = useState(open);
  if (open && !wasOpen) setWasOpen(true);
  const decided = ["decided", "sending", "outcome_unknown", "delivered"].includes(row.state);
  // What was typed stays readable when the request is taken away from under it.
  const showsDraft = row.answerable && (decided ? wasOpen && !sent : row.state !== "dismissed");
  // When somebody else decides, the buttons stay where they are, so that a late press lands on nothing else.
  const showsActions = open || row.state === "outcome_unknown" || (wasOpen && !(decided && sent));
  const isAsAsked = calls.length === 1 && decision?.verbs.join() === "approve";
  const reviewing = pending !== null && (pending.step === "review" || calls.length > 1 || choice !== null);
  const readOnly = !open || busy || pending !== null;

  useEffect(() => {
    if (sent && row.state === "delivered") forgetDrafts(row.id);
  }, [sent, row.state, row.id]);
  const firstId = first?.id;
  useEffect(() => {
    if (firstId) body.current?.querySelector(".first-approval")?.scrollIntoView({ block: "nearest" });
  }, [firstId]);
  useEffect(() => {
    if (reviewing) body.current?.querySelector(".review")?.scrollIntoView({ block: "nearest" });
  }, [reviewing]);

  const approved = first && decision && !isAsAsked && (
    <div className="first-approval card">
      <Section title={`What ${first.by} approved`}>
        <Decision decision={decision} calls={calls} made />
      </Section>
    </div>
  );

  return (
    <article
      ref={frame}
      className="pane second request"
      aria-label="Request"
      data-state={row.state}
      data-armed={armed && !busy}
    >
      <ArmedContext value={armed && !busy}>
        <Header view={view} next={next} />
        <div className="card-state stack">
          <StateNotice view={view} />
          {rule && <RuleNotice view={view} rule={rule} />}
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div ref={body} id={CARD_ID} className="scroll card-body" tabIndex={0}>
          <div className="card-main stack">
            {/* First, since it changes what the calls below would do. */}
            {calls.length > 0 && approved}
            <Asked
              view={view}
              underCall={(index) =>
                showsDraft &&
                !reviewing && (
                  <>
                    <CallVerdict view={view} index={index} problems={problems} readOnly={readOnly} />
                    {!readOnly && choice === null && rule?.people !== 2 && <AlwaysAllow view={view} />}
                  </>
                )
              }
            />
            {calls.length === 0 && approved}
            {showsDraft && view.verbs.includes("answer") && (
              <div className="stack" hidden={reviewing}>
                <AnswerEditor view={view} problems={problems} readOnly={!open} onChange={setAnswer} />
                {!open && <p className="muted small">This is only a draft, and it can no longer be sent.</p>}
              </div>
            )}
            {!row.answerable && view.schema && <ExpectedAnswer id={row.id} schema={view.schema} />}
            {reviewing && (
              <div className="review card">
                <Section title={calls.length > 0 ? "Check what will be sent" : "Check your answer"}>
                  <Decision decision={pending.review.decision} calls={calls} made={false} />
                </Section>
              </div>
            )}
            {decided && decision && (
              <Section title={decision.answer ? "The answer" : "The decision"}>
                <Decision decision={decision} calls={calls} made />
              </Section>
            )}
            <div ref={end} className="card-end" />
            <ValueOrigins view={view} />
          </div>
          <Context view={view} />
        </div>
        <footer className="card-actions stack" hidden={!showsActions && !failure}>
          {below && (
            <div className="more-below">
              <Button icon={ArrowDown} onPress={() => end.current?.scrollIntoView({ block: "end" })}>
                More below
              </Button>
            </div>
          )}
          {failure && (
            <Notice tone="error" role="alert">
              <Marked text={failure} />
            </Notice>
          )}
          {open && problems.length > 0 && (calls.length !== 1 || choice !== null) && (
            <Notice tone="error" role="alert">
              <b>Nothing was sent.</b>{" "}
              {calls.length > 0 && !problems.every(({ call }) => call !== null && calls[call]?.schema) ? (
                <Marked text={problems.map((problem) => problem.message).join(" ")} />
              ) : (
                `The ${calls.length > 0 ? "edit" : "answer"} has ${plural(problems.length, "problem")}.`
              )}
            </Notice>
          )}
          {showsActions && signingIn && <SignInFirst onCancel={deciding.stopSigningIn} />}
          {showsActions && !signingIn && (
            <div className="row" aria-busy={busy}>
              <Actions view={view} deciding={deciding} answer={answer} />
            </div>
          )}
        </footer>
      </ArmedContext>
    </article>
  );
}

export function Card({ id, next }: Props & { id: ExecutionId }) {
  const { data: view, error, refetch } = useRequest(id);
  useViewing(id);
  if (error && asFailure(error).code === "not_found")
    return (
      <Gone what="request" why="It was erased, or removed with its source." onBack={() => adjust({ request: null })} />
    );
  if (!view) return <Pending what="this request" error={error} retry={refetch} />;
  return (
    <Origin execution={view.row.values_of}>
      <Loaded view={view} next={next} />
    </Origin>
  );
}
