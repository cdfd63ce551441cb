use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::conversation::ConversationRow;
use watchdesk_model::{Summary, Timestamp};

use super::MessageView;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ConversationView {
    pub row: ConversationRow,
    pub tokens: Option<u64>,
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    pub cost_estimated: bool,
    pub cost_partial: bool,
    /// The query that lists its executions.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Attachment {
    pub name: String,
    pub media_type: Option<String>,
    pub bytes: Option<u64>,
    /// It was downloaded just before the run.
    pub deferred: bool,
}

/// What is known of the message that set off a run.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Inbound {
    pub sender: Option<String>,
    /// A group, or the person in a direct message.
    pub venue: Option<String>,
    /// The sender proved that they own the identity that they were matched to.
    pub sender_verified: Option<bool>,
    /// The messaging provider vouched for the message's origin.
    pub provider_vouched: Option<bool>,
    pub reactions: Vec<String>,
    pub attachments: Vec<Attachment>,
    /// The provider's time, which is no part of the latency.
    pub sent_at: Option<Timestamp>,
    pub received_at: Option<Timestamp>,
    /// From receipt to reply.
    pub latency_ms: Option<u64>,
}

/// One execution's part of a transcript.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Turn {
    pub execution: Summary,
    /// Oldest first, without those that it only repeats.
    pub messages: Vec<MessageView>,
    /// How many of its messages earlier turns hold.
    pub repeated: u32,
    pub inbound: Option<Inbound>,
    pub delivery_status: Option<String>,
}
