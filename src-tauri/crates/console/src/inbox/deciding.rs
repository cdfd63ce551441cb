//! What a person at the window does with requests. Neither the command line nor a sender's route leads here.

use std::sync::atomic::Ordering;

use futures_util::{StreamExt, stream};
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_model::request::{Ask, Decision, Origin, RequestId, RequestRow, RequestState, Verb, Verdict};
use watchdesk_model::{ExecutionId, Role, Timestamp};
use watchdesk_store::{Approval, Asker, NewAuditEntry, Request, Writer};

use super::approvers::{Consent, Required};
use super::{Inbox, content, drafts, entry, find, masking, passwords, scope, shown_content};
use crate::inbox::deny_all;
use crate::sync::sources::can_cancel;
use crate::view::{Draft, Resolution, Seen, VerdictDraft};
use crate::{Caller, Error, PermissionCheck, Result, Service};

const REFUSALS_AT_ONCE: usize = 8;
const NOT_KEPT: &str = "what was typed for the first approval holds protected values, and was not kept over a restart";

fn action(decision: &Decision) -> Action {
    match decision {
        Decision::Verdicts(verdicts) if verdicts.iter().any(Verdict::lets_run) => Action::Approve,
        Decision::Verdicts(_) => Action::Reject,
        Decision::Answer(_) | Decision::Accept => Action::Answer,
        Decision::Decline | Decision::Cancel | Decision::Skip => Action::Decline,
    }
}

/// The first approval, if the draft agrees to just that one.
pub(super) fn agreed_to<'a>(request: &'a Request, draft: &Draft) -> Option<&'a Approval> {
    request.approval.as_ref().filter(|first| matches!(draft, Draft::Agree { approval } if *approval == first.shown.id))
}

/// The audit entry, with the rules that held and what the consent came to.
fn under_rules(entry: NewAuditEntry, required: &Required, consent: &Consent) -> NewAuditEntry {
    let part = match consent {
        Consent::Refused(why) => format!(": {why}"),
        Consent::First(first) => match &first.shown.replaces {
            Some(other) => format!(", first of two, in place of what {other} approved"),
            None => ", first of two".to_owned(),
        },
        Consent::Enough { with: Some(first) } => format!(", second of two, with {first}"),
        Consent::Enough { with: None } => String::new(),
    };
    let detail = format!("{}{part}; rule: {}", entry.detail.as_deref().unwrap_or_default(), required.rules());
    entry.about(detail)
}

fn past_tense(verb: &Verb) -> &'static str {
    match verb {
        Verb::Approve => "approved",
        Verb::Edit => "approved with changes",
        Verb::Reject => "rejected",
        Verb::Respond => "responded",
        Verb::Answer => "answered",
        Verb::Accept => "continued",
        Verb::Decline => "declined",
        Verb::Cancel => "closed unanswered",
        Verb::Skip => "skipped",
    }
}

/// Why a decision on this request comes too late, if it does.
pub(crate) fn too_late(request: &Request, seen: &Seen) -> Option<String> {
    let RequestRow { state, digest, expires_at, decided_by, first_approval, verbs, note, .. } = &request.row;
    Some(match state {
        RequestState::Open if *digest != seen.digest => {
            "this request is not what was on screen; look at it again".to_owned()
        }
        RequestState::Open if expires_at.is_none_or(|at| at > Timestamp::now()) => return None,
        RequestState::Open | RequestState::Expired => "this request has expired".to_owned(),
        RequestState::Withdrawn | RequestState::SettledElsewhere | RequestState::Dismissed => {
            format!("this request is no longer open. {}", note.as_deref().unwrap_or_default())
        }
        _ => {
            let first = first_approval.as_ref().map(|first| format!("{} and ", first.by)).unwrap_or_default();
            let done: Vec<_> = verbs.iter().map(past_tense).collect();
            let by = decided_by.as_deref().unwrap_or("someone else");
            format!("{first}{by} decided this request first: {}", done.join(", "))
        }
    })
}

