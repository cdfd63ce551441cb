use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::Timestamp;

/// A sender's token, without the token itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct TokenRow {
    pub name: String,
    /// What it sends is filed under this. Null for the default token, whose senders name their own.
    pub source: Option<String>,
    /// Null for the default token, until it is replaced.
    pub created_at: Option<Timestamp>,
    /// Another process may see it up to a minute behind.
    pub last_used_at: Option<Timestamp>,
}

/// It is shown once.
#[derive(Serialize, TS)]
pub struct NewToken {
    pub name: String,
    pub source: String,
    pub token: String,
}
