//! A run that was started from Watchdesk.

use serde::Serialize;
use ts_rs::TS;

use crate::{ExecutionId, Status, Timestamp, words};

words! {
    /// Which version of an agent runs. Both have real effects.
    #[derive(Default)]
    Target {
        #[default]
        Draft = "draft",
        Live = "live",
    }
}

words! {
    /// What became of asking a source for a run.
    StartState {
        /// The call is under way, and its output is being read.
        Starting = "starting",
        /// The platform holds the start until someone approves it.
        Held = "held",
        /// The call is over, and the run goes on at its source.
        StillRunning = "still_running",
        AwaitingApproval = "awaiting_approval",
        AwaitingAnswer = "awaiting_answer",
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
        /// Nothing was started, because another start of this agent is under way.
        AlreadyRunning = "already_running",
        NotStarted = "not_started",
        /// A run may have been started.
        Unknown = "unknown",
    }
}

impl StartState {
    /// The state of a start whose execution has this status.
    pub fn of(status: Status) -> Self {
        match status {
            Status::AwaitingApproval => Self::AwaitingApproval,
            Status::InteropPending => Self::AwaitingAnswer,
            Status::Completed => Self::Completed,
            Status::Failed => Self::Failed,
            Status::Cancelled => Self::Cancelled,
            Status::Incomplete => Self::Unknown,
            Status::Queued | Status::Running | Status::Waiting | Status::Unknown => Self::StillRunning,
        }
    }

    /// Whether it moves on with its execution.
    pub fn follows_its_run(self) -> bool {
        matches!(self, Self::StillRunning | Self::AwaitingApproval | Self::AwaitingAnswer)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct StartRow {
    pub id: i64,
    pub state: StartState,
    pub source: String,
    pub agent: String,
    pub target: Option<Target>,
    pub started_by: String,
    pub started_at: Timestamp,
    pub execution_id: Option<ExecutionId>,
    /// Why it was not started, or why its outcome is unknown.
    pub note: Option<String>,
}
