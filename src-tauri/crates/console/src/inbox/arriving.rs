//! Keeps the inbox in step with what runs say that they wait for.

use serde_json::Value;
use watchdesk_model::request::{Ask, Call, Origin, RequestId, RequestKind, RequestState};
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Risk, Status, Timestamp, Word, marked};
use watchdesk_privacy::{Batch, MaskedExecution, Rules, Scope};
use watchdesk_sources::{NO_RUN, SourceRequests};
use watchdesk_store::{Asker, NewRequest, Request, Writer};

use super::{Inbox, masking, passwords, shown_content};
use crate::Result;

const NO_WAY_BACK: &str =
    "This run was imported or sent to Watchdesk, so there is nobody to send an answer to. Answer it where it runs.";
const PROTECTED_ID: &str =
    "This run's id is a protected value, so Watchdesk cannot read it again. Answer it at its source.";

/// Of everything that is shown, whatever the order of keys.
pub(super) fn digest(batch: &Batch, ask: &Ask, more: Value) -> String {
    let mut shown = serde_json::json!([Ask { asked_at: None, classifications: Vec::new(), ..ask.clone() }, more]);
    shown.sort_all_objects();
    batch.digest(&shown.to_string())
}

/// Stores a masked request with its values. Its execution and it are first rid of each other's values.
pub(super) fn add(writer: &Writer, batch: &mut Batch, mut masked: MaskedExecution<Ask>, new: New) -> Result<Request> {
    let New { id, origin, digest, asker } = new;
    masking::join_run(writer, batch, asker.and_then(Asker::run), &mut masked)?;
    let request =
        writer.add_request(NewRequest { id, origin, digest, asker, ask: &masked.head, now: Timestamp::now() })?;
    writer.keep_sealed(id, &batch.seal(id, &masked, writer.public_keys()?)?)?;
    Ok(request)
}

pub(super) struct New<'a> {
    pub id: &'a RequestId,
    pub origin: Origin,
    pub digest: &'a str,
    pub asker: Option<&'a Asker>,
}

/// Takes all that a fetched run, or the source itself, waits for now, in clear.
pub(crate) fn take_asks(
    writer: &Writer,
    batch: &mut Batch,
    scope: &Scope,
    asker: &Asker,
    asks: impl Into<SourceRequests>,
) -> Result<()> {
    reconcile(writer, batch, scope, asker, asks.into(), Origin::Fetched)
}

impl Inbox {
    /// Ends a fetched run that its source no longer has, and withdraws what it asked.
    pub(crate) fn give_up_on(&self, run: &ExecutionId, why: Diagnostic) -> Result<()> {
        let masker = self.keys.masker()?;
        self.write_requests(|writer| {
            writer.give_up_on(run, why)?;
            take_asks(
                writer,
                &mut masker.batch(),
                &Rules::default().everywhere(),
                &Asker::Run(run.clone()),
                SourceRequests::default(),
            )
        })
    }

    /// Takes all that waits at a source and belongs to none of its runs.
    pub(crate) fn keep_source_requests(&self, source: &str, source_requests: SourceRequests) -> Result<()> {
        if source_requests.asks.is_empty() && self.store.read(|reader| reader.requests_of_source(source))?.is_empty() {
            return Ok(());
        }
        let (masker, name) = (self.keys.masker()?, source.to_owned());
        self.write_requests(|writer| {
            if !writer.is_fetched_source(source)? {
                return Ok(());
            }
            let rules = self.masking.rules(writer)?;
            take_asks(writer, &mut masker.batch(), &rules.1.of([&name]), &Asker::Source(name.clone()), source_requests)
        })
    }
}

/// Gives a run that was imported or pushed as parked a request that cannot be answered, and settles it when the run goes on.
pub(crate) fn follow_execution(writer: &Writer, batch: &mut Batch, scope: &Scope, run: &ExecutionId) -> Result<()> {
    let Some(stored) = writer.stored(run)? else { return Ok(()) };
    if writer.has_pushed_request(run)? {
        return Ok(());
    }
    let head = stored.summary.status.is_parked().then(|| writer.own_fields(&stored)).transpose()?;
    let asks: Vec<_> = head.map(unanswerable).into_iter().collect();
    reconcile(writer, batch, scope, &Asker::Run(run.clone()), asks.into(), Origin::Imported)
}

/// For a run that has got a pushed request: an agent that parks its own needs no second card for the same wait.
pub(crate) fn drop_doubles(writer: &Writer, run: &ExecutionId) -> Result<()> {
    let requests = writer.requests_of(run)?;
    let mut doubles = requests.iter().filter(|one| one.origin == Origin::Imported && !one.row.state.is_settled());
    Ok(doubles.try_for_each(|double| writer.delete_request(double))?)
}

