//! The executions that continue one another.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Summary;

/// Names a conversation. Pass it back unchanged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ConversationKey {
    pub source: String,
    /// Plain text, as `conversation:` takes it: a protected id is its fingerprint.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ConversationRow {
    pub key: ConversationKey,
    /// Of all agents.
    pub executions: u64,
    pub first: Summary,
    /// In a list for one agent, that agent's latest.
    pub latest: Summary,
}
