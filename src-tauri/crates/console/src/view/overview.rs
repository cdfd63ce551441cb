use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::{Timestamp, marked};

use super::Bucket;

/// What some runs add up to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Totals {
    pub runs: u64,
    /// Completed, failed or cancelled.
    pub finished: u64,
    pub failed: u64,
    pub degraded: u64,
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

/// The runs that have one value.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Group {
    /// Null for those that have none.
    pub value: Option<String>,
    /// A model has its part of each run's tokens and cost.
    #[serde(flatten)]
    pub totals: Totals,
    pub p50_ms: Option<u64>,
    pub p95_ms: Option<u64>,
    /// Of the breakdown's first score.
    pub mean_score: Option<f64>,
    /// The mean of each.
    pub scores: BTreeMap<String, f64>,
    #[serde(flatten)]
    pub tool: ToolFigures,
    /// Lists them.
    pub query: String,
}

impl Group {
    /// With each mask as its label, for JSON and the terminal.
    pub fn rendered(self) -> Self {
        let render = |text: String| marked::render(&text).into_owned();
        let scores = self.scores.into_iter().map(|(name, mean)| (render(name), mean)).collect();
        Self { value: self.value.map(render), query: render(self.query), scores, ..self }
    }
}

/// Only a tool has these.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(optional_fields)]
pub struct ToolFigures {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_calls: Option<u64>,
    /// From 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_p50_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_p95_ms: Option<u64>,
    /// Set if one run called it so often that neighbouring durations were kept as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_times_approximate: Option<bool>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Breakdown {
    /// Such as `revision` or `meta.plan`.
    pub field: String,
    /// Those with the most runs first, and the one without a value last.
    pub groups: Vec<Group>,
    /// With those that are not listed.
    pub all_groups: u64,
    /// The names of the scores, the most frequent first.
    pub scores: Vec<String>,
    /// Those of the latest arrivals, to choose from.
    pub metadata_keys: Vec<String>,
}

/// An agent's first run of a revision that followed another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Release {
    pub at: Timestamp,
    /// Empty for runs that name none.
    pub agent: String,
    pub revision: String,
}

/// In milliseconds, by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
pub struct Percentiles {
    pub runs: u64,
    pub p50: u64,
    pub p95: u64,
}

/// The period of the same length that ends where another starts.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Before {
    pub query: String,
    pub start: Timestamp,
    pub end: Timestamp,
    pub totals: Totals,
    pub duration: Option<Percentiles>,
}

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
    /// Null if the query has no start.
    pub before: Option<Before>,
}
