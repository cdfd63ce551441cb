//! What is noted about OpenTelemetry log records, so that they join their spans once and in any order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ExecutionId, Timestamp, words};

/// The log records that a step holds. There is no text here, so masking leaves it alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Logs {
    /// No span has come for the step.
    pub alone: bool,
    /// Its status is that of a step inside it.
    pub borrowed_status: bool,
    /// One for each of the last entries of the attribute `otel.events`.
    pub records: Vec<Logged>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Logged {
    /// A keyed hash of the record. Zero until it is received.
    pub digest: u64,
    pub nanos: u64,
    pub part: LogPart,
    /// Its content has moved to the step's input, or to its output.
    pub moved: [bool; 2],
    /// It says that the call failed or was stopped.
    pub failed: bool,
    /// Of a call's details: its tokens in, out, cached, written to the cache and spent on thinking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<[Option<u64>; 5]>,
}

words! {
    /// What a record is to its step.
    #[derive(Default)]
    LogPart {
        #[default]
        Event = "event",
        Score = "score",
        /// One message of the input or of the output.
        Message = "message",
        /// All the messages of a call, and its attributes.
        Details = "details",
        /// It announces a turn or a call.
        Request = "request",
        /// How a call ended. A step has one at most.
        Call = "call",
    }
}

/// One prompt to a coding agent and the work that follows it, which is one run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Turn {
    /// The trace id under which the run is stored.
    pub run: String,
    /// The trace that the agent made for it, which is another if logs without a trace came first.
    pub trace: Option<String>,
    /// A hash of the agent's id for the prompt.
    pub prompt: Option<String>,
    pub prompted_at: Option<Timestamp>,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
}

impl Turn {
    /// The hash that the turn of an erased run has in place of a trace's id.
    pub fn stand_in(trace: &str) -> String {
        const START: &str = "e7a5ede7a5ede7a5";
        if trace.starts_with(START) { trace.to_owned() } else { format!("{START}{}", ExecutionId::of_trace(trace)) }
    }

    /// The same without its ids. It stays, or its later records would join the turn before it.
    pub fn erased(&self) -> Self {
        Self { run: Self::stand_in(&self.run), trace: self.trace.as_deref().map(Self::stand_in), ..self.clone() }
    }
}