impl Inbox {
    /// Does `work` in the name of a person at the window, who needs an account once there is one.
    /// `work` gives `Ok(Err(..))` for a refusal whose audit entry must be committed.
    fn acting<T>(
        &self,
        by: &Caller,
        attempt: NewAuditEntry,
        work: impl FnOnce(&Writer, NewAuditEntry) -> Result<Result<T>>,
    ) -> Result<T> {
        if !self.has_window.load(Ordering::Relaxed) {
            return Err(Error::Refused("only a person in the window can do this".to_owned()));
        }
        let check = PermissionCheck { who: by, needs: Role::Operator, what: "deciding", entry: attempt };
        let outcome = self.rights.with_right_once_set_up(check, work);
        self.events.publish_requests();
        outcome?
    }

    /// The row tells what became of the decision. A pushed request stays `decided` until its agent collects it, and
    /// one that needs a second person stays `open`.
    pub async fn decide(&self, by: Caller, seen: Seen, draft: Draft, confirmed: bool) -> Result<RequestRow> {
        let service = self.clone();
        // A task of its own, so that a caller who gives up cannot stop it half way.
        let task = tokio::spawn(async move {
            let claim = service.blocking(move |service| service.claim(&by, &seen, &draft, confirmed));
            let (request, decision_id) = claim.await?;
            if request.origin == Origin::Fetched && request.row.state == RequestState::Decided {
                service.send(&request).await?;
            } else {
                service.in_flight.uncollected.lock().insert(decision_id, request.row.id.clone());
            }
            service.row(request.row.id).await
        });
        task.await.map_err(|error| Error::Interrupted { panicked: error.is_panic() })?
    }

    async fn row(&self, id: RequestId) -> Result<RequestRow> {
        self.blocking(move |service| service.store.read(|reader| Ok(find(reader, &id)?.row))).await
    }

    /// What the first of two people approved, in clear. `stored` is its masked copy, which is enough unless something
    /// that was typed is masked in it. Then only memory has it, until a restart.
    pub(super) fn first_decision(&self, first: &Approval, stored: Option<&Decision>) -> Result<Option<Decision>> {
        let (masker, kept) = (self.keys.masker()?, self.in_flight.decisions.lock().get(&first.shown.id).cloned());
        let decision = kept.or_else(|| stored.cloned().map(drafts::unmarked));
        Ok(decision.filter(|decision| drafts::digest(&masker, decision) == first.digest))
    }

    /// The decision that a draft stands for, in clear, or why there is none.
    fn read_draft(&self, request: &Request, shown: &Ask, stored: Option<&Decision>, draft: &Draft) -> Result<Decision> {
        match agreed_to(request, draft) {
            Some(first) => self.first_decision(first, stored)?.ok_or_else(|| Error::Invalid(NOT_KEPT.to_owned())),
            None => drafts::read(shown, draft).map_err(|problems| {
                let each = problems.iter().map(|one| format!("{} {}", one.path, one.message).trim().to_owned());
                Error::Invalid(each.collect::<Vec<_>>().join(" "))
            }),
        }
    }

