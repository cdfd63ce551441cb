use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::{Summary, Timestamp, words};

/// How to connect one framework. Backticks in `note` enclose code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Guide {
    pub name: String,
    pub label: String,
    pub parts: Vec<GuidePart>,
    pub note: Option<String>,
}

words! {
    GuidePartKind {
        Install = "install",
        Environment = "environment",
        Python = "python",
        JavaScript = "javascript",
        Settings = "settings",
    }
}

/// Lines to copy, in plain text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct GuidePart {
    pub kind: GuidePartKind,
    /// Where they go.
    pub title: String,
    pub text: String,
}

/// What the latest senders sent, and what was turned away.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Arrivals {
    pub senders: Vec<Sender>,
    pub refusals: Vec<RefusedRequests>,
}

/// A source of traces.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Sender {
    /// The run that it is judged by.
    pub run: Summary,
    pub gaps: Vec<Gap>,
}

words! {
    GapKind {
        /// The run may well be under way.
        NoRootYet = "no_root_yet",
        NoRoot = "no_root",
        NoModelCalls = "no_model_calls",
        NoContent = "no_content",
        NoTokens = "no_tokens",
        NoModelName = "no_model_name",
        NoPrice = "no_price",
    }
}

/// Something that a sender's runs lack.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Gap {
    pub kind: GapKind,
    /// It will stay until somebody changes something. The others may be as they should.
    pub needs_action: bool,
    pub title: String,
    /// Plain text, in which backticks enclose code.
    pub advice: String,
}

/// The requests that the listener refused for one cause.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct RefusedRequests {
    pub route: String,
    pub message: String,
    pub count: u64,
    pub last_at: Timestamp,
}
