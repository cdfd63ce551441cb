use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::query::Field;
use watchdesk_model::{Status, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Choice {
    /// Plain text, as it is written in a query.
    pub value: String,
    /// Matches under the query's other fields.
    pub count: u64,
    pub selected: bool,
}

/// A key of the metadata, or a score's name. Plain text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DimensionKey {
    pub field: Field,
    pub key: String,
}

/// A [`Choice`] of a filter that has too many values to count each.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FilterChoice {
    pub value: String,
    pub selected: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Facet {
    pub field: Field,
    pub choices: Vec<Choice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct StatusCount {
    pub status: Status,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Bucket {
    pub start: Timestamp,
    /// The next bucket's start.
    pub end: Timestamp,
    pub counts: Vec<StatusCount>,
    /// A part of those that completed.
    pub degraded: u64,
}

/// The counts around a list.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Counts {
    /// Matches up to `as_of`.
    pub total: u64,
    /// Matches that arrived after `as_of`.
    pub newer: u64,
    /// Status, source, agent, type and visibility.
    pub facets: Vec<Facet>,
    /// The query's `since:` and `until:` values as typed.
    pub since: Option<String>,
    pub until: Option<String>,
    /// Consecutive buckets, oldest first.
    pub histogram: Vec<Bucket>,
    /// The query searches for something that is always masked, so it cannot match.
    pub searches_protected: bool,
}
