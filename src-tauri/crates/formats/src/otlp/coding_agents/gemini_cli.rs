//! Gemini CLI. Each of its calls is a trace of its own, and only its logs count the cached and the thinking tokens.

use serde_json::{Value, json};
use watchdesk_model::Step;
use watchdesk_model::logs::LogPart;

use super::{ARGUMENTS, OPERATION, RESULT, Usage, cancel, fail, plus};
use crate::otlp::logs::record::{Reading, Record};
use crate::otlp::span::{Span, unpacked};

pub const NAME: &str = "gemini-cli";
pub const TURN_SPANS: [&str; 2] = ["user_prompt", "system_prompt"];
const DETAILS: &str = "gen_ai.client.inference.operation.details";
const ROLE: &str = "role";
/// Stands between the session and the prompt's number in a prompt's id.
const PROMPT_MARK: &str = "########";

pub fn span(span: &mut Span, service: &str) -> Option<&'static str> {
    (service == NAME || span.attributes.0.get("gen_ai.agent.name").is_some_and(|name| name == NAME)).then_some(())?;
    match &*span.attributes.first_text(&[OPERATION])? {
        "tool_call" => open_tool_call(span),
        "llm_call" | "agent_call" | "user_prompt" | "system_prompt" | "schedule_tool_calls" => {}
        _ => return None,
    }
    Some(NAME)
}

/// The span has the scheduler's whole state, and is marked ok whatever became of the call.
fn open_tool_call(span: &mut Span) {
    let state = |key| span.attributes.structure(key).map(|state| state.into_owned()).unwrap_or_default();
    let (request, call) = (state("gen_ai.input.messages"), state("gen_ai.output.messages"));
    let response = &call["response"]["responseParts"][0]["functionResponse"]["response"];
    span.attributes.add(ARGUMENTS, request.get("args").cloned());
    span.attributes.add(RESULT, (!response.is_null()).then(|| response.clone()));
    match call["status"].as_str() {
        Some("error") => fail(span, response["error"].as_str().map(str::to_owned)),
        Some("cancelled") => cancel(span),
        _ => {}
    }
}

pub fn record(record: &mut Record, service: &str) -> Option<Reading> {
    let is_details = record.name == DETAILS && (service == NAME || record.attributes.has("installation.id"));
    let name = record.name.strip_prefix("gemini_cli.").or(is_details.then_some(DETAILS))?;
    let attributes = &record.attributes;
    let mut reading = match name {
        "user_prompt" => super::prompt(record),
        "api_request" => {
            let input = record.attributes.content("request_text").map(unpacked);
            Reading { input, ..super::model_call(record, LogPart::Request) }
        }
        "api_response" => response(record),
        "api_error" => {
            let mut reading = super::model_call(record, LogPart::Call);
            reading.span.attributes.add("error.type", attributes.first_text(&["error.type"]));
            fail(&mut reading.span, attributes.first_text(&["error.message", "error"]));
            reading
        }
        DETAILS => details(record),
        "tool_call" => {
            let mut reading = super::tool_call(record, LogPart::Call, attributes.first_text(&["function_name"]), None);
            if attributes.text("decision").is_some_and(|word| word == "reject") {
                cancel(&mut reading.span);
            }
            Reading { input: record.attributes.content("function_args").map(unpacked), ..reading }
        }
        _ => super::event(),
    };
    reading.span.attributes.add(ROLE, record.attributes.first_text(&[ROLE]).filter(|_| reading.part != LogPart::Event));
    Some(reading)
}

fn response(record: &mut Record) -> Reading {
    let count = |name: &str| record.attributes.count(&format!("{name}_token_count"));
    let usage = Usage {
        input: plus(count("input"), &[count("tool")]),
        output: plus(count("output"), &[count("thoughts")]),
        cached: count("cached_content"),
        cache_write: None,
        reasoning: count("thoughts"),
    };
    let mut reading = super::model_call(record, LogPart::Call);
    usage.write(&mut reading.span.attributes);
    Reading { output: record.attributes.content("response_text").map(unpacked).map(answer), ..reading }
}

/// One message from the pieces of a stream.
fn answer(response: Value) -> Value {
    let pieces = response.as_array().map_or(std::slice::from_ref(&response), Vec::as_slice);
    let mut parts: Vec<Value> = Vec::new();
    for part in pieces.iter().filter_map(|piece| piece["candidates"][0]["content"]["parts"].as_array()).flatten() {
        let before = parts.last_mut().filter(|last| last["thought"] == part["thought"]);
        match (before.and_then(|last| last.get_mut("text")), part["text"].as_str()) {
            (Some(Value::String(text)), Some(more)) => text.push_str(more),
            _ => parts.push(part.clone()),
        }
    }
    if parts.is_empty() { super::assistant(response) } else { json!([{"role": "model", "parts": parts}]) }
}

/// These repeat the records above, so they add the system's instructions and no tokens.
fn details(record: &mut Record) -> Reading {
    let has_ended =
        record.attributes.has("gen_ai.response.model") || record.attributes.has("gen_ai.usage.input_tokens");
    let mut content = |key| record.attributes.content(key).map(unpacked);
    let (mut input, output) = (content("gen_ai.input.messages"), content("gen_ai.output.messages"));
    if let Some(Value::Array(messages)) = &mut input {
        let system = content("gen_ai.system_instructions").map(|parts| json!({"role": "system", "parts": parts}));
        messages.splice(..0, system);
    }
    Reading { input, output, ..super::model_call(record, if has_ended { LogPart::Details } else { LogPart::Request }) }
}

pub fn is_side_call(step: &Step) -> bool {
    super::text(step, super::MARK) == Some(NAME) && super::text(step, ROLE).is_some_and(|role| role != "main")
}

/// Whether an id is surely that of a user's prompt. Subagents and helpers make up their own.
pub fn is_users_prompt(id: &str, session: &str) -> bool {
    id == session || id.rsplit_once(PROMPT_MARK).is_some_and(|(_, number)| number.parse::<u64>().is_ok())
}
