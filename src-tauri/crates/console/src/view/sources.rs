use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::source::{Ability, ReceivedSource, SourceConfig, SourceProblem, SyncProgress};
use watchdesk_model::{Timestamp, words};

/// A source as typed into the form.
#[derive(Clone, Default, Deserialize, TS)]
pub struct SourceDraft {
    pub config: SourceConfig,
    /// Null keeps the saved token or variable, unless the address now has another origin. Empty removes a saved
    /// token, and takes the variable as it is given.
    pub token: Option<String>,
    /// Changes the source of this name and does not add one. A source's name and kind are fixed.
    pub existing: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum TestResult {
    Ok { message: String },
    Failed { problem: SourceProblem },
}

words! {
    Health {
        /// No pass has ended yet.
        New = "new",
        Ok = "ok",
        Failing = "failing",
        Paused = "paused",
    }
}

/// A source that Watchdesk fetches from.
#[derive(Debug, Clone, Serialize, TS)]
pub struct FetchedSource {
    pub config: SourceConfig,
    /// What this source can do. Its kind's list is only the most that one can.
    pub abilities: Vec<Ability>,
    /// What it was checked against.
    pub verified: String,
    pub has_token: bool,
    pub health: Health,
    pub problem: Option<SourceProblem>,
    pub failing_since: Option<Timestamp>,
    /// The cache is this old.
    pub last_sync_at: Option<Timestamp>,
    pub next_attempt_at: Option<Timestamp>,
    /// Set during a pass that has runs to fetch.
    pub progress: Option<SyncProgress>,
    /// Finished runs from before this have not been loaded. Null once there are no older ones.
    pub loaded_since: Option<Timestamp>,
    pub executions: u64,
    /// False once the server has shown that it cannot list its runs, so that only tracked ones are here.
    pub lists: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Sources {
    pub fetched: Vec<FetchedSource>,
    pub received: Vec<ReceivedSource>,
}
