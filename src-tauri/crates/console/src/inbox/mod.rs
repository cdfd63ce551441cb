//! Questions and approvals. A decision is sent at most once, exactly as it was shown.
//!
//! ```text
//! open ─ a person decides ─► decided ─► sending ─► delivered
//!   │                           │          └─► outcome_unknown ─► delivered, or a person chooses
//!   │                           └─► open again (certainly not sent) | withdrawn | settled_elsewhere
//!   └─► expired | withdrawn | settled_elsewhere | dismissed
//! ```

mod approvers;
mod arriving;
mod context;
mod deciding;
pub(crate) mod deny_all;
mod difference;
mod drafts;
mod form;
mod gated;
mod masking;
pub(crate) mod notices;
mod originals;
pub mod parked;
mod parking;
mod passwords;
mod recent;
mod sending;
mod sweep;
mod viewers;
mod views;
mod watching;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_model::request::{Ask, Decision, RequestId, RequestState};
use watchdesk_privacy::{Rules, Scope};
use watchdesk_store::{Asker, NewAuditEntry, Reader, Request, Store, Writer};

pub(crate) use self::approvers::takes_two;
pub(crate) use self::arriving::{drop_doubles, follow_execution, take_asks};
pub(crate) use self::deciding::too_late;
pub use self::gated::{Changed, Report, can_check, secret_arguments};
pub(crate) use self::masking::{mask_requests_of, mask_stored_request};
pub(crate) use self::originals::rendered;
pub use self::parking::Asking;
pub(crate) use self::parking::withdraw_all_from;
pub(crate) use self::sweep::{check_unknown_outcomes, sweep};
pub use self::watching::Watch;
pub(crate) use self::watching::Watchers;
use crate::{Browse, DataDir, Error, Events, Ingest, Keys, MaskingRules, Result, Rights, Service, SourceList};

/// Takes requests in, and sends decisions out.
#[derive(Clone)]
pub struct Inbox {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    /// This process has a window, so a person can decide.
    pub(crate) has_window: Arc<AtomicBool>,
    pub(crate) in_flight: Arc<InFlight>,
    pub(crate) tabs: Arc<viewers::Tabs>,
    pub(crate) contexts: Arc<context::Contexts>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) browse: Arc<Browse>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) sources: Arc<SourceList>,
    /// The source that a sender's token fixes, in the copy that works for that sender.
    pub(crate) sender: Option<Arc<str>>,
}

impl Service for Inbox {}

/// What this process is doing with decisions. A request that is `decided` or `sending` and is not here was left
/// behind by a crash or a failed write.
#[derive(Default)]
pub(crate) struct InFlight {
    /// By decision id, in clear, and never on disk.
    decisions: Mutex<HashMap<String, Decision>>,
    /// Those that wait for an agent to collect them or for a second person, with their requests.
    uncollected: Mutex<HashMap<String, RequestId>>,
    /// A run takes one decision at a time.
    turns: Mutex<HashMap<Asker, Weak<tokio::sync::Mutex<()>>>>,
}

impl InFlight {
    fn decision(&self, request: &Request) -> Option<Decision> {
        self.decisions.lock().get(request.decision_id.as_ref()?).cloned()
    }

    fn forget(&self, decision_id: &Option<String>) {
        if let Some(id) = decision_id {
            self.decisions.lock().remove(id);
        }
    }

    fn turn(&self, asker: &Asker) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(asker).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(asker.clone(), Arc::downgrade(&turn));
        turn
    }
}

fn gone() -> Error {
    Error::NotFound("this request is no longer in Watchdesk".to_owned())
}

fn find(reader: &Reader, id: &RequestId) -> Result<Request> {
    reader.request(id)?.ok_or_else(gone)
}

fn content(reader: &Reader, request: &Request) -> Result<(Ask, Option<Decision>)> {
    reader.request_content(request)?.ok_or_else(gone)
}

/// Not for deciding or sending: of a damaged request, it is only what is left.
fn shown_content(reader: &Reader, request: &Request) -> Result<(Ask, Option<Decision>)> {
    reader.request_content_or_remains(request)?.ok_or_else(gone)
}

fn entry(request: &Request, actor: &str, action: Action, what: &str) -> NewAuditEntry {
    let execution = request.row.execution_id.clone();
    NewAuditEntry {
        execution,
        ..NewAuditEntry::new(actor, action).about(format!("request {}: {what}", request.row.id))
    }
}

/// Moves a decided request on, and records what became of the decision. False if something else moved it first.
fn conclude(writer: &Writer, request: &Request, to: RequestState, note: Option<&str>) -> Result<bool> {
    let moved = writer.move_request(request, to, note)?;
    if moved {
        let (outcome, what) = match to {
            RequestState::Delivered => (Outcome::Ok, "delivered"),
            RequestState::OutcomeUnknown => (Outcome::Failed, "outcome unknown"),
            RequestState::Open => (Outcome::Failed, "not sent, and open again"),
            RequestState::SettledElsewhere => (Outcome::Refused, "settled elsewhere first"),
            _ => (Outcome::Refused, "not sent, and withdrawn"),
        };
        let by = request.row.decided_by.as_deref().unwrap_or_default();
        writer.audit(NewAuditEntry { outcome, ..entry(request, by, Action::Send, what) })?;
    }
    Ok(moved)
}

/// Opens again whatever was approved or answered and has not left yet.
pub(crate) fn take_back_consent(writer: &Writer, why: &str) -> Result<()> {
    writer.forget_first_approvals(why)?;
    let mut unsent = writer.unsettled_requests()?;
    unsent.retain(|Request { row, .. }| {
        row.state == RequestState::Decided && !row.verbs.iter().all(|verb| verb.is_refusal())
    });
    unsent.iter().try_for_each(|request| conclude(writer, request, RequestState::Open, Some(why)).map(drop))
}

impl Inbox {
    /// A write that the window and the waiting agents hear of at once.
    fn write_requests<T>(&self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let outcome = self.store.write(work)?;
        self.events.publish_requests();
        Ok(outcome)
    }
}

/// A pushed request without an execution belongs to no one source, so every rule applies.
fn scope<'a>(rules: &'a Rules, request: &Request) -> Scope<'a> {
    if request.asker().is_some() { rules.of([&request.row.source]) } else { rules.everywhere() }
}
