//! A platform that executions come from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Timestamp, words};

words! {
    /// Something that a kind of source can do.
    Ability {
        List = "list",
        Trace = "trace",
        Answer = "answer",
        Approve = "approve",
        Edit = "edit",
        Cancel = "cancel",
        Run = "run",
        /// A run is started on the draft or on the live version.
        Target = "target",
        /// It has drafts, but a run that is started from here is always the live version.
        LiveOnly = "live_only",
        /// A run can continue a conversation.
        Continue = "continue",
        /// A start can carry files.
        Attachments = "attachments",
        /// A start can say which end user it is for.
        ChatUser = "chat_user",
        /// A start can name the environment to run in.
        Environment = "environment",
        /// Its mapping can be tried on real answers.
        Preview = "preview",
    }
}

/// One setting that a kind of source declares.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Setting {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub placeholder: &'static str,
    pub required: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SourceKind {
    pub kind: &'static str,
    pub label: &'static str,
    pub description: &'static str,
    pub example_url: &'static str,
    /// What the connector was checked against.
    pub verified: &'static str,
    pub abilities: Vec<Ability>,
    pub settings: Vec<Setting>,
}

/// How to reach a source. It never holds a token.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SourceConfig {
    pub name: String,
    pub kind: String,
    pub url: String,
    /// The environment variable that holds the token.
    pub token_env: Option<String>,
    pub settings: BTreeMap<String, String>,
}

words! {
    /// Why a source could not be read.
    SourceErrorKind {
        Dns = "dns",
        Proxy = "proxy",
        Certificate = "certificate",
        Connection = "connection",
        Timeout = "timeout",
        Unauthorized = "unauthorized",
        Forbidden = "forbidden",
        RateLimited = "rate_limited",
        Server = "server",
        /// An answer that the platform would not give.
        Protocol = "protocol",
        Settings = "settings",
        /// The answer could not be stored.
        Storage = "storage",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SourceProblem {
    pub trouble: SourceErrorKind,
    /// The cause, and what to do about it.
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SyncProgress {
    pub fetched: u64,
    /// Listed so far and in need of fetching.
    pub found: u64,
}

/// A name under which executions were pushed or imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ReceivedSource {
    pub name: String,
    pub executions: u64,
    pub last_seen_at: Timestamp,
}
