//! The requests of a gate. It passes a decision on to its server, so collecting one is not yet delivering it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchdesk_model::request::{Collected, Parked, RequestId, RequestState};
use watchdesk_model::{Classification, ExecutionId};
use watchdesk_privacy::Note;
use watchdesk_store::{Gated, Reader, Request, Writer};

use super::{Inbox, Watch, conclude, drafts, passwords, scope};
use crate::Result;

/// In characters. A gate's are a sentence or two, but any sender may pass for one.
const LONGEST_NOTE: usize = 2000;

/// What a gate knows of a request that it is done with. The texts are sentences for the card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Report {
    /// The server has replied to the message that carried the decision, or acknowledged it.
    Arrived(Option<String>),
    /// It certainly did not reach the server, if there was a decision at all.
    NotSent(String),
    Unknown(String),
}

/// Which of a connection's requests have changed.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    /// The number after which to ask next.
    pub last: u64,
    /// `None` if any may have.
    pub requests: Option<Vec<RequestId>>,
}

/// Whether edits can be checked against a tool's schema.
pub fn can_check(schema: &Value) -> bool {
    schema.is_object() && drafts::validator(schema).is_ok()
}

/// What a tool's schema calls passwords, so that a call's step masks the same as its request.
pub fn secret_arguments(schema: &Value) -> Vec<Classification> {
    passwords::fields_at("/input", schema)
}

impl Inbox {
    /// [`Self::park`] for a gate with this name.
    pub fn park_for_gate(&self, server: &str, parked: &Parked) -> Result<(RequestId, Collected)> {
        let source = self.sender.as_deref().unwrap_or(server);
        let connection = ExecutionId::of(source, parked.execution_id.as_deref().unwrap_or_default());
        let asking = self.asking(parked.clone())?;
        let collected = self.park_as(&asking, Some(&Gated { server: server.to_owned(), connection }))?;
        Ok((asking.id, collected))
    }

    /// Tells of the next change of any request of this connection.
    pub fn watch_gate(&self, connection: &ExecutionId) -> Watch {
        self.events.watchers.watch(connection.clone())
    }

    /// After the change with that number. One that is yet to come was of another database.
    pub fn changed_at_gate(&self, connection: &ExecutionId, after: Option<u64>) -> Result<Changed> {
        self.store.read(|reader| {
            let last = reader.last_request_change()?;
            let changes = after.filter(|after| *after <= last).map(|after| reader.request_changes_after(after));
            let own = |(id, gate): (RequestId, Option<ExecutionId>)| (gate.as_ref() == Some(connection)).then_some(id);
            Ok(Changed { last, requests: changes.transpose()?.map(|all| all.into_iter().filter_map(own).collect()) })
        })
    }

    /// Whether a decision on this request was given to its gate, which has not reported on it yet.
    pub fn has_handed_over(&self, id: &RequestId) -> Result<bool> {
        let request = self.store.read(|reader| reader.request(id))?;
        Ok(request.is_some_and(|request| request.row.state == RequestState::Sending))
    }

    /// Whether the gate of this request has ended. `None` if it is no gate's.
    pub(super) fn gate_has_ended(&self, reader: &Reader, request: &Request) -> Result<Option<bool>> {
        reader.gate_of(&request.row.id)?.map(|gate| Ok(!self.dir.is_connected(&gate.connection)?)).transpose()
    }

    /// Each comes with its agent and its id there. A request that is settled stays as it is.
    pub fn take_reports(&self, reports: &[(String, String, Report)]) -> Result<()> {
        self.write_requests(|writer| {
            reports.iter().try_for_each(|(agent, id, report)| self.take_report(writer, agent, id, report))
        })
    }

    fn take_report(&self, writer: &Writer, agent: &str, id: &str, report: &Report) -> Result<()> {
        use RequestState::{Decided, Delivered, Open, OutcomeUnknown, Sending, Withdrawn};
        let masker = self.keys.masker()?;
        let id = self.request_id(&masker.batch(), agent, id);
        let Some(request) = writer.request(&id)? else { return Ok(()) };
        let (to, note) = match (report, request.row.state) {
            // A gate on another machine may have been given up while it was cut off.
            (Report::Arrived(note), Sending | OutcomeUnknown) => (Delivered, note.as_ref()),
            (Report::Unknown(note), Sending) => (OutcomeUnknown, Some(note)),
            (Report::NotSent(note), Open | Decided | Sending) => (Withdrawn, Some(note)),
            _ => return Ok(()),
        };
        // A cause can quote the server's address.
        let (rules, held) = (self.masking.rules(writer)?, writer.held_in(&id)?);
        let note = note.filter(|note| note.chars().count() <= LONGEST_NOTE);
        let note = note.map(|note| masker.note(note, &scope(&rules.1, &request), &held, None));
        let note = note.as_ref().map(Note::as_str);
        match request.row.state {
            Open => writer.move_request(&request, to, note)?,
            _ => conclude(writer, &request, to, note)?,
        };
        Ok(())
    }
}
