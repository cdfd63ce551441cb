//! What one process carries from pass to pass. Losing it costs only requests.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use watchdesk_model::{SourceProblem, Timestamp, counted};
use watchdesk_sources::SourceError;

use super::pace::Turns;

#[derive(Default)]
pub struct Memory {
    /// Runs ahead of the stored watermark, which stays behind a run that could not be read.
    pub watermark: Option<Timestamp>,
    pub unreadable: BTreeMap<String, Unreadable>,
    pub parked_listed_at: Option<Instant>,
    pub whole_list_due: Option<Instant>,
    pub unrecognised_read_at: Option<Instant>,
    /// By the wall clock, which goes on while the machine sleeps.
    pub doubted_read_at: Option<Timestamp>,
    /// The source has requests that belong to no run.
    pub has_standing: bool,
    /// The damaged runs that have been fetched again, by their ids at the source.
    pub mending: HashSet<String>,
    pub turns: Turns,
    pub wrote_progress: bool,
}

pub struct Unreadable {
    pub error: SourceError,
    /// `None` for a run that is found without the list of changes.
    pub updated_at: Option<Timestamp>,
    pub failures: u32,
    pub due: Instant,
}

impl Memory {
    pub fn is_due(&self, id: &str) -> bool {
        self.unreadable.get(id).is_none_or(|run| run.due <= Instant::now())
    }

    pub fn problem(&self) -> Option<SourceProblem> {
        let cause = &self.unreadable.values().next()?.error;
        let runs = counted(self.unreadable.len() as u64, "run");
        let message = format!("{runs} could not be read and will be tried again; the rest is up to date. {cause}");
        Some(SourceProblem { trouble: cause.trouble, message })
    }
}
