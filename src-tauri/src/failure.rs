//! How a command fails, here or on a server.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use watchdesk_console::{Error, view};

/// There is no session on the server.
pub const SIGNED_OUT: &str = "signed_out";
/// No Watchdesk answered.
pub const UNREACHABLE: &str = "unreachable";

pub type Answer<T> = Result<T, Failure>;

/// A [`view::Failure`], whose code may also be one of the above.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
    query: Value,
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), query: Value::Null }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let view::Failure { code, message, query } = error.into();
        Self { code: code.to_string(), message, query: json!(query) }
    }
}
