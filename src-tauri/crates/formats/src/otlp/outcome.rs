//! How a span ended.

use serde_json::Value;
use watchdesk_model::{Status, Step, StepKind};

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
    let is_ok = span.status_code == STATUS_OK;
    // A span that is marked ok got over its cancellation, as when a reader closes a stream that it has read.
    let thrown = control_flow::of_error(&types, &messages);
    let flow = control_flow::declared(span).or(thrown.filter(|flow| *flow != Flow::Cancel || !is_ok));

    let escaped = exception.and_then(|exception| exception.0.get("exception.escaped"));
    let failed = span.status_code == STATUS_ERROR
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

/// A framework that hands a tool's error to the model often ends the span as ok.
pub fn fail_by_result(step: &mut Step) {
    if step.kind == StepKind::Tool && step.status == Status::Completed && step.output.as_ref().is_some_and(is_error) {
        step.status = Status::Failed;
        // Its text stays in the output, where the rules for that place cover it.
        step.error = Some("The tool returned an error.".to_owned());
    }
}

fn is_error(result: &Value) -> bool {
    /// LangChain's messages are traced inside these.
    const ENVELOPES: [&str; 3] = ["output", "data", "kwargs"];
    // Any record may have a status, such as that of a job which the tool looked up.
    let is_failed_message = |value: &Value| {
        value["status"] == "error" && ["tool_call_id", "toolUseId"].iter().any(|id| value.get(id).is_some())
    };
    let says_something = |error: &Value| error.as_str().map_or(error.is_object(), |text| !text.trim().is_empty());
    std::iter::successors(Some(result), |value| ENVELOPES.iter().find_map(|key| value.get(key))).any(is_failed_message)
        || ["isError", "is_error"].iter().any(|key| result[key] == true)
        || (result.as_object().is_some_and(|fields| fields.len() == 1) && says_something(&result["error"]))
}
