//! One message.

use serde_json::Value;

use super::{Author, Content, Message, field, is_empty, parts, text};
use crate::Word;
use crate::lineage::scalar;

const BODIES: [&str; 4] = ["content", "parts", "contents", "text"];
const CALLS: [&str; 4] = ["tool_calls", "toolCalls", "invalid_tool_calls", "function_call"];

pub fn read(value: &Value) -> Option<Message> {
    if let Some(role) = value["role"].as_str() {
        // A record of a person with the role `admin` is not a message.
        let is_known = known_role(role).is_some();
        let has_body = BODIES.iter().chain(&CALLS).any(|key| value.get(key).is_some() && (is_known || *key != "text"));
        return has_body.then(|| body(value, role));
    }
    lang_chain(value).or_else(|| response_item(value))
}

/// Reads an object that is known to be a message, though it may not say whose.
pub fn read_as(value: &Value, role: &str) -> Option<Message> {
    read(value).or_else(|| field(value, &BODIES).or(field(value, &CALLS)).map(|_| body(value, role)))
}

/// LangChain's `["user", "text"]`.
pub fn pair(value: &Value) -> Option<Message> {
    let [role, content] = value.as_array()?.as_slice() else { return None };
    let role = known_role(role.as_str()?)?;
    // A list of roles is not a message.
    content.as_str().and_then(known_role).is_none().then(|| Message::new(role, parts::read(content)))
}

fn known_role(word: &str) -> Option<&'static str> {
    Some(match word.to_ascii_lowercase().trim_end_matches("chunk").trim_end_matches("message") {
        "system" | "developer" => "system",
        "user" | "human" => "user",
        "assistant" | "ai" | "model" => "assistant",
        "tool" | "function" => "tool",
        _ => return None,
    })
}

/// A constructor call, a `{type, data}` record, or a message's own fields.
fn lang_chain(value: &Value) -> Option<Message> {
    let (class, fields) = match value.get("lc") {
        Some(_) => (value["id"].as_array()?.last()?, value.get("kwargs")?),
        None => (value.get("type")?, value.get("data").filter(|data| data.is_object()).unwrap_or(value)),
    };
    fields.get("content")?;
    let role = fields["role"].as_str().or_else(|| known_role(class.as_str()?))?;
    Some(body(fields, role))
}

/// OpenAI's Responses API lists calls, results and reasoning beside the messages.
fn response_item(value: &Value) -> Option<Message> {
    let role = match value["type"].as_str()? {
        "reasoning" => "assistant",
        "function_call" | "custom_tool_call" => "assistant",
        "function_call_output" | "custom_tool_call_output" => "tool",
        _ => return None,
    };
    Some(Message::new(role, parts::read(value)))
}

fn body(value: &Value, role: &str) -> Message {
    let role = known_role(role).unwrap_or(role);
    let name = text(value, &["name"]);
    let content = field(value, &BODIES);
    let reasoning = text(value, &["reasoning_content", "reasoning"]);
    let reasoning = reasoning.or_else(|| text(&value["additional_kwargs"], &["reasoning_content"]));
    let mut parts: Vec<_> = reasoning.map(Content::Reasoning).into_iter().collect();
    parts.extend(content.map(parts::read).unwrap_or_default());
    parts.extend(text(value, &["refusal"]).map(Content::Text));

    let is_result = |part: &Content| matches!(part, Content::ToolResult { .. });
    if role == "tool" && !parts.iter().any(is_result) {
        let id = text(value, &["tool_call_id", "toolCallId", "id"]);
        let result = content.or(value.get("content")).map(parts::unpacked).unwrap_or_default();
        parts = vec![Content::ToolResult { id, name: name.clone(), result, is_error: parts::says_error(value) }];
    }
    add_calls(value, &mut parts);
    let attached = ["audio", "images", "attachments", "artifact"].iter().filter_map(|key| field(value, &[key]));
    parts.extend(attached.cloned().map(Content::Other));

    // Anthropic and others send a tool's result back under the person's role.
    let role = if role == "user" && !parts.is_empty() && parts.iter().all(is_result) { "tool" } else { role };
    let author = value["author"].as_str().and_then(Author::parse);
    let is_prompt = value["origin"].as_str().is_some_and(|origin| origin.trim().eq_ignore_ascii_case("orchestration"));
    let from_platform = is_prompt || author == Some(Author::Platform);
    let (id, at) = (scalar(&value["id"]), scalar(&value["at"]));
    Message { id, name, from_platform, author, at, ..Message::new(role, parts) }
}

fn add_calls(value: &Value, parts: &mut Vec<Content>) {
    let id = |part: &Content| match part {
        Content::ToolCall { id, .. } => id.clone(),
        _ => None,
    };
    // LangChain lists a call both among the content's blocks and beside them.
    let shown: std::collections::HashSet<_> = parts.iter().filter_map(id).collect();
    let has_calls = CALLS.iter().any(|key| !is_empty(&value[key]));
    let holder = if has_calls { value } else { &value["additional_kwargs"] };
    let lists = CALLS.iter().filter_map(|key| field(holder, &[key]));
    let calls = lists.flat_map(|list| list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice));
    parts.extend(calls.map(parts::call).filter(|call| id(call).is_none_or(|id| !shown.contains(&id))));
}
