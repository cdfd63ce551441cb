//! Webhooks, and the kinds of alert that they are sent.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Timestamp, words};

/// This many failures in a row, which take about half a minute, are more than a hiccup.
const FAILING_FROM: u32 = 5;

words! {
    AlertKind {
        /// A question or an approval has begun to wait.
        Request = "request",
        /// One is near its deadline.
        Deadline = "deadline",
        /// A problem is new, or back again.
        Problem = "problem",
        SourceDown = "source_down",
        /// A saved view that notifies has new matches.
        ViewMatch = "view_match",
    }
}

words! {
    WebhookFormat {
        /// The message of Slack's incoming webhooks.
        Slack = "slack",
        /// JSON that is signed as Standard Webhooks describes.
        Signed = "signed",
    }
}

/// What a webhook is sent. It never holds the URL or the signing secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct WebhookConfig {
    pub name: String,
    pub format: WebhookFormat,
    pub kinds: Vec<AlertKind>,
    /// A PEM file of certificates to trust beside the system's.
    pub ca_file: Option<String>,
}

/// How sending to a webhook has gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct WebhookState {
    pub last_delivered_at: Option<Timestamp>,
    /// Null once a later message has been delivered.
    pub last_failure: Option<WebhookFailure>,
    /// Attempts in a row that failed, without tests.
    pub failures: u32,
    pub next_attempt_at: Option<Timestamp>,
    /// Alerts that were given up on, since the webhook was added.
    pub given_up: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct WebhookFailure {
    pub at: Timestamp,
    /// In Watchdesk's words, with nothing of the URL or the answer's body.
    pub message: String,
}

impl WebhookState {
    pub fn keeps_failing(&self) -> bool {
        self.failures >= FAILING_FROM
    }
}