    /// One transaction checks the rules, moves `open` to `decided` and writes the audit entry. The first of two
    /// approvals leaves the request open. Gives the request, and the id under which memory holds the decision.
    fn claim(&self, by: &Caller, seen: &Seen, draft: &Draft, confirmed: bool) -> Result<(Request, String)> {
        let (request, (shown, stored)) = self.store.read(|reader| {
            let request = find(reader, &seen.id)?;
            content(reader, &request).map(|content| (request, content))
        })?;
        if !request.row.answerable {
            return Err(Error::Invalid("this request cannot be answered from here".to_owned()));
        }
        let decision = self.read_draft(&request, &shown, stored.as_ref(), draft);
        let decision = decision.map_err(|fault| too_late(&request, seen).map_or(fault, Error::Invalid))?;
        if drafts::needs_confirmation(&shown, &decision) && !confirmed {
            return Err(Error::Invalid("a high-risk call needs a second confirmation".to_owned()));
        }
        let verbs: Vec<_> = decision.verbs().iter().map(Verb::to_string).collect();
        let attempt =
            entry(&request, "", action(&decision), &format!("{} (checksum {:.12})", verbs.join(", "), seen.digest));
        let (masker, decision_id) = (self.keys.masker()?, uuid::Uuid::new_v4().to_string());
        let digest = drafts::digest(&masker, &decision);
        // Known to the sweep before the claim is, or the sweep would take it for a leftover.
        self.in_flight.decisions.lock().insert(decision_id.clone(), decision.clone());
        let claimed = self.acting(by, attempt, |writer, entry| {
            let request = find(writer, &seen.id)?;
            if let Some(why) = too_late(&request, seen) {
                writer.audit(NewAuditEntry { outcome: Outcome::Refused, ..entry })?;
                return Ok(Err(Error::Invalid(why)));
            }
            if !decision.is_refusal()
                && let Some(refusal) = deny_all::refusal(writer, &entry, "approved or answered")?
            {
                return Ok(Err(refusal));
            }
            let (consent, entry) = match Required::of(writer, &request, &shown, Some(&decision))? {
                Some(required) => {
                    let consent = required.consent(writer, &request, by, &decision_id, &digest)?;
                    let entry = under_rules(entry, &required, &consent);
                    (consent, entry)
                }
                None => (Consent::Enough { with: None }, entry),
            };
            if let Consent::Refused(why) = consent {
                writer.audit(entry.refused())?;
                return Ok(Err(Error::Refused(why)));
            }
            let (mut batch, rules) = (masker.batch(), self.masking.rules(writer)?);
            let (typed, mut secrets) = (drafts::marked(decision, &shown), passwords::fields(&shown));
            // What is typed in place of a protected argument is protected too.
            secrets.extend(shown.classifications.iter().filter(|one| one.path.starts_with("/input")).cloned());
            let mut masked = batch.mask_marked_part(typed, &secrets, &scope(&rules.1, &request));
            masked.mask_copies_of(&writer.held_in(&seen.id)?);
            masking::join_run(writer, &mut batch, request.row.execution_id.as_ref(), &mut masked)?;
            if let Consent::First(approval) = &consent {
                writer.approve_first(&request, approval, &masked.head)?;
            } else if !writer.claim(&request, &decision_id, &entry.actor, &masked.head)? {
                return Err(Error::Invalid("this request is no longer open".to_owned()));
            }
            if request.approval.is_some() && matches!(consent, Consent::Enough { with: None }) {
                writer.forget_first_approval(&request)?;
            }
            writer.keep_sealed(&seen.id, &batch.seal(&seen.id, &masked, writer.public_keys()?)?)?;
            writer.audit(entry)?;
            Ok(Ok((find(writer, &seen.id)?, decision_id.clone())))
        });
        claimed.inspect_err(|_| self.in_flight.forget(&Some(decision_id)))
    }

    /// Rejects each approval and declines each question, and says how many of those were sent or wait for their agent.
    pub async fn refuse_all(&self, by: Caller, seen: Vec<Seen>, reason: String) -> Result<u32> {
        let refuse = |seen: Seen| {
            let (by, id, verdict) = (by.clone(), seen.id.clone(), VerdictDraft::Reject { reason: reason.clone() });
            async move {
                let calls = move |service: &Self| service.store.read(|reader| content(reader, &find(reader, &id)?));
                let verdicts = vec![verdict; self.blocking(calls).await?.0.calls.len()];
                self.decide(
                    by,
                    seen,
                    if verdicts.is_empty() { Draft::Decline } else { Draft::Verdicts { verdicts } },
                    false,
                )
                .await
            }
        };
        let outcomes: Vec<_> = stream::iter(seen).map(refuse).buffer_unordered(REFUSALS_AT_ONCE).collect().await;
        let is_on_its_way = |row: &&RequestRow| {
            matches!(row.state, RequestState::Decided | RequestState::Sending | RequestState::Delivered)
        };
        match outcomes.iter().flatten().filter(is_on_its_way).count() {
            0 => outcomes.into_iter().find_map(Result::err).map_or(Ok(0), Err),
            count => Ok(count as u32),
        }
    }

