//! Tells news from history, which an import or a source's first sync brings in bulk.

use chrono::TimeDelta;
use watchdesk_model::Timestamp;
use watchdesk_model::problem::NEW_FOR;
use watchdesk_store::Reader;

use crate::Result;

/// A connected source is read late if Watchdesk was not running, which may be for some days.
const SYNCED_LATE: TimeDelta = TimeDelta::days(7);

/// Where history ends.
pub(super) struct History {
    sources: Vec<(String, Timestamp)>,
    others: Timestamp,
}

impl History {
    pub fn at(reader: &Reader, now: Timestamp) -> Result<Self> {
        let oldest = now.plus(-SYNCED_LATE);
        let sources = reader.fetched_sources()?.into_iter();
        let sources = sources.map(|one| (one.config.name, one.state.added_at.unwrap_or(oldest).max(oldest))).collect();
        Ok(Self { sources, others: now.plus(-NEW_FOR) })
    }

    /// `at` is when it happened, by its source's word.
    pub fn is_news(&self, source: &str, at: Timestamp) -> bool {
        let connected = self.sources.iter().find(|(name, _)| name.eq_ignore_ascii_case(source));
        at >= connected.map_or(self.others, |(_, end)| *end)
    }
}
