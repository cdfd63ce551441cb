//! Spreads polling over a source's request budget.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use watchdesk_model::source::SourceConfig;
use watchdesk_sources::budget::Budget;
use watchdesk_sources::registry;

/// One pass spends on live runs what polling earns in this time.
const FOR_LIVE_RUNS: Duration = Duration::from_secs(2);

/// Counts the calls to a source from one moment on.
pub struct Pace(Option<(Budget, u64)>);

impl Pace {
    pub fn from_now(config: &SourceConfig) -> Self {
        Self(registry::budget(config).map(|budget| (budget.clone(), budget.spent())))
    }

    pub fn pause(&self) -> Duration {
        self.0.as_ref().map(|(budget, before)| budget.pause_after(budget.spent() - before)).unwrap_or_default()
    }

    pub fn allows_more_live_runs(&self) -> bool {
        self.0.as_ref().is_none_or(|(budget, before)| budget.time_for(budget.spent() - before) < FOR_LIVE_RUNS)
    }
}

/// When each live run last had its turn to be read.
#[derive(Default)]
pub struct Turns(HashMap<String, Instant>);

impl Turns {
    /// Those that have waited longest first. It forgets all other runs.
    pub fn order(&mut self, mut ids: Vec<String>) -> Vec<String> {
        self.0 = ids.iter().filter_map(|id| self.0.remove_entry(id)).collect();
        ids.sort_by_key(|id| self.0.get(id).copied());
        ids
    }

    pub fn take(&mut self, ids: &[String]) {
        self.0.extend(ids.iter().map(|id| (id.clone(), Instant::now())));
    }
}
