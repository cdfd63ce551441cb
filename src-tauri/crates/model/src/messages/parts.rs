//! The parts of a message.

use serde_json::Value;

use super::{Content, field, text};

const CALL_IDS: &[&str] = &["call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id"];
const TOOL_NAMES: &[&str] = &["name", "toolName", "tool_name"];

pub fn read(content: &Value) -> Vec<Content> {
    match content {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().filter_map(part).collect(),
        one => part(one).into_iter().collect(),
    }
}

/// A call in any framework's spelling.
pub fn call(value: &Value) -> Content {
    let function = value.get("function").filter(|function| function.is_object()).unwrap_or(value);
    let Some(name) = text(function, TOOL_NAMES) else { return Content::Other(value.clone()) };
    let arguments = present(function, &["arguments", "args", "input"]).map(unpacked);
    Content::ToolCall { id: text(value, CALL_IDS), name, arguments }
}

/// The object or the list that a string holds as JSON, or else the value itself.
pub fn unpacked(value: &Value) -> Value {
    let json = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    json.and_then(|text| crate::folded::parse(text).ok()).unwrap_or_else(|| value.clone())
}

/// `None` for a part with nothing in it.
fn part(value: &Value) -> Option<Content> {
    let part = match value {
        Value::Null => return None,
        Value::String(text) => Some(Content::Text(text.clone())),
        // The A2A protocol says `kind`.
        _ => match value["type"].as_str().or(value["kind"].as_str()) {
            Some(kind) => typed(kind, value),
            None => keyed(value),
        },
    };
    let is_blank = |part: &Content| matches!(part, Content::Text(text) if text.is_empty());
    Some(part.unwrap_or_else(|| Content::Other(value.clone()))).filter(|part| !is_blank(part))
}

fn typed(kind: &str, value: &Value) -> Option<Content> {
    match kind {
        "text" | "input_text" | "output_text" | "refusal" => {
            present(value, &["text", "content", "refusal"])?.as_str().map(|text| Content::Text(text.to_owned()))
        }
        "reasoning" | "thinking" => text(value, &["text", "content", "thinking", "reasoning"])
            .or_else(|| summary(value))
            .map(Content::Reasoning),
        "tool_call" | "tool-call" | "tool_use" | "server_tool_use" | "function_call" | "custom_tool_call" => {
            Some(call(value))
        }
        "tool_call_response" | "tool-result" | "tool_result" | "function_call_output" | "custom_tool_call_output" => {
            result(value)
        }
        _ => None,
    }
}

/// Gemini and Bedrock name a part's type by its only key.
fn keyed(value: &Value) -> Option<Content> {
    if let Some(inside) = field(value, &["functionCall", "function_call", "toolUse"]) {
        return Some(call(inside));
    }
    if let Some(inside) = field(value, &["functionResponse", "function_response", "toolResult"]) {
        return result(inside);
    }
    if let Some(thought) = value["reasoningContent"]["reasoningText"]["text"].as_str() {
        return Some(Content::Reasoning(thought.to_owned()));
    }
    // Any other object with a `text` is somebody's data, of which nothing may be left out.
    let is_part = |(key, value): (&String, &Value)| key == "text" || key.starts_with("thought") || value.is_null();
    let text = value["text"].as_str().filter(|_| value.as_object().is_some_and(|map| map.iter().all(is_part)))?;
    Some(if value["thought"] == true { Content::Reasoning(text.to_owned()) } else { Content::Text(text.to_owned()) })
}

fn result(value: &Value) -> Option<Content> {
    let result = present(value, &["response", "result", "output", "content"])?;
    // Vercel tags a result with its type.
    let is_tagged = matches!(result["type"].as_str(), Some("text" | "json")) && value["type"] == "tool-result";
    let result = unpacked(result.get("value").filter(|_| is_tagged).unwrap_or(result));
    Some(Content::ToolResult {
        id: text(value, CALL_IDS),
        name: text(value, TOOL_NAMES),
        result,
        is_error: says_error(value),
    })
}

/// Of a message or a part that holds a tool's result.
pub fn says_error(value: &Value) -> bool {
    value["status"] == "error" || value["is_error"] == true || value["isError"] == true
}

fn summary(reasoning: &Value) -> Option<String> {
    let texts = field(reasoning, &["summary", "content"])?.as_array()?.iter().map(|part| part["text"].as_str());
    texts.collect::<Option<Vec<_>>>().map(|texts| texts.join("\n\n"))
}

fn present<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| value.get(key).filter(|value| !value.is_null()))
}
