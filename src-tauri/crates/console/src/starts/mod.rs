//! Starts real runs. A start is on the record before its one call, which is never repeated.
//!
//! ```text
//! starting ─► completed | failed | already_running | not_started | unknown
//!   │  ▲  └─► still_running | awaiting_approval | awaiting_answer ─► whatever its execution becomes
//!   ▼  │ approved
//!   held ─► not_started
//! ```
//!
//! Whoever makes the call holds the agent's file lock, so a `starting` row without that lock was left by a crash.

mod claim;
mod draft;
mod following;
mod holding;
mod output;
mod reconcile;
mod views;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_model::{StartRow, StartState, marked};
use watchdesk_store::{NewAuditEntry, Reader, StartRecord, Store, Writer};

pub(crate) use self::reconcile::reconcile_starts;
use crate::view::StartOutput;
use crate::{DataDir, Error, Events, Ingest, Keys, MaskingRules, Result, Rights, Secrets, Service, SourceList};

/// Starts runs, and follows them.
#[derive(Clone)]
pub struct Starts {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) outputs: Arc<Mutex<BTreeMap<i64, StartOutput>>>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) sources: Arc<SourceList>,
}

impl Service for Starts {}

fn lock_name(turn: &str) -> String {
    format!("start-{turn}")
}

fn token_key(id: i64) -> String {
    format!("resume-{id}")
}

fn find(reader: &Reader, id: i64) -> Result<StartRecord> {
    reader.start(id)?.ok_or_else(|| Error::NotFound("this start is no longer among the latest".to_owned()))
}

fn entry(row: &StartRow, action: Action, what: &str) -> NewAuditEntry {
    let detail = format!("start {}: {what}", row.id);
    NewAuditEntry { execution: row.execution_id.clone(), ..NewAuditEntry::new(&row.started_by, action).about(detail) }
}

impl Starts {
    async fn start_record(&self, id: i64) -> Result<StartRecord> {
        self.blocking(move |service| service.store.read(|reader| find(reader, id))).await
    }

    /// Applies today's rules to the texts of every start.
    pub(crate) fn mask_stored_starts(&self) -> Result<()> {
        let masker = self.keys.masker()?;
        self.store.write(|writer| {
            let rules = self.masking.rules(writer)?;
            for StartRecord { row, .. } in writer.starts()? {
                let held = row.execution_id.as_ref().map(|id| writer.held_in(id)).transpose()?.unwrap_or_default();
                let (agent, note) = (marked::render(&row.agent), row.note.as_deref().map(marked::render));
                let in_names: Vec<_> = held.iter().filter(|held| held.in_names).cloned().collect();
                let new_agent = masker.note(&agent, &rules.1.of([&row.source]).sparing([&*agent]), &in_names, None);
                let new_note = note.as_deref().map(|note| masker.note(note, &rules.1.everywhere(), &held, None));
                if new_agent.as_str() != &*agent || new_note.as_ref().map(|note| note.as_str()) != note.as_deref() {
                    writer.rewrite_start(row.id, &new_agent, new_note.as_ref())?;
                    writer.note_remnants()?;
                }
            }
            Ok(())
        })
    }

    /// Records what became of a start that is still as `row` has it. False if something else moved it first.
    fn conclude_start(&self, writer: &Writer, row: &StartRow, to: StartState, note: Option<&str>) -> Result<bool> {
        let (masker, rules) = (self.keys.masker()?, self.masking.rules(writer)?);
        let note = note.map(|note| masker.note(note, &rules.1.everywhere(), &[], None));
        if !writer.move_start(row.id, row.state, to, note.as_ref())? {
            return Ok(false);
        }
        let outcome = match to {
            StartState::AlreadyRunning => Outcome::Refused,
            StartState::Failed | StartState::NotStarted | StartState::Unknown => Outcome::Failed,
            _ => Outcome::Ok,
        };
        writer.audit(NewAuditEntry { outcome, ..entry(row, Action::RunOutcome, &to.to_string().replace('_', " ")) })?;
        Ok(true)
    }

    /// Settles a `starting` row whose process is gone. The caller holds its agent's lock.
    fn recover_start(&self, writer: &Writer, row: &StartRow) -> Result<()> {
        const STOPPED: &str = "Watchdesk stopped before the source had answered.";
        match row.execution_id {
            Some(_) => self.conclude_start(writer, row, StartState::StillRunning, None)?,
            None => self.conclude_start(writer, row, StartState::Unknown, Some(STOPPED))?,
        };
        self.secrets.remove(&token_key(row.id))
    }
}
