//! The requests of a gate. It passes a decision on to its server, so collecting one is not yet delivering it.

use serde_json::Value;
use watchdesk_model::request::{Parked, RequestState};
use watchdesk_model::{Classification, ExecutionId};
use watchdesk_privacy::Note;
use watchdesk_store::{Gated, Reader, Request, Writer};

use super::{Inbox, Watch, conclude, drafts, passwords, scope};
use crate::Result;

/// What a gate knows of a request that it is done with. The texts are sentences for the card.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Report {
    /// The server has replied to the message that carried the decision, or acknowledged it.
    Arrived(Option<String>),
    /// It certainly did not reach the server, if there was a decision at all.
    NotSent(String),
    Unknown(String),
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
    /// No route leads here, so no sender can pass for a gate. The gate then collects the decision as any agent does.
    pub fn park_for_gate(&self, server: &str, parked: &Parked) -> Result<()> {
        let connection = ExecutionId::of(server, parked.execution_id.as_deref().unwrap_or_default());
        self.park_as(&self.asking(parked.clone())?, Some(&Gated { server: server.to_owned(), connection })).map(drop)
    }

    /// For a gate's own process, which hears of changes through [`crate::Events::publish_requests`].
    pub fn watch_request(&self, agent: &str, id: &str) -> Result<Watch> {
        Ok(self.events.watchers.watch(self.request_id(&self.keys.masker()?.batch(), agent, id)))
    }

    /// Tells of the next change of any request of this connection.
    pub fn watch_gate(&self, connection: &ExecutionId) -> Watch {
        self.events.watchers.watch(connection.clone())
    }

    /// The number of the latest change of a parked request's state.
    pub fn last_change(&self) -> Result<u64> {
        Ok(self.store.read(|reader| reader.last_request_change())?)
    }

    pub fn gate_has_changed(&self, connection: &ExecutionId, after: u64) -> Result<bool> {
        let changes = self.store.read(|reader| reader.request_changes_after(after))?;
        Ok(changes.iter().any(|(_, gate)| gate.as_ref() == Some(connection)))
    }

    /// Whether a decision on this request was given to its gate, which has not reported on it yet.
    pub fn has_handed_over(&self, agent: &str, id: &str) -> Result<bool> {
        let id = self.request_id(&self.keys.masker()?.batch(), agent, id);
        let request = self.store.read(|reader| reader.request(&id))?;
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
            (Report::Arrived(note), Sending) => (Delivered, note.as_ref()),
            (Report::Unknown(note), Sending) => (OutcomeUnknown, Some(note)),
            (Report::NotSent(note), Open | Decided | Sending) => (Withdrawn, Some(note)),
            _ => return Ok(()),
        };
        // A cause can quote the server's address.
        let (rules, held) = (self.masking.rules(writer)?, writer.held_in(&id)?);
        let note = note.map(|note| masker.note(note, &scope(&rules.1, &request), &held, None));
        let note = note.as_ref().map(Note::as_str);
        match request.row.state {
            Open => writer.move_request(&request, to, note)?,
            _ => conclude(writer, &request, to, note)?,
        };
        Ok(())
    }
}
