import { Archive, Check, RefreshCw, Send, Zap } from "lucide-react";
import { useState } from "react";
import { api } from "../../../backend";
import { Button } from "../../../components/Button";
import { Dialog } from "../../../components/Dialog";
import { Notice } from "../../../components/States";
import type { Draft, RequestView, Resolution } from "../../../generated/types";
import { Guarded } from "./guard";
import type { Deciding } from "./useDeciding";
import { Agree, VerdictActions } from "./Verdicts";

type Props = { view: RequestView; deciding: Deciding };

function QuestionActions({ view, deciding, answer }: Props & { answer: Draft | null }) {
  const { verbs, row, url } = view;
  const sends = (draft: Draft | null) => ({
    isDisabled: row.state !== "open" || !draft || (deciding.barred && !["decline", "cancel"].includes(draft.type)),
    onPress: () => draft && deciding.submit(draft),
  });
  const answers = verbs.includes("answer");
  // Then the first person's decision has the main button.
  const agrees = deciding.agreement !== null;
  return (
    <>
      {verbs.includes("decline") && <Guarded {...sends({ type: "decline" })}>Decline</Guarded>}
      {verbs.includes("cancel") && (
        <Guarded look="quiet" {...sends({ type: "cancel" })}>
          Close unanswered
        </Guarded>
      )}
      <span className="grow muted action-hint">
        {row.state === "open" &&
          !agrees &&
          (answers ? "You check it before it is sent." : url && "Tells the agent that you agree.")}
      </span>
      {verbs.includes("skip") && <Guarded {...sends({ type: "skip" })}>Skip and let the run go on</Guarded>}
      {verbs.includes("accept") && (
        <Guarded
          look={answers || agrees ? "plain" : "primary"}
          chord={!answers && !agrees}
          {...sends({ type: "accept" })}
        >
          Continue
        </Guarded>
      )}
      {answers && (
        <Guarded look={agrees ? "plain" : "primary"} icon={Send} chord={!agrees} {...sends(answer)}>
          {agrees ? "Send my answer instead" : "Send answer"}
        </Guarded>
      )}
      {agrees && <Agree view={view} deciding={deciding} chord={!answers} />}
    </>
  );
}

function UnknownActions({ view, deciding }: Props) {
  const [reopening, setReopening] = useState(false);
  function resolve(resolution: Resolution) {
    setReopening(false);
    deciding.change(() => api.resolveUnknown(view.row.id, resolution));
  }
  // Watchdesk cannot ask a gate's server, and no call waits for a second decision.
  if (view.gate !== null) {
    return (
      <>
        <Guarded onPress={() => resolve("delivered")}>Take as delivered</Guarded>
        <Guarded onPress={() => resolve("reopen")}>Take as not delivered</Guarded>
        <span className="grow muted action-hint">Look at the server first. Nothing is sent again.</span>
      </>
    );
  }
  return (
    <>
      <Guarded onPress={() => resolve("delivered")}>Take as delivered</Guarded>
      <Guarded onPress={() => setReopening(true)}>Open again</Guarded>
      <span className="grow" />
      <Guarded look="primary" icon={RefreshCw} onPress={() => resolve("check_again")}>
        Check again
      </Guarded>
      {reopening && (
        <Dialog title="Open this request again?" onClose={() => setReopening(false)}>
          <Notice tone="warning">
            If the first decision did arrive, a second one can make the agent <b>act twice</b>. Look at the source
            first.
          </Notice>
          <footer>
            <Button onPress={() => setReopening(false)}>Cancel</Button>
            <Button look="danger" onPress={() => resolve("reopen")}>
              Open again
            </Button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

/** The buttons at the foot of a card. Those that send stand at the right, and a confirmation at the left. */
export function Actions({ view, deciding, answer }: Props & { answer: Draft | null }) {
  const { row, calls } = view;
  const { pending } = deciding;
  const back = (
    <Button isDisabled={deciding.busy} onPress={deciding.back}>
      Back
    </Button>
  );
  if (row.state === "outcome_unknown") return <UnknownActions view={view} deciding={deciding} />;
  if (!row.answerable) {
    return (
      <>
        <span className="grow muted">Dismissing moves it to History and sends nothing.</span>
        <Guarded
          icon={Archive}
          isDisabled={row.state !== "open"}
          onPress={() => deciding.change(() => api.dismiss(row.id))}
        >
          Dismiss
        </Guarded>
      </>
    );
  }
  if (pending?.step === "confirm") {
    return (
      <>
        <Guarded key="confirm" look="danger" icon={Zap} onPress={deciding.proceed}>
          Confirm and approve
        </Guarded>
        {back}
        <span className="grow" role="alert">
          <b>High risk.</b> Nothing is sent until you confirm.
        </span>
      </>
    );
  }
  if (pending) {
    return (
      <>
        {back}
        <span className="grow muted action-hint">Not sent yet.</span>
        <Guarded look="primary" icon={calls.length === 1 ? Check : Send} chord onPress={deciding.proceed}>
          {["Send answer", "Approve"][calls.length] ?? "Send decisions"}
        </Guarded>
      </>
    );
  }
  if (calls.length > 0) return <VerdictActions view={view} deciding={deciding} />;
  return <QuestionActions view={view} deciding={deciding} answer={answer} />;
}