/// In marked text, from the run's `waiting_on`.
fn unanswerable(head: Execution) -> Ask {
    let mut rest = head.waiting_on.unwrap_or_default();
    let mut take = |key: &str, fits: fn(&Value) -> bool| {
        let map = rest.as_object_mut().filter(|map| map.get(key).is_some_and(fits))?;
        map.shift_remove(key)
    };
    let mut text = |key| take(key, Value::is_string).and_then(|value| value.as_str().map(str::to_owned));
    let (kind, message, url, tool, risk) = (text("kind"), text("message"), text("url"), text("tool"), text("risk"));
    let calls = tool.map(|tool| Call {
        tool,
        arguments: take("arguments", |_| true).unwrap_or_default(),
        risk: risk.as_deref().and_then(Risk::parse),
        ..Call::default()
    });
    let by_status = if head.status == Status::AwaitingApproval { RequestKind::Approval } else { RequestKind::Question };
    Ask {
        kind: kind.as_deref().and_then(RequestKind::parse).unwrap_or(by_status),
        message: message.or(head.subject),
        calls: calls.into_iter().collect(),
        schema: take("schema", |_| true),
        facts: take("facts", is_labelled).map(facts).unwrap_or_default(),
        value: Some(rest).filter(|rest| !rest.is_null() && rest.as_object().is_none_or(|map| !map.is_empty())),
        url,
        elsewhere: Some(NO_WAY_BACK.to_owned()),
        asked_at: head.updated_at.or(head.started_at),
        ..Ask::default()
    }
}

fn is_labelled(facts: &Value) -> bool {
    facts.as_object().is_some_and(|facts| facts.values().all(Value::is_string))
}

fn facts(labelled: Value) -> Vec<(String, String)> {
    let each = labelled.as_object().into_iter().flatten();
    each.filter_map(|(label, text)| Some((label.clone(), text.as_str()?.to_owned()))).collect()
}

/// Opens what is new and settles what is gone. A request that is on its way is left to its sender.
fn reconcile(
    writer: &Writer,
    batch: &mut Batch,
    scope: &Scope,
    asker: &Asker,
    waiting: SourceRequests,
    origin: Origin,
) -> Result<()> {
    let (mut known, run, owner) = match asker {
        Asker::Run(run) => {
            let Some(stored) = writer.stored(run)? else { return Ok(()) };
            (writer.requests_of(run)?, Some(stored.summary), run.clone())
        }
        Asker::Source(name) => (writer.requests_of_source(name)?, None, ExecutionId::of(name, NO_RUN)),
    };
    known.retain(|one| one.origin == origin);
    let (mut present, mut added) = (Vec::<(String, RequestId)>::new(), Vec::new());
    for mut ask in waiting.asks.iter().cloned() {
        let digest = digest(batch, &ask, Value::Null);
        let (key, id) = (ask.key.clone(), RequestId::of_request(&[owner.as_str(), &digest]));
        match writer.request(&id)? {
            Some(old) if comes_back(&old) => {
                writer.see_again(&old, Timestamp::now())?;
                writer.move_request(&old, RequestState::Open, None)?;
            }
            Some(_) => {}
            None => {
                if origin == Origin::Fetched && run.as_ref().is_some_and(|run| run.external_id.contains(marked::OPEN)) {
                    ask.elsewhere = Some(PROTECTED_ID.to_owned());
                }
                let masked = if origin == Origin::Fetched {
                    batch.mask_part(passwords::classified(ask), scope)
                } else {
                    batch.mask_marked_part(ask, &[], scope)
                };
                added.push(id.clone());
                add(writer, batch, masked, New { id: &id, origin, digest: &digest, asker: Some(asker) })?;
            }
        }
        present.push((key, id));
    }
    let is_present = |id: &RequestId| present.iter().any(|(_, present)| present == id);
    for old in known.iter().filter(|old| old.row.state == RequestState::Open && !is_present(&old.row.id)) {
        let key = shown_content(writer, old)?.0.key;
        if waiting.doubt_about(&key).is_some() {
            continue;
        }
        // The changed request may have come while this one was on its way to being sent.
        let changed = present.iter().find(|(same, _)| *same == key);
        let is_later = |one: &&Request| is_present(&one.row.id) && one.row.asked_at > old.row.asked_at;
        let next = known.iter().find(is_later).map(|one| &one.row.id).filter(|_| present.len() == 1);
        // A source's own requests have nothing to do with each other.
        let next = added.first().filter(|_| added.len() == 1).or(next).filter(|_| run.is_some());
        let successor = changed.map(|(_, id)| id).or(next);
        let (state, note) = match run.as_ref().map(|run| run.status) {
            _ if changed.is_some() => {
                (RequestState::Withdrawn, "It changed at its source. The new request needs its own decision.")
            }
            _ if successor.is_some() => (
                RequestState::SettledElsewhere,
                "It was answered or changed at its source. What the run asks now needs its own decision.",
            ),
            Some(Status::Cancelled) => (RequestState::Withdrawn, "The run was cancelled."),
            Some(Status::Incomplete | Status::Unknown) => (RequestState::Withdrawn, "Its source no longer has it."),
            _ => (RequestState::SettledElsewhere, "It was settled at its source."),
        };
        writer.move_request(old, state, Some(note))?;
        successor.map_or(Ok(()), |id| writer.set_replacement(old, id))?;
    }
    Ok(())
}

/// A request that seemed gone is open after all, unless a decision on it may have left.
fn comes_back(old: &Request) -> bool {
    // It was dismissed while its source was removed.
    let is_reachable_again = old.row.state == RequestState::Dismissed && old.row.answerable;
    (is_reachable_again || matches!(old.row.state, RequestState::Withdrawn | RequestState::SettledElsewhere))
        && !old.sent
        && (old.row.at_most || old.row.expires_at.is_none_or(|at| at > Timestamp::now()))
}