    pub async fn resolve_unknown(&self, by: Caller, id: &RequestId, resolution: Resolution) -> Result<RequestRow> {
        let request = self.blocking({
            let id = id.clone();
            move |service| service.store.read(|reader| Ok((find(reader, &id)?, reader.gate_of(&id)?)))
        });
        let (request, gate) = request.await?;
        // What the source knows comes before what a person guesses.
        self.check_outcome(&request).await?;
        let (to, note) = match resolution {
            Resolution::CheckAgain => return self.row(id.clone()).await,
            Resolution::Delivered => {
                self.check_it_went_on(&request).await?;
                (RequestState::Delivered, "Its outcome was unknown, and a person took it as delivered.")
            }
            Resolution::Reopen if gate.is_some() => (
                RequestState::Withdrawn,
                "Its outcome was unknown, and a person took it as not delivered. The agent has to ask again.",
            ),
            Resolution::Reopen => (
                RequestState::Open,
                "An earlier decision's outcome was unknown, and a person opened this again. If that one did arrive, the agent may act twice.",
            ),
        };
        let asker = request.asker();
        let attempt = entry(&request, "", Action::Resolve, &format!("unknown outcome, now {to}"));
        let resolve = move |writer: &Writer, entry| {
            let moved =
                request.row.state == RequestState::OutcomeUnknown && writer.move_request(&request, to, Some(note))?;
            if moved {
                writer.audit(entry)?;
            }
            Ok(Ok(()))
        };
        self.blocking(move |service| service.acting(&by, attempt, resolve)).await?;
        // The run may have ended while the outcome was unknown.
        if let Some(asker) = asker
            && let Ok(run) = self.reach(&asker).await
        {
            self.refresh(&run).await;
        }
        self.row(id.clone()).await
    }

    pub fn dismiss(&self, by: &Caller, id: &RequestId) -> Result<()> {
        let request = self.store.read(|reader| find(reader, id))?;
        self.acting(by, entry(&request, "", Action::Dismiss, "dismissed"), |writer, entry| {
            let note = format!("Dismissed by {}.", entry.actor);
            let is_answerable = request.row.answerable && shown_content(writer, &request)?.0.is_answerable();
            let may = !is_answerable && request.row.state == RequestState::Open;
            if !(may && writer.move_request(&request, RequestState::Dismissed, Some(&note))?) {
                return Err(Error::Invalid(
                    "only an open request that cannot be answered from here can be dismissed".to_owned(),
                ));
            }
            Ok(Ok(writer.audit(entry)?))
        })
    }

    /// Ends a live or parked run at its source.
    pub async fn cancel_run(&self, by: Caller, id: &ExecutionId) -> Result<()> {
        let attempt = NewAuditEntry { execution: Some(id.clone()), ..NewAuditEntry::new("", Action::CancelRun) };
        let run = id.clone();
        let entry = self.blocking(move |service| {
            service.acting(&by, attempt, |writer, entry| match writer.stored(&run)? {
                Some(stored) if can_cancel(writer, &stored.summary)? => {
                    Ok(writer.audit(entry.clone()).map(|()| Ok(entry))?)
                }
                _ => Err(Error::Invalid("this run has ended, or its source cannot cancel it".to_owned())),
            })
        });
        let entry = entry.await?;
        let cancelled = async {
            let run = self.reach(&Asker::Run(id.clone())).await?;
            let source = run.source.as_cancel().map_err(|error| Error::Invalid(error.message))?;
            source.cancel(&run.external_id).await.map_err(|error| Error::Invalid(error.message))?;
            self.refresh(&run).await;
            Ok(())
        };
        let cancelled = cancelled.await;
        if cancelled.is_err() {
            self.blocking(move |service| {
                Ok(service.store.write(|writer| writer.audit(NewAuditEntry { outcome: Outcome::Failed, ..entry }))?)
            })
            .await?;
        }
        cancelled
    }
}
