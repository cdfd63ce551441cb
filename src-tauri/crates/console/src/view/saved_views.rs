use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::problem::ProblemId;
use watchdesk_model::request::RequestId;
use watchdesk_model::{ExecutionId, SavedView};

/// Where a link or a notification leads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Destination {
    Executions { execution: Option<ExecutionId> },
    Inbox { request: Option<RequestId>, settled: bool },
    Problems { problem: Option<ProblemId> },
    Sources,
    View { view: SavedView },
}
