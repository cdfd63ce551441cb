use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::request::{RequestRow, Verb};
use watchdesk_model::{ExecutionId, Risk, Summary, words};

use super::{JsonNode, TraceRow};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct CallView {
    pub tool: String,
    pub description: Option<String>,
    pub risk: Option<Risk>,
    pub verbs: Vec<Verb>,
    /// Whole: nothing is left out.
    pub arguments: JsonNode,
    /// The start for an edit: indented JSON in plain text, with labels for masks and escapes for invisible characters.
    /// A label that is left as it is stands for its original value.
    pub json: String,
    /// What edited arguments must fit.
    pub schema: Option<JsonNode>,
}

/// One difference that an edit makes.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Change {
    /// Which call, from 0.
    pub call: u32,
    pub path: String,
    pub before: Option<JsonNode>,
    pub after: Option<JsonNode>,
}

/// A decision as it was, or would be, sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct DecisionView {
    pub verbs: Vec<Verb>,
    /// For each call: the reason of a rejection, or the text of a response.
    pub texts: Vec<Option<String>>,
    pub changes: Vec<Change>,
    pub answer: Option<JsonNode>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct RequestView {
    pub row: RequestRow,
    /// Its source does not say when it was asked, so the row's time is when it was first seen.
    pub undated: bool,
    /// The name of the server, if an MCP gate asks.
    pub gate: Option<String>,
    pub message: Option<String>,
    /// Whatever else the agent showed.
    pub value: Option<JsonNode>,
    pub calls: Vec<CallView>,
    /// For a question.
    pub verbs: Vec<Verb>,
    /// With a schema, the answer is JSON that must fit it. Without one, it is free text or any JSON.
    pub schema: Option<JsonNode>,
    pub url: Option<String>,
    pub warning: Option<String>,
    /// Why it cannot be answered from here.
    pub elsewhere: Option<String>,
    pub elsewhere_url: Option<String>,
    /// Each is a label and a text.
    pub facts: Vec<(String, String)>,
    pub masked_values: u32,
    pub decision: Option<DecisionView>,
    /// The request that took its place when its content changed.
    pub replaced_by: Option<ExecutionId>,
    pub execution: Option<Summary>,
    /// The run's last steps up to the request, and its first ones after the decision.
    pub steps_before: Vec<TraceRow>,
    pub steps_after: Vec<TraceRow>,
}

/// A verdict as typed.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum VerdictDraft {
    Approve,
    Edit { json: String },
    Reject { reason: String },
    Respond { message: String },
}

/// A decision as typed. JSON comes as text, so that numbers keep their digits. All text is plain: the label of one of
/// the request's masks stands for the value behind it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Draft {
    Verdicts { verdicts: Vec<VerdictDraft> },
    Text { text: String },
    Json { json: String },
    Accept,
    Decline,
    Cancel,
    Skip,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Problem {
    /// Whose edit it is about, from 0.
    pub call: Option<u32>,
    /// A JSON Pointer into the answer or the arguments; for a missing field, the field's own.
    pub path: String,
    pub message: String,
}

/// The step before sending.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Review {
    /// It can be sent only if there are none.
    pub problems: Vec<Problem>,
    pub decision: DecisionView,
    /// It lets a high-risk call run, so sending needs `confirmed`.
    pub needs_confirmation: bool,
}

/// A request as it was on screen.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
pub struct Seen {
    pub id: ExecutionId,
    pub digest: String,
}

words! {
    /// What a person can do about an unknown outcome.
    Resolution {
        CheckAgain = "check_again",
        /// Take it as arrived.
        Delivered = "delivered",
        /// Take it as lost, and open the request for a new decision. If it did arrive, the agent may act twice.
        /// A gate's request is withdrawn instead, since no call waits for it any more.
        Reopen = "reopen",
    }
}
