//! Resolving, ignoring and reopening a problem.

use watchdesk_model::audit::Action;
use watchdesk_model::problem::{ProblemId, ProblemState, ProblemVerdict};
use watchdesk_model::{Role, Timestamp};
use watchdesk_privacy::Note;
use watchdesk_store::NewAuditEntry;

use super::{Problems, not_found};
use crate::{Caller, Error, PermissionCheck, Result};

/// A note is searched for the protected values of this many of the problem's latest runs.
const RUNS_COMPARED: u32 = 200;

impl Problems {
    /// It is back again with the first run that begins after this.
    pub fn resolve(&self, by: &Caller, id: &ProblemId, note: &str) -> Result<()> {
        self.decide(by, id, note, Action::ProblemResolve, Some(ProblemState::Resolved))
    }

    pub fn ignore(&self, by: &Caller, id: &ProblemId, note: &str) -> Result<()> {
        self.decide(by, id, note, Action::ProblemIgnore, Some(ProblemState::Ignored))
    }

    pub fn reopen(&self, by: &Caller, id: &ProblemId) -> Result<()> {
        self.decide(by, id, "", Action::ProblemReopen, None)
    }

    fn decide(
        &self,
        by: &Caller,
        id: &ProblemId,
        note: &str,
        action: Action,
        state: Option<ProblemState>,
    ) -> Result<()> {
        // It goes into the audit log, which takes no free text.
        let id =
            &ProblemId::parse(id.as_str()).ok_or_else(|| Error::Invalid("a problem's id has 16 hex digits".into()))?;
        self.browse.indexer.settle_unless_engine();
        let reason = self.masked(id, note)?;
        let note = reason.as_ref().map(|note| note.as_str().to_owned()).unwrap_or_default();
        let entry = NewAuditEntry { reason, ..NewAuditEntry::new("", action).about(format!("problem {id}")) };
        let check = PermissionCheck { who: by, needs: Role::Operator, what: "deciding on a problem", entry };
        self.rights.with_right_once_set_up(check, |writer, entry| {
            let (stored, at) = (writer.problem(id)?.ok_or_else(|| not_found(id))?, Timestamp::now());
            // A sender's clock may be a little ahead.
            let (through, author) = (at.max(stored.last_seen), entry.actor.clone());
            writer.set_problem_verdict(
                id,
                state.map(|state| ProblemVerdict { state, at, through, author, note }).as_ref(),
            )?;
            writer.audit(entry)?;
            Ok(())
        })
    }

    fn masked(&self, id: &ProblemId, note: &str) -> Result<Option<Note>> {
        self.masking.reason(note, &self.store.read(|reader| reader.latest_of_problem(id, RUNS_COMPARED))?, None)
    }

    /// Applies today's detectors and rules to the notes.
    pub(crate) fn mask_stored_notes(&self) -> Result<()> {
        for (id, note) in self.store.read(|reader| reader.problem_notes())? {
            let runs = self.store.read(|reader| reader.latest_of_problem(&id, RUNS_COMPARED))?;
            let masked = self.masking.note(&note, &runs, None)?;
            if masked.as_str() != note {
                self.store.write(|writer| writer.set_problem_note(&id, masked.as_str()).and(writer.note_remnants()))?;
            }
        }
        Ok(())
    }
}
