use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::Timestamp;

use super::Bucket;

/// What some runs add up to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Totals {
    pub runs: u64,
    /// Completed, failed or cancelled.
    pub finished: u64,
    pub failed: u64,
    pub tokens: Option<u64>,
    /// The tokens of some runs or calls are unknown.
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    /// Some of the cost comes from the price table.
    pub cost_estimated: bool,
    /// The cost of some runs or calls is unknown.
    pub cost_partial: bool,
    /// Runs whose cost is unknown.
    pub unpriced: u64,
}

/// The runs of one agent or model.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Group {
    /// Null for those that name none.
    pub name: Option<String>,
    /// Lists them.
    pub query: String,
    pub totals: Totals,
}

/// In milliseconds, by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
pub struct Percentiles {
    pub runs: u64,
    pub p50: u64,
    pub p95: u64,
}

/// The runs that failed alike.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Cause {
    pub query: String,
    pub runs: u64,
    /// Of the latest.
    pub error: Option<String>,
    pub agent: Option<String>,
    pub last_at: Timestamp,
    pub several_agents: bool,
}

/// Groups and causes come largest first.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Overview {
    pub query: String,
    pub totals: Totals,
    /// The runs in which a value leaked to a model, and the query that lists them.
    pub leaks: u64,
    pub leaks_query: String,
    pub histogram: Vec<Bucket>,
    pub duration: Option<Percentiles>,
    /// Without the time spent waiting for people.
    pub work_time: Option<Percentiles>,
    /// Of the runs that waited at all.
    pub wait_time: Option<Percentiles>,
    pub agents: Vec<Group>,
    pub models: Vec<Group>,
    pub causes: Vec<Cause>,
    /// How many of each there are, of which only the largest are listed.
    pub all_agents: u64,
    pub all_models: u64,
    pub all_causes: u64,
}
