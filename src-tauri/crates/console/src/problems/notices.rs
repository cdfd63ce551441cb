//! Tells once of each problem that is new or back again. A notice holds no sender's text.

use std::time::{Duration, Instant};

use watchdesk_model::problem::{NEW_FOR, ProblemId, ProblemKind};
use watchdesk_model::{Timestamp, counted};
use watchdesk_store::{Audience, Reader};

use super::Problems;
use crate::view::Destination;
use crate::{Notice, Result};

const LOOK_EVERY: Duration = Duration::from_secs(5);
/// What comes up this soon after a notice waits, and goes into the next one.
const QUIET: Duration = Duration::from_secs(30);

/// Those that are new or back again, and that `audience` has not been told of.
pub(crate) fn untold_problems(reader: &Reader, audience: Audience, now: Timestamp) -> Result<Vec<ProblemId>> {
    // Until an upgrade has reached the old runs, an old problem looks new. Its end moves the revision.
    if reader.is_sweeping()? {
        return Ok(Vec::new());
    }
    Ok(reader.problems_to_notify(audience, now.plus(-NEW_FOR))?)
}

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
        let revision = store.read(|reader| reader.revision())?;
        if self.revision == Some(revision) {
            return Ok(None);
        }
        self.rest_until = Some(now + LOOK_EVERY);
        let due = store.read(|reader| untold_problems(reader, Audience::Window, Timestamp::now()))?;
        if !due.is_empty() {
            store.write(|writer| due.iter().try_for_each(|id| writer.note_notified(id, Audience::Window).map(drop)))?;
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
