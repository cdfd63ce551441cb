//! How a span ended.

use watchdesk_model::{Status, StepKind};

use super::conventions::Fact;
use super::span::{STATUS_ERROR, STATUS_OK, Span};

/// Exceptions by which a framework stops to wait for a person.
const PAUSES: [&str; 3] = ["GraphInterrupt", "NodeInterrupt", "ApprovalRequired"];
/// Exceptions that only steer a run.
const JUMPS: [&str; 2] = ["ParentCommand", "CallDeferred"];

pub struct Outcome {
    pub status: Status,
    pub error: Option<String>,
    pub paused: bool,
    /// An exception was recorded on a span that did not fail.
    pub recovered: bool,
}

pub fn of(span: &Span, kind: StepKind) -> Outcome {
    let attributes = &span.attributes;
    let exception = span.events.iter().rfind(|event| event.name == "exception").map(|event| &event.attributes);
    let of_exception = |key| exception.and_then(|exception| exception.text(key));
    let error_type = attributes.text("error.type");
    let type_name = of_exception("exception.type").or_else(|| error_type.clone());
    // Without a type, a status message begins with it: `GraphInterrupt: ...` or `GraphInterrupt(...)`.
    let class = type_name.as_deref().or_else(|| span.status_message.split([':', '(']).next()).unwrap_or_default();
    let class = class.rsplit('.').next().unwrap_or(class);

    let interrupted = PAUSES.contains(&class);
    let steered = interrupted || JUMPS.contains(&class);
    let escaped = exception.and_then(|exception| exception.0.get("exception.escaped"));
    let failed = span.status_code == STATUS_ERROR
        || attributes.fact(Fact::Level).is_some_and(|level| level.eq_ignore_ascii_case("error"))
        || (span.status_code != STATUS_OK
            && (error_type.is_some() || escaped.is_some_and(|v| v == true || v == "True")));
    let status = match (failed && !steered, class) {
        (true, "CancelledError") => Status::Cancelled,
        (true, _) => Status::Failed,
        (false, _) if interrupted && kind == StepKind::Tool => Status::AwaitingApproval,
        (false, _) => Status::Completed,
    };
    let error = || {
        let thrown = || match (&type_name, of_exception("exception.message")) {
            (Some(name), Some(message)) => Some(format!("{name}: {message}")),
            (name, message) => message.or_else(|| name.clone()).map(String::from),
        };
        let said = Some(span.status_message.clone()).filter(|message| !message.trim().is_empty());
        said.or_else(|| attributes.fact(Fact::StatusMessage)).or_else(thrown)
    };
    Outcome {
        status,
        error: if failed && !steered { error() } else { None },
        paused: interrupted || awaits_approvals(span),
        recovered: exception.is_some() && !failed && !steered,
    }
}

/// pydantic-ai ends such a run normally, with the calls that wait as its result.
fn awaits_approvals(span: &Span) -> bool {
    span.attributes.structure("final_result").is_some_and(|result| {
        result["approvals"].as_array().is_some_and(|calls| calls.iter().any(|call| call.get("tool_name").is_some()))
    })
}
