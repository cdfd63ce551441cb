use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Sort;
use crate::ExecutionId;
use crate::request::RequestId;

/// A list to come back to. Both texts are plain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct SavedView {
    pub name: String,
    pub query: String,
    pub sort: Sort,
    pub ascending: bool,
    /// A desktop notification tells of new matches.
    pub notify: bool,
}

/// Where a link or a notification leads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Destination {
    Executions { execution: Option<ExecutionId> },
    Inbox { request: Option<RequestId>, settled: bool },
    View { view: SavedView },
}
