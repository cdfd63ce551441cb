//! Tells once of each problem that is new or back again. A notice holds no sender's text.

use std::time::{Duration, Instant};

use watchdesk_model::problem::{NEW_FOR, ProblemKind};
use watchdesk_model::{Timestamp, counted};

use super::Problems;
use crate::view::Destination;
use crate::{Error, Notice, Result};

const LOOK_EVERY: Duration = Duration::from_secs(5);
/// What comes up this soon after a notice waits, and goes into the next one.
const QUIET: Duration = Duration::from_secs(30);

/// When to look again. Who was told of what is in the database.
#[derive(Default)]
pub struct ProblemWatch {
    revision: Option<u64>,
    rest_until: Option<Instant>,
}

impl ProblemWatch {
    /// One notice for all that is due.
    pub fn due(&mut self, service: &Problems, now: Instant) -> Result<Option<Notice>> {
        if self.rest_until.is_some_and(|until| now < until) {
            return Ok(None);
        }
        let store = &service.store;
        let (revision, is_behind) =
            store.read(|reader| Ok::<_, Error>((reader.revision()?, reader.rows_are_behind()?)))?;
        // Until an upgrade has reached the old runs, an old problem looks new.
        if is_behind || self.revision == Some(revision) {
            return Ok(None);
        }
        self.rest_until = Some(now + LOOK_EVERY);
        let due = store.read(|reader| reader.problems_to_notify(Timestamp::now().plus(-NEW_FOR)))?;
        if !due.is_empty() {
            store.write(|writer| due.iter().try_for_each(|id| writer.note_notified(id)))?;
            self.rest_until = Some(now + QUIET);
        }
        self.revision = Some(revision);
        let (title, body, problem) = match &due[..] {
            [] => return Ok(None),
            [id] => {
                let Some(stored) = store.read(|reader| reader.problem(id))? else { return Ok(None) };
                let title = if stored.verdict.is_some() { "A problem is back again" } else { "A new problem" };
                let body = match stored.cause.kind {
                    ProblemKind::Failure => "A run has failed.",
                    ProblemKind::ToolError => "A tool has failed, and no later call made that good.",
                    ProblemKind::Loop => "A run has called a tool in a loop.",
                };
                (title.to_owned(), body, Some(id.clone()))
            }
            several => (counted(several.len() as u64, "problem"), "They are new, or back again.", None),
        };
        Ok(Some(Notice { title, body: body.to_owned(), urgent: false, leads_to: Destination::Problems { problem } }))
    }
}
