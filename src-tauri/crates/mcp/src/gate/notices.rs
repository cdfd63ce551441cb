//! What the gate tells an agent in the server's place. A model reads these, so each says whether the tool ran.

use rmcp::model::ErrorCode;
use serde_json::json;
use watchdesk_model::policy::Ground;

use super::link::Lost;
use crate::rpc::{CALL_TOOL, Reply};

const REPEAT: &str = "Repeat the call with exactly the same arguments";

/// Why a call does not run.
pub enum Refusal {
    Denied(Ground),
    /// With the person's reason, which may be empty.
    Rejected(String),
    Cancelled,
    Closing,
    /// A fault of the console's, as a sentence without its full stop.
    Failed(String),
}

impl Refusal {
    pub fn reason(&self) -> String {
        match self {
            Self::Denied(Ground::Switch) => "All calls are denied in Watchdesk at present.".to_owned(),
            Self::Denied(_) => "The policy in Watchdesk denies this tool.".to_owned(),
            Self::Rejected(reason) if reason.trim().is_empty() => "A person rejected it.".to_owned(),
            Self::Rejected(reason) => format!("A person rejected it: {reason}"),
            Self::Cancelled => "The agent cancelled it.".to_owned(),
            Self::Closing => "The connection ended.".to_owned(),
            Self::Failed(cause) => format!("{cause}."),
        }
    }

    pub fn reply(&self, method: &str) -> Reply {
        failure(method, &format!("This call has not run. {}", self.reason()))
    }

    /// For a call that the server has started.
    pub fn interruption(&self, method: &str) -> Reply {
        failure(method, &format!("This call was started and then stopped. {}", self.reason()))
    }
}

/// Only a tool's result can say that it failed. For another method, any result would read as success.
fn failure(method: &str, text: &str) -> Reply {
    match method {
        CALL_TOOL => Reply::result(&json!({"content": [{"type": "text", "text": text}], "isError": true})),
        _ => Reply::error(ErrorCode::INTERNAL_ERROR, text),
    }
}

/// `absence` says of the console why nobody can decide just now.
pub fn waiting(method: &str, absence: Option<&str>) -> Reply {
    let down = absence.map(|absence| format!(", which {absence} at present")).unwrap_or_default();
    let why = format!("It is waiting for a person's approval in Watchdesk{down}");
    failure(method, &format!("This call has not run. {why}. {REPEAT} to go on waiting."))
}

pub fn started() -> Reply {
    let text = format!("The server has started this call and has not finished. {REPEAT} to get its result");
    failure(CALL_TOOL, &format!("{text}; it will not run again."))
}

pub fn lost(lost: &Lost) -> Reply {
    let effect =
        if lost.may_have_run { "The call may have run, and was not repeated." } else { "The call has not run." };
    let own = || {
        Reply::error(ErrorCode::INTERNAL_ERROR, &format!("No answer: {}. {effect}", lost.cause.trim_end_matches('.')))
    };
    lost.refusal.clone().unwrap_or_else(own)
}
