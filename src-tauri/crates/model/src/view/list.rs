use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::query::Field;
use crate::words::words;
use crate::{ExecutionId, Status, Summary, Timestamp};

words! {
    #[derive(Default)]
    Sort {
        #[default]
        Time = "time",
        Duration = "duration",
        Tokens = "tokens",
        Cost = "cost",
    }
}

/// Where a page ended. Pass it back unchanged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Cursor {
    /// The last row's sort value, as text so that it keeps its digits.
    pub value: Option<String>,
    pub id: ExecutionId,
}

impl Cursor {
    /// Where a page in time order ends, if this is its last row.
    pub fn by_time(row: &Summary) -> Self {
        Self { value: Some(row.started_at.unwrap_or(row.first_seen_at).micros().to_string()), id: row.id.clone() }
    }
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct PageRequest {
    pub query: String,
    pub sort: Sort,
    /// Rows whose value is unknown come last in either direction.
    pub ascending: bool,
    /// The first page's `as_of`. It holds back executions that arrived since, so that rows do not move.
    pub as_of: Option<i64>,
    pub after: Option<Cursor>,
    pub limit: u32,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Page {
    pub rows: Vec<Summary>,
    pub next: Option<Cursor>,
    pub as_of: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Choice {
    /// Plain text, as it is written in a query.
    pub value: String,
    /// Matches under the query's other fields.
    pub count: u64,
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
