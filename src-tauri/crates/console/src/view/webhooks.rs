use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::alert::{WebhookConfig, WebhookState};

use super::Health;

/// A webhook without its URL and its signing secret.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Webhook {
    #[serde(flatten)]
    pub config: WebhookConfig,
    /// By the last attempt.
    pub health: Health,
    #[serde(flatten)]
    pub state: WebhookState,
    /// Alerts that are yet to be delivered.
    pub queued: u64,
}

/// What came of sending a test message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct WebhookTest {
    pub delivered: bool,
    /// The HTTP status, if an answer came.
    pub status: Option<u16>,
    pub message: String,
}
