use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::request::RequestId;
use watchdesk_model::start::{StartRow, Target};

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
