import { useRef, useState } from "react";
import { useAccess } from "../../../access/roles";
import { useLocked } from "../../../access/SignInFirst";
import { refreshInbox, refreshStatus } from "../../../app/data";
import { api, asFailure } from "../../../backend";
import type { Draft, Problem, RequestView, Review, Seen } from "../../../generated/types";
import { sentence } from "../../../lib/format";
import { forgetDrafts } from "./drafts";
import { useApprovalRule } from "./Rule";

/** A decision that waits for a second look, with the request as it was shown when it was made. */
type Pending = { step: "review" | "confirm"; seen: Seen; draft: Draft; review: Review };

export type Deciding = ReturnType<typeof useDeciding>;

const isTyped = (draft: Draft) =>
  draft.type === "verdicts"
    ? draft.verdicts.some((verdict) => verdict.type === "edit")
    : draft.type === "text" || draft.type === "json";

/** The way from a draft, through review and confirmation, to one send. */
export function useDeciding({ row, can_agree }: RequestView, onStep: () => void) {
  const { id, digest, state, first_approval } = row;
  const { accounts } = useAccess();
  const rule = useApprovalRule(row);
  const locked = useLocked();
  const [held, setHeld] = useState<Pending | null>(null);
  const [problems, setProblems] = useState<Problem[]>([]);
  const [failure, setFailure] = useState<string | null>(null);
  const [busy, setBusy] = useState(false);
  const [sent, setSent] = useState(false);
  const [signInWanted, setSignInWanted] = useState(false);
  // State would come too late for the second half of a double click.
  const working = useRef(false);
  if (held && (state !== "open" || held.seen.digest !== digest)) setHeld(null);
  if (signInWanted && !locked) setSignInWanted(false);

  /** Does one thing at a time, in the name of whoever is signed in. */
  async function act(work: () => Promise<unknown>) {
    if (working.current) return;
    if (locked) return setSignInWanted(true);
    working.current = true;
    onStep();
    setBusy(true);
    setFailure(null);
    try {
      await work();
    } catch (error) {
      const { message } = asFailure(error);
      // A name keeps its letter case.
      setFailure(accounts.some(({ name }) => message.startsWith(`${name} `)) ? `${message}.` : sentence(message));
      await Promise.all([refreshStatus(), refreshInbox()]);
    }
    working.current = false;
    setBusy(false);
  }

  /** For a command that changes the request: the card is up to date before it takes another press. */
  const change = (command: () => Promise<unknown>) => act(() => command().then(refreshInbox));

  async function advance(pending: Omit<Pending, "step">, confirmed: boolean) {
    if (pending.review.needs_confirmation && !confirmed) return setHeld({ ...pending, step: "confirm" });
    try {
      const after = await api.decide(pending.seen, pending.draft, confirmed);
      setSent(after.state !== "open");
      await refreshInbox();
      // The card now shows it as the first approval.
      if (after.state === "open" && after.first_approval) forgetDrafts(id);
    } finally {
      setHeld(null);
    }
  }

  return {
    rule,
    /** A rule keeps this person from approving. */
    barred: Boolean(rule?.objection),
    /** Gives the second approval, for exactly what got the first. */
    agreement: first_approval && can_agree ? ({ type: "agree", approval: first_approval.id } satisfies Draft) : null,
    pending: held,
    problems,
    failure,
    busy,
    /** The request's decision was made on this card. */
    sent,
    signingIn: signInWanted && locked,
    stopSigningIn: () => setSignInWanted(false),
    change,
    submit: (draft: Draft) =>
      act(async () => {
        const review = await api.review(id, draft);
        setProblems(review.problems);
        if (review.problems.length > 0) return;
        const pending = { seen: { id, digest }, draft, review };
        if (isTyped(draft)) setHeld({ ...pending, step: "review" });
        else await advance(pending, false);
      }),
    proceed: () => held && act(() => advance(held, held.step === "confirm")),
    back() {
      setHeld(null);
      onStep();
    },
  };
}
