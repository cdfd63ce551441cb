//! Finds the messages in a list, a request or a response.
//!
//! Recursion is safe here: every reader enforces the nesting limit.

use serde_json::{Map, Value};

use super::{Content, DATA_ROLE, Message, field, is_empty, is_printed_object, message, parts};

/// Keys that hold the conversation itself.
const LISTS: [&str; 5] = ["messages", "contents", "choices", "generations", "candidates"];
/// Keys that may hold a conversation further in.
const ENVELOPES: [&str; 9] = ["inputs", "outputs", "input", "output", "update", "prompt", "message", "args", "kwargs"];
const INSTRUCTIONS: [&str; 5] = ["system", "instructions", "system_instruction", "systemInstruction", "system_prompt"];
/// Settings and bookkeeping, which are nobody's words.
#[rustfmt::skip]
const NOT_CONTENT: &[&str] = &[
    "model", "temperature", "top_p", "top_k", "n", "seed", "stop", "stream", "stream_options", "max_tokens",
    "max_completion_tokens", "max_output_tokens", "tools", "tool_choice", "parallel_tool_calls", "response_format",
    "id", "object", "type", "created", "created_at", "status", "usage", "usage_metadata", "usageMetadata",
    "service_tier", "system_fingerprint", "llm_output", "run", "tags", "metadata", "kwargs", "config", "index",
    "finish_reason", "finishReason", "logprobs",
];

pub fn read(payload: &Value) -> Option<Vec<Message>> {
    match payload {
        Value::Array(items) => list(items),
        Value::Object(fields) => message::read(payload).map(|one| vec![one]).or_else(|| wrapped(payload, fields)),
        _ => None,
    }
}

/// A list is a conversation if at least half of it is messages. The rest is shown as it is.
fn list(items: &[Value]) -> Option<Vec<Message>> {
    let read: Vec<_> =
        items.iter().map(|item| message::pair(item).map(|one| vec![one]).or_else(|| read(item))).collect();
    if read.iter().flatten().count() * 2 < items.len().max(1) {
        return None;
    }
    let or_other = |(read, item): (Option<Vec<Message>>, &Value)| read.unwrap_or_else(|| vec![data(item.clone())]);
    Some(read.into_iter().zip(items).flat_map(or_other).collect())
}

fn wrapped(payload: &Value, fields: &Map<String, Value>) -> Option<Vec<Message>> {
    let instructions = INSTRUCTIONS.into_iter().find(|key| field(payload, &[key]).is_some());
    let listed = LISTS.into_iter().find_map(|key| Some((key, under(key, fields.get(key)?)?)));
    let enveloped = || ENVELOPES.into_iter().find_map(|key| Some((key, read(fields.get(key)?)?)));
    // Plain text is a message only beside a model or its instructions. Elsewhere it is an argument.
    let prompted = || {
        let key = ["prompt", "input"].into_iter().find(|key| payload[key].is_string())?;
        let is_request = instructions.is_some() || fields.contains_key("model");
        is_request.then(|| (key, vec![Message::new("user", parts::read(&payload[key]))]))
    };
    let (key, mut messages) = listed.or_else(enveloped).or_else(prompted)?;
    if let Some(given) = instructions.map(|key| &payload[key]) {
        messages.insert(0, Message::new("system", parts::read(given.get("parts").unwrap_or(given))));
    }
    let is_left = |name: &str| name != key && Some(name) != instructions && !NOT_CONTENT.contains(&name);
    let left = fields.iter().filter(|(name, value)| is_left(name) && !is_empty(value));
    let left: Map<_, _> = left.map(|(name, value)| (name.clone(), value.clone())).collect();
    messages.extend((!left.is_empty()).then(|| data(left.into())));
    Some(messages)
}

fn under(key: &str, value: &Value) -> Option<Vec<Message>> {
    if matches!(key, "choices" | "generations" | "candidates") {
        return answers(value).filter(|messages| !messages.is_empty());
    }
    // LangGraph and Gemini take bare strings for a person's messages.
    let is_said = |text: &Value| text.as_str().is_some_and(|text| !is_printed_object(text));
    let said = |text: &Value| is_said(text).then(|| Message::new("user", parts::read(text)));
    let all_said = || value.as_array()?.iter().map(said).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
    let lone = || message::pair(value).or_else(|| said(value)).filter(|_| key == "messages").map(|one| vec![one]);
    read(value).or_else(lone).or_else(|| all_said().filter(|_| key == "messages"))
}

/// A model's alternatives, each of which holds a message or plain text.
fn answers(value: &Value) -> Option<Vec<Message>> {
    if let Value::Array(items) = value {
        return items.iter().map(answers).collect::<Option<Vec<_>>>().map(|lists| lists.concat());
    }
    let choice = value.get("kwargs").unwrap_or(value);
    let inside =
        field(choice, &["message", "delta", "content"]).and_then(|inside| message::read_as(inside, "assistant"));
    let plain = || choice.get("text").map(|text| Message::new("assistant", parts::read(text)));
    inside.or_else(plain).map(|one| vec![one])
}

fn data(value: Value) -> Message {
    Message::new(DATA_ROLE, vec![Content::Other(value)])
}
