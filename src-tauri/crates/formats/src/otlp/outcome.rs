//! How a span ended.

use watchdesk_model::{Status, StepKind};

use super::control_flow::{self, Flow};
use super::conventions::Fact;
use super::span::{STATUS_ERROR, STATUS_OK, Span};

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
    let (thrown_type, thrown_message) = (of_exception("exception.type"), of_exception("exception.message"));
    let (error_type, noted) = (attributes.text("error.type"), attributes.fact(Fact::StatusMessage));
    let said = Some(span.status_message.as_str()).filter(|message| !message.trim().is_empty());

    let types: Vec<_> = [thrown_type.as_deref(), error_type.as_deref()].into_iter().flatten().collect();
    let messages: Vec<_> = [said, noted.as_deref(), thrown_message.as_deref()].into_iter().flatten().collect();
    let threw_after_ok = exception.is_some() && attributes.fact(Fact::EarlyOk).is_some();
    let is_ok = span.status_code == STATUS_OK && !threw_after_ok;
    // A span that is marked ok got over its cancellation, as when a reader closes a stream that it has read.
    let thrown = control_flow::of_error(&types, &messages);
    let flow = control_flow::declared(span).or(thrown.filter(|flow| *flow != Flow::Cancel || !is_ok));

    let escaped = exception.and_then(|exception| exception.0.get("exception.escaped"));
    let failed = span.status_code == STATUS_ERROR
        || threw_after_ok
        || attributes.fact(Fact::Level).is_some_and(|level| level.eq_ignore_ascii_case("error"))
        || (!is_ok && (error_type.is_some() || escaped.is_some_and(|v| v == true || v == "True")));
    let status = match flow {
        Some(Flow::Cancel) => Status::Cancelled,
        Some(Flow::Pause) if kind == StepKind::Tool => Status::AwaitingApproval,
        Some(_) => Status::Completed,
        None if failed => Status::Failed,
        None if span.start_nanos > 0 && span.end_nanos == 0 && !is_ok => Status::Incomplete,
        None => Status::Completed,
    };
    let error = || {
        let thrown = || match (types.first().copied(), thrown_message.as_deref()) {
            (Some(name), Some(message)) => Some(format!("{name}: {message}")),
            (name, message) => message.or(name).map(String::from),
        };
        said.or(noted.as_deref()).map(String::from).or_else(thrown)
    };
    Outcome {
        status,
        error: if status == Status::Failed { error() } else { None },
        paused: flow == Some(Flow::Pause) || control_flow::awaits_approvals(attributes),
        recovered: exception.is_some() && !failed && flow.or(thrown).is_none(),
    }
}
