//! Codex. Its spans are those of its own functions, and only a few of them are calls.

use watchdesk_model::logs::LogPart;

use super::{MODEL, OPERATION, TOOL_CALL_ID, TOOL_NAME, Usage, fail};
use crate::otlp::logs::record::{Reading, Record, Target};
use crate::otlp::span::{Span, unpacked};

pub const NAME: &str = "codex";
pub const TURN_SPAN: &str = "session_task.turn";
/// Its usage is on a span inside it.
const MODEL_SPAN: &str = "run_sampling_request";

pub fn span(span: &mut Span, service: &str) -> Option<&'static str> {
    // Each of its front ends names the service, as in `codex_exec`.
    let is_service = service.get(..NAME.len()).is_some_and(|start| start.eq_ignore_ascii_case(NAME));
    let attributes = &mut span.attributes;
    match span.name.as_str() {
        TURN_SPAN => {
            attributes.add(OPERATION, Some("invoke_agent"));
            attributes.add("gen_ai.agent.name", Some(NAME));
            attributes.copy("thread.id", "gen_ai.conversation.id");
        }
        MODEL_SPAN => {
            attributes.add(OPERATION, Some("chat"));
            attributes.add("gen_ai.agent.name", Some(NAME));
            attributes.copy("model", MODEL);
        }
        _ if !is_service => return None,
        _ if ["tool_name", "call_id", "aborted"].iter().all(|key| attributes.has(key)) => {
            attributes.add(OPERATION, Some("execute_tool"));
            attributes.copy("tool_name", TOOL_NAME);
            attributes.copy("call_id", TOOL_CALL_ID);
        }
        _ if attributes.has("code.module.name") || attributes.has("gen_ai.usage.input_tokens") => {
            let reasoning = attributes.count("codex.usage.reasoning_output_tokens");
            attributes.add("gen_ai.usage.reasoning.output_tokens", reasoning);
        }
        _ => return None,
    }
    attributes.copy("conversation.id", "gen_ai.conversation.id");
    Some(NAME)
}

pub fn record(record: &mut Record) -> Option<Reading> {
    let attributes = &record.attributes;
    let error = attributes.first_text(&["error.message", "error"]);
    let (tool, call) = (attributes.first_text(&["tool_name"]), attributes.first_text(&["call_id"]));
    let is_for_model =
        attributes.text("endpoint").is_none_or(|path| path.contains("responses") || path.contains("chat"));
    Some(match record.name.strip_prefix("codex.")? {
        "user_prompt" => super::prompt(record),
        "agent_response" => super::answer(record),
        "api_request" | "websocket_request" if is_for_model => {
            let status = ["http.response.status_code", "status"].iter().find_map(|key| attributes.count(key));
            let error = error.or_else(|| status.filter(|status| *status >= 400).map(|status| format!("http {status}")));
            if error.is_some() { failed(record, error) } else { super::model_call(record, LogPart::Request) }
        }
        "sse_event" | "websocket_event" if attributes.has("input_token_count") => {
            let mut reading = super::model_call(record, LogPart::Call);
            let usage = Usage {
                input: attributes.count("input_token_count"),
                output: attributes.count("output_token_count"),
                cached: attributes.count("cached_token_count"),
                cache_write: attributes.count("cache_write_token_count"),
                reasoning: attributes.count("reasoning_token_count"),
            };
            usage.write(&mut reading.span.attributes);
            reading
        }
        // A broken stream is logged for the piece, and once more for the response.
        "sse_event"
            if error.is_some() && attributes.text("event.kind").is_some_and(|kind| kind == "response.completed") =>
        {
            failed(record, error)
        }
        // There is one for each piece of a stream.
        "sse_event" | "websocket_event" if error.is_none() => Reading { target: Target::None, ..Reading::default() },
        "tool_decision" => {
            let is_refused =
                attributes.text("decision").is_some_and(|word| word.starts_with("denied") || word == "abort");
            super::decision(record, tool, call, is_refused)
        }
        "tool_result" => {
            let mut reading = super::tool_call(record, LogPart::Call, tool, call);
            reading.input = record.attributes.content("arguments").map(unpacked);
            reading.output = record.attributes.content("output").map(unpacked);
            reading
        }
        _ => super::event(),
    })
}

fn failed(record: &Record, error: Option<String>) -> Reading {
    let mut reading = super::model_call(record, LogPart::Call);
    fail(&mut reading.span, error);
    reading
}
