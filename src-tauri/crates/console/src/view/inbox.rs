use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::provenance::{Appearance, Quote, RecordGap, TracedValue};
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
    /// The last one. While the request is open and has a first approval, it is what that approved.
    pub decision: Option<DecisionView>,
    /// The first approval can be agreed to. After a restart, protected values that were typed for it are gone.
    pub can_agree: bool,
    /// The request that took its place when its content changed.
    pub replaced_by: Option<ExecutionId>,
    pub execution: Option<Summary>,
    /// The run's last steps up to the request, and its first ones after the decision.
    pub steps_before: Vec<TraceRow>,
    pub steps_after: Vec<TraceRow>,
}

/// What came before a request, in its run and in the conversation's earlier turns.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct RequestContext {
    /// The person's last messages, oldest first.
    pub asked: Vec<Quote>,
    pub last_words: Option<Quote>,
    /// The latest, oldest first.
    pub results: Vec<ResultView>,
    /// Where each value of the calls' arguments first appeared.
    pub values: Vec<TracedValue>,
    /// How many more values there are.
    pub untraced: u32,
    /// What the record lacks. With a gap, no value is said to appear nowhere.
    pub gap: Option<RecordGap>,
    pub has_system_prompt: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ResultView {
    /// Of a long one, the start as text.
    pub result: JsonNode,
    pub is_error: bool,
    pub place: Appearance,
}

/// What the rules ask of whoever approves a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ApprovalRule {
    pub people: u8,
    /// Such as "two admins".
    pub needs: String,
    /// In the words of the audit log.
    pub rules: Vec<String>,
    /// A rule for one source holds only because the sender's token fixes none.
    pub is_from_any_source: bool,
    /// Why the caller's approval would not count.
    pub objection: Option<String>,
    /// The first approval is the caller's.
    pub is_first: bool,
    /// Says so if too few people could approve.
    pub shortage: Option<String>,
}

/// The other people who have a request open.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Viewers {
    pub id: ExecutionId,
    pub names: Vec<String>,
}

/// The latest requests for one of a request's tools that are no longer open, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct RecentRequests {
    pub tool: String,
    pub requests: Vec<RecentRequest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct RecentRequest {
    pub row: RequestRow,
    /// What was decided for this tool's call, if anything was.
    pub verb: Option<Verb>,
    /// The start of the call's arguments, and of the reason for rejecting it.
    pub arguments: Option<String>,
    pub reason: Option<String>,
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
    Verdicts {
        verdicts: Vec<VerdictDraft>,
    },
    Text {
        text: String,
    },
    Json {
        json: String,
    },
    Accept,
    Decline,
    Cancel,
    Skip,
    /// Exactly what the first of two people approved, by the id of that approval.
    Agree {
        approval: String,
    },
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
