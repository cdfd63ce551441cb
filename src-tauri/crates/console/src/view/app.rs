use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::query::QueryError;
use watchdesk_model::{Preferences, Timestamp, words};

use super::Access;

words! {
    ErrorCode {
        BadQuery = "bad_query",
        /// The input is at fault, and the same call would fail again.
        Invalid = "invalid",
        TooLarge = "too_large",
        NotFound = "not_found",
        /// The passphrase is wrong, or the role does not allow it.
        Refused = "refused",
        /// The database is locked or the disk is full. The same call may work later.
        Busy = "busy",
        /// A source could not be read.
        Source = "source",
        Internal = "internal",
    }
}

/// How every command fails.
#[derive(Debug, Clone, Serialize, TS)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
    pub query: Option<QueryError>,
}

/// The last request that reached the listener.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct LastRequest {
    pub at: Timestamp,
    /// Such as `POST /v1/traces`.
    pub route: String,
    pub accepted: bool,
    /// What was taken, or why not.
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct ListenerState {
    /// Where it listens, such as `127.0.0.1:4318`. Null while it does not.
    pub address: Option<String>,
    /// What senders must call in its place, under TLS or behind a proxy.
    pub url: Option<String>,
    /// Where it listens besides.
    pub other_addresses: Vec<String>,
    /// Why it goes without the usual port for gRPC.
    pub warning: Option<String>,
    /// Why it does not listen.
    pub problem: Option<String>,
    /// A free address to offer instead.
    pub alternative: Option<String>,
    /// Senders must present a token, because they do not call a loopback address.
    pub needs_token: bool,
    pub last_request: Option<LastRequest>,
}

words! {
    /// Where tokens are kept.
    SecretPlace {
        Keychain = "keychain",
        /// An owner-only file, because no keychain answered.
        File = "file",
    }
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct AppState {
    pub version: String,
    pub demo: bool,
    pub data_dir: String,
    pub preferences: Preferences,
    /// The zone in which every time is shown and every date is read.
    pub zone: String,
    pub system_zone: String,
    pub has_executions: bool,
    /// Records that search does not cover yet.
    pub unindexed: u64,
    pub listener: ListenerState,
    pub secrets: SecretPlace,
    pub access: Access,
    /// The gate's switch is on.
    pub denies_all_calls: bool,
    /// Without its log.
    pub database_bytes: u64,
    pub alarm: Option<Alarm>,
}

/// What is yet to be done, for monitoring.
pub struct Backlog {
    pub unindexed: u64,
    /// The requests that wait for a person.
    pub waiting: u64,
    pub waiting_since: Option<Timestamp>,
    pub database_bytes: u64,
}

/// Why nothing can be stored just now, or soon, or why alerts do not arrive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Alarm {
    pub title: String,
    pub advice: String,
    /// Everything is still being stored.
    pub is_warning: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Backup {
    pub bytes: u64,
}

/// A record that was left out, while the rest was kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Rejection {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub cause: String,
}

impl std::fmt::Display for Rejection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

/// An import or a push so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ImportReport {
    /// The file being read.
    pub file: Option<String>,
    pub bytes_read: u64,
    /// Null for a stream.
    pub bytes_total: Option<u64>,
    pub executions: u64,
    pub steps: u64,
    pub log_records: u64,
    /// The log records in files that belong to no run, such as an application's ordinary ones.
    pub log_records_left_out: u64,
    /// Left out because an admin erased them.
    pub erased: u64,
    pub rejected: u64,
    /// The spans or log records among what was rejected, which an OTLP sender is told.
    pub rejected_spans: u64,
    /// The first thousand.
    pub rejections: Vec<Rejection>,
    pub done: bool,
}
