//! Problems: failures, tool errors and loops, grouped by cause.

mod listing;
pub(crate) mod notices;
mod report;
mod verdicts;

use std::sync::Arc;

use watchdesk_model::problem::ProblemId;
use watchdesk_store::Store;

use crate::view::{ProblemList, ProblemView};
use crate::{Browse, Caller, Error, MaskingRules, Result, Rights};

/// Lists problems, takes people's verdicts on them, and writes reports.
#[derive(Clone)]
pub struct Problems {
    pub(crate) store: Arc<Store>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) browse: Arc<Browse>,
}

impl Problems {
    /// As many as a screen lists.
    pub const LISTED: usize = 200;

    /// The first `limit` problems of the runs that match, each with those that follow from it.
    pub fn list(&self, by: &Caller, text: &str, limit: usize) -> Result<ProblemList> {
        let query = self.browse.query(text, by.clock)?;
        // A title may hold what today's detectors would mask.
        let examples = |list: &ProblemList| {
            list.problems.iter().filter_map(|one| Some(one.example.as_ref()?.execution.clone())).collect()
        };
        let read =
            || self.store.read_until(&by.cancel, |reader| listing::list(reader, &query, text, by.clock.now, limit));
        self.browse.remasker.read(read, examples)
    }

    /// Counted in the runs that match, or in all if it has none among those.
    pub fn problem(&self, by: &Caller, id: &ProblemId, within: &str) -> Result<ProblemView> {
        for within in [within, ""] {
            let mut all = self.list(by, &listing::narrowed(id, within), Self::LISTED)?.problems;
            let Some(at) = all.iter().position(|one| one.id == *id) else { continue };
            let problem = all.remove(at);
            let cause = all.iter().find(|one| Some(&one.id) == problem.caused_by.as_ref()).cloned();
            all.retain(|one| one.caused_by.as_ref() == Some(id));
            return Ok(ProblemView { problem, cause, effects: all });
        }
        Err(not_found(id))
    }
}

fn not_found(id: &ProblemId) -> Error {
    Error::NotFound(format!("no execution in Watchdesk has the problem {id}"))
}
