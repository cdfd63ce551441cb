//! Reading a list a page at a time.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{ExecutionId, Summary, words};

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
        Self { value: Some(row.began().micros().to_string()), id: row.id.clone() }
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

/// Which part of a list to read, from its newest row on.
#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct Paging {
    pub after: Option<Cursor>,
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Paged<Row> {
    /// Newest first.
    pub rows: Vec<Row>,
    pub next: Option<Cursor>,
}
