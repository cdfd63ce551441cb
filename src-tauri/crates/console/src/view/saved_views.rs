use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::problem::ProblemId;
use watchdesk_model::request::RequestId;
use watchdesk_model::{ExecutionId, SavedView};

use crate::Notice;

/// What a window on a server needs for its tray and notifications.
#[derive(Debug, Serialize, Deserialize, TS)]
pub struct News {
    pub waiting: u32,
    /// The number of the latest notice.
    pub last: u64,
    pub notices: Vec<Notice>,
}

/// Where a link or a notification leads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Destination {
    Executions { execution: Option<ExecutionId> },
    Inbox { request: Option<RequestId>, settled: bool },
    Problems { problem: Option<ProblemId> },
    Sources,
    View { view: SavedView },
}
