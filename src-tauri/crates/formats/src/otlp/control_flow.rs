//! The exceptions and words by which frameworks steer a run. None of them is a failure.

use super::conventions::Fact;
use super::span::{Attributes, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// To wait for a person.
    Pause,
    /// The work goes on elsewhere, or is done.
    Jump,
    /// Someone called the work off.
    Cancel,
}

use Flow::{Cancel, Jump, Pause};

/// Exceptions' classes without their modules, and errors' codes.
const CLASSES: &[(Flow, &[&str])] = &[
    // Python, Starlette and gRPC
    (Cancel, &["CancelledError", "GeneratorExit", "KeyboardInterrupt", "ClientDisconnect", "Cancelled", "CANCELLED"]),
    (Jump, &["StopIteration", "StopAsyncIteration"]),
    // JavaScript, axios, Next.js, and the clients of OpenAI and Anthropic
    (Cancel, &["AbortError", "ABORT_ERR", "CanceledError", "ERR_CANCELED", "ResponseAborted", "APIUserAbortError"]),
    (Jump, &["NEXT_REDIRECT"]),
    // .NET, Java and Kotlin
    (Cancel, &["OperationCanceledException", "TaskCanceledException", "CancellationException", "Canceled"]),
    (Cancel, &["InterruptedException", "ClientAbortException", "JobCancellationException"]),
    // LangGraph. Langfuse keeps only an exception's text, which begins with an `Interrupt` or a `Command`.
    (Pause, &["GraphInterrupt", "NodeInterrupt", "Interrupt"]),
    (Jump, &["ParentCommand", "Command", "GraphBubbleUp"]),
    (Cancel, &["GraphDrained", "UserInterrupt", "UserRollback"]),
    // pydantic-ai
    (Pause, &["ApprovalRequired"]),
    (Jump, &["CallDeferred", "SkipModelRequest", "RetryModelRequest", "SkipToolValidation", "SkipToolExecution"]),
    (Cancel, &["RunCancelled"]),
    // LlamaIndex
    (Jump, &["WorkflowDone", "WaitingForEvent"]),
    (Cancel, &["WorkflowCancelledByUser"]),
    // Agno
    (Jump, &["StopAgentRun", "RetryAgentRun"]),
    (Cancel, &["RunCancelledException"]),
    // Microsoft's Agent Framework
    (Pause, &["WorkflowInterrupted"]),
    (Jump, &["MiddlewareTermination"]),
    // Strands, Google's ADK, CrewAI and Haystack
    (Pause, &["InterruptException", "NodeInterruptedError", "HumanFeedbackPending", "BreakpointException"]),
    // Genkit
    (Pause, &["GenkitInterrupt", "ToolInterruptError"]),
    // smolagents and OpenAI's Agents SDK
    (Jump, &["FinalAnswerException"]),
    (Cancel, &["MCPToolCancellationError"]),
    // LiveKit and Streamlit
    (Jump, &["StopResponse", "RerunException", "StopException"]),
    // Temporal
    (Jump, &["ContinueAsNewError", "ContinueAsNew"]),
    (Cancel, &["CancelledFailure", "CanceledFailure"]),
];

/// Types that leave it to the message to say what happened.
const GENERAL: [&str; 6] = ["Exception", "Error", "DOMException", "_OTHER", "errorString", "wrapError"];
/// How the message of a cancellation ends, where it has no class: in JavaScript, Go and .NET.
const CANCEL_MESSAGES: [&str; 8] = [
    "operation was aborted",
    "request was aborted",
    "user aborted a request",
    "signal is aborted without reason",
    "context canceled",
    "task was canceled",
    "operation was canceled",
    "cancelled by user",
];
/// The whole message of one in LangChain and LangGraph for JavaScript.
const ABORT_MESSAGES: [&str; 2] = ["Aborted", "Abort"];
/// A time limit is enforced by cancelling, and is a failure all the same.
const TIMEOUTS: [&str; 3] = ["timeout", "timed out", "deadline"];
/// OpenInference's event on a LlamaIndex workflow.
const CANCEL_EVENT: &str = "span.cancelled";

/// What an error is, by its types and by its messages.
pub fn of_error(types: &[&str], messages: &[&str]) -> Option<Flow> {
    // JavaScript gives a `DOMException`'s number as its type.
    let is_general = |name: &&str| GENERAL.contains(&class(name)) || name.bytes().all(|byte| byte.is_ascii_digit());
    let lines = || messages.iter().filter_map(|message| message.trim_start().lines().next());
    let by_message = || lines().find_map(of_message).filter(|_| types.iter().all(is_general));
    let flow = types.iter().find_map(|name| of_class(name)).or_else(by_message)?;
    let is_timeout = |line: String| TIMEOUTS.iter().any(|word| line.contains(word));
    (flow != Cancel || !lines().map(str::to_ascii_lowercase).any(is_timeout)).then_some(flow)
}

/// What a span says in an attribute or an event of its framework's own.
pub fn declared(span: &Span) -> Option<Flow> {
    let attributes = &span.attributes;
    let by_word = || match attributes.fact(Fact::Ending)?.to_ascii_lowercase().as_str() {
        "cancelled" | "canceled" | "interrupted" | "aborted" => Some(Cancel),
        "suspended" => Some(Pause),
        _ => None,
    };
    let is_cancelled = || span.events.iter().any(|event| event.name == CANCEL_EVENT);
    let by_class = attributes.fact(Fact::StopClass).map(|name| of_class(&name).unwrap_or(Cancel));
    by_class.or_else(by_word).or_else(|| is_cancelled().then_some(Cancel))
}

/// pydantic-ai ends such a run normally, with the calls that wait as its result.
pub fn awaits_approvals(attributes: &Attributes) -> bool {
    attributes.structure("final_result").is_some_and(|result| {
        result["approvals"].as_array().is_some_and(|calls| calls.iter().any(|call| call.get("tool_name").is_some()))
    })
}

fn class(type_name: &str) -> &str {
    type_name.rsplit(['.', '$']).next().unwrap_or(type_name)
}

fn of_class(type_name: &str) -> Option<Flow> {
    CLASSES.iter().find(|(_, names)| names.contains(&class(type_name))).map(|(flow, _)| *flow)
}

/// A message may begin with its class: `GraphInterrupt: ...` or `GraphInterrupt(...)`.
fn of_message(line: &str) -> Option<Flow> {
    let line = line.trim_start_matches(['(', '[']);
    let (lead, rest) = line.split_at(line.find([':', '(']).unwrap_or(line.len()));
    // These two are also plain words, as in `Command: not found`.
    let is_class = !lead.contains(' ') && (rest.starts_with('(') || !["Command", "Interrupt"].contains(&lead));
    let sentence = line.trim_end_matches(['.', ' ']).to_ascii_lowercase();
    let is_cancel = ABORT_MESSAGES.contains(&line.strip_prefix("Error: ").unwrap_or(line))
        || CANCEL_MESSAGES.iter().any(|end| sentence.ends_with(end));
    of_class(lead).filter(|_| is_class).or(is_cancel.then_some(Cancel))
}
