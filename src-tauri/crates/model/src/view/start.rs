use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::request::RequestId;
use crate::words::words;
use crate::{ExecutionId, Status, Timestamp};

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

/// A run as a person asks for it. Blank fields count as left out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct StartDraft {
    pub source: String,
    /// Its name or its id.
    pub agent: String,
    pub message: String,
    /// A JSON object, as text so that its numbers keep their digits.
    pub parameters: String,
    /// The source's id of a conversation to continue.
    pub conversation: String,
    /// A JSON list of objects in the platform's own shape, as text.
    #[serde(default)]
    pub attachments: String,
    /// A JSON object in the platform's own shape, as text.
    #[serde(default)]
    pub chat_user: String,
    #[serde(default)]
    pub environment: String,
    /// Null is the draft, where the source has targets.
    pub target: Option<Target>,
}

/// What an execution offers to start next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct NextStart {
    /// With the execution's input, and in no conversation.
    pub again: StartDraft,
    /// The input holds masked values, so it is left out of `again`.
    pub input_is_masked: bool,
    /// Null where it cannot be continued.
    pub conversation: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AgentChoice {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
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

/// What a start has shown so far.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct StartOutput {
    /// The message, or else the parameters.
    pub asked: Option<String>,
    pub text: String,
    /// The structured result of a completed run, as indented JSON.
    pub result: Option<String>,
    /// The text went on past the limit of what is shown live.
    pub is_cut: bool,
    /// The text was last read before the run had ended or parked.
    pub is_partial: bool,
    /// In the order in which they were called.
    pub tools: Vec<String>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct StartView {
    pub row: StartRow,
    pub output: StartOutput,
    pub conversation_id: Option<String>,
    /// The first request that its run waits on.
    pub request_id: Option<RequestId>,
}
