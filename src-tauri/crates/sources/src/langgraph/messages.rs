//! LangChain's messages, which are the only record of model and tool calls in a thread's history.

use serde_json::{Map, Value};
use watchdesk_formats::usage::Usage;
use watchdesk_model::{Status, Step, StepKind};

/// The messages in a state or in a node's result.
pub fn of(values: &Value) -> Vec<&Value> {
    let written = &values["messages"];
    // A node that wrote to the channel several times has each write listed.
    let writes = written["$writes"].as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
    let each = writes.iter().flat_map(|write| write.as_array().map_or(std::slice::from_ref(write), Vec::as_slice));
    each.filter(|message| !message.is_null()).collect()
}

/// A node may hand back messages that it was given.
pub fn is_among(message: &Value, others: &[&Value]) -> bool {
    match message["id"].as_str() {
        Some(id) => others.iter().any(|other| other["id"] == id),
        None => others.contains(&message),
    }
}

/// Whether `kept` is `given` as the state holds it. A message gets its id only there, if it came without one.
pub fn is_same(given: &Value, kept: &Value) -> bool {
    let agree = |key: &str| given[key] == kept[key];
    match ["id", "tool_call_id"].into_iter().find(|key| given[key].is_string()) {
        Some(key) => agree(key),
        None => agree("content") && agree("usage_metadata") && tool_calls(given).len() == tool_calls(kept).len(),
    }
}

/// A node can also write an `ai` message itself, which has none of a model's marks.
pub fn is_from_model(message: &Value) -> bool {
    message["type"] == "ai"
        && (message["usage_metadata"].is_object()
            || message["response_metadata"].as_object().is_some_and(|said| !said.is_empty())
            || message["id"].as_str().is_some_and(|id| id.starts_with("lc_run") || id.starts_with("run-")))
}

pub fn tool_calls(message: &Value) -> &[Value] {
    message["tool_calls"].as_array().map_or(&[], Vec::as_slice)
}

/// The last request for tools, less the calls that have a result.
pub fn open_calls<'a>(messages: &[&'a Value]) -> Vec<&'a Value> {
    let Some(at) = messages.iter().rposition(|message| message["type"] == "ai") else { return Vec::new() };
    let answered = |call: &Value| messages[at + 1..].iter().any(|message| message["tool_call_id"] == call["id"]);
    tool_calls(messages[at]).iter().filter(|call| !answered(call)).collect()
}

pub fn model_step(message: &Value, received: &[&Value]) -> Step {
    let (usage, said) = (&message["usage_metadata"], &message["response_metadata"]);
    let model = text(&said["model_name"]).or_else(|| text(&said["model"]));
    let mut step = Step {
        kind: StepKind::Model,
        name: model.clone().unwrap_or_else(|| "model".to_owned()),
        status: Status::Completed,
        provider: text(&said["model_provider"]),
        model,
        input: Some(received.iter().copied().cloned().collect()),
        output: Some(Value::Array(vec![message.clone()])),
        ..Step::default()
    };
    // OpenRouter's cost is only in the provider's own object.
    let cost = Usage::of_raw_object(&said["token_usage"]).cost;
    Usage { cost, ..Usage::of_object(usage) }.fill(&mut step);
    step
}

/// A tool call that has no result yet.
pub fn call_step(call: &Value) -> Step {
    Step {
        kind: StepKind::Tool,
        name: text(&call["name"]).unwrap_or_else(|| "tool".to_owned()),
        input: call.get("args").cloned(),
        attributes: call.get("id").map(|id| ("tool_call_id".to_owned(), id.clone())).into_iter().collect::<Map<_, _>>(),
        ..Step::default()
    }
}

/// `edit` is the call as a reviewer changed it. The model's message keeps the original.
pub fn tool_step(message: &Value, earlier: &[&Value], edit: Option<&Value>) -> Step {
    let mut calls = earlier.iter().rev().flat_map(|message| tool_calls(message));
    let mut step = call_step(calls.find(|call| call["id"] == message["tool_call_id"]).unwrap_or(&Value::Null));
    if let Some(edit) = edit {
        step.attributes.extend(step.input.take().map(|asked| ("requested_arguments".to_owned(), asked)));
        step.input = edit.get("args").cloned();
        step.warning = Some("A reviewer changed this call before it ran.".to_owned());
    }
    if !message["artifact"].is_null() {
        step.attributes.insert("artifact".to_owned(), message["artifact"].clone());
    }
    let rejected = message["additional_kwargs"]["lc_data"]["decision"] == "reject";
    let failed = message["status"] == "error" && !rejected;
    Step {
        name: text(&message["name"]).unwrap_or(step.name),
        status: match (rejected, failed) {
            (true, _) => Status::Cancelled,
            (_, true) => Status::Failed,
            _ => Status::Completed,
        },
        error: prose(message).filter(|_| failed),
        output: message.get("content").map(structured),
        ..step
    }
}

/// A tool's structured result is stored as JSON text.
fn structured(content: &Value) -> Value {
    let json = content.as_str().filter(|text| text.starts_with(['{', '[']));
    json.and_then(watchdesk_formats::json::embedded).unwrap_or_else(|| content.clone())
}

pub fn prose(message: &Value) -> Option<String> {
    let Value::Array(blocks) = &message["content"] else { return text(&message["content"]) };
    let said = |block: &Value| text(block).or_else(|| text(&block["text"]).filter(|_| block["type"] == "text"));
    blocks.iter().filter_map(said).reduce(|all, next| all + "\n\n" + &next)
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
