//! What a tool was given and what it returned, without the envelopes that frameworks put around both.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use crate::{Status, Step, StepKind, marked, names};

/// The error of a step that failed by its result. The text stays in the output, where that place's rules cover it.
pub const RETURNED_ERROR: &str = "The tool returned an error.";
/// Longer text is taken as it is. No error object is that long.
const LONGEST_PARSED: usize = 16 << 10;

pub(crate) const CALL_IDS: [&str; 5] = ["tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id"];
const RESULT_TYPES: [&str; 5] = ["tool", "tool_result", "tool-result", "tool_call_response", "function_call_output"];
const MCP_KEYS: [&str; 9] = [
    "content",
    "isError",
    "is_error",
    "structuredContent",
    "structured_content",
    "_meta",
    "meta",
    "resultType",
    "status",
];
/// The letters of the keys that say what went wrong, in the order in which they are read.
#[rustfmt::skip]
const SAYING: [&str; 16] = [
    "name", "type", "errortype", "code", "errorcode", "statuscode", "httpstatus", "status", "error", "errors",
    "exception", "errormessage", "message", "msg", "detail", "reason",
];
/// What else an error object may hold.
#[rustfmt::skip]
const BESIDE_ERROR: [&str; 21] = [
    "ok", "success", "iserror", "details", "description", "errordescription", "hint", "suggestion", "retryable",
    "retry", "retryafter", "stack", "stacktrace", "traceback", "requestid", "traceid", "correlationid", "timestamp",
    "tool", "toolname", "jsonrpc",
];
/// How the text starts and ends in which a framework hands an exception to the model. Other text about an error may be
/// what the tool was asked to read.
const TEMPLATES: [(&str, &str); 9] = [
    // LangGraph
    ("Error", "Please fix your mistakes."),
    ("Error invoking tool ", "try again."),
    // FastMCP and LangGraph
    ("Error executing tool ", ""),
    ("Error calling tool ", ""),
    // OpenAI's Agents SDK
    ("An error occurred while running the tool.", ""),
    ("An error occurred while parsing tool arguments.", ""),
    // pydantic-ai
    ("", "\n\nFix the errors and try again."),
    // CrewAI
    ("I encountered an error while trying to use the tool.", ""),
    // Claude Code
    ("<tool_use_error>", "</tool_use_error>"),
];
/// How the answer starts that stands in for a call which a person turned down, or which waits for one.
const REFUSALS: [&str; 9] = [
    "User rejected the tool call",
    "The user doesn't want to proceed with this tool use",
    "The tool call was denied",
    "Tool execution was not approved",
    "Tool execution denied",
    "Tool call execution denied",
    "This tool call is rejected",
    // The gate
    "This call has not run.",
    "The server has started this call and has not finished.",
];

/// A tool's result, read.
pub struct Returned<'a> {
    pub content: Cow<'a, Value>,
    pub is_error: bool,
}

impl<'a> Returned<'a> {
    pub fn of(result: &'a Value) -> Self {
        let layers = || std::iter::successors(Some(result), |value| inside(value));
        let (inner, is_flagged) = (layers().last().unwrap_or(result), layers().any(is_flagged));
        match inner.as_str().and_then(parsed) {
            Some(parsed) => {
                let Returned { content, is_error } = Returned::of(&parsed);
                Self { content: Cow::Owned(content.into_owned()), is_error: is_flagged || is_error }
            }
            None => Self { content: Cow::Borrowed(inner), is_error: is_flagged || is_error(inner) },
        }
    }

    /// What it says, if it is taken as an error.
    pub fn message(&self) -> Option<String> {
        said(&self.content)
    }
}

/// A result without its envelopes.
pub fn content(result: &Value) -> Cow<'_, Value> {
    Returned::of(result).content
}

/// A call's arguments without their envelopes.
pub fn arguments(input: &Value) -> Cow<'_, Value> {
    let inner = std::iter::successors(Some(input), |value| arguments_inside(value)).last().unwrap_or(input);
    match inner.as_str().and_then(parsed) {
        Some(parsed) => Cow::Owned(arguments(&parsed).into_owned()),
        None => Cow::Borrowed(inner),
    }
}

pub fn is_refusal(message: &str) -> bool {
    // An exception's class may stand before it.
    let own = crate::exception::message(message).unwrap_or(message);
    REFUSALS.iter().any(|start| own.starts_with(start) || message.starts_with(start))
}

/// Whether the step is a tool call that failed although its status does not say so.
pub fn fails(step: &Step) -> bool {
    let is_failure = |result: Returned| result.is_error && !result.message().is_some_and(|text| is_refusal(&text));
    step.kind == StepKind::Tool
        && matches!(step.status, Status::Completed | Status::Unknown)
        && step.output.as_ref().is_some_and(|output| is_failure(Returned::of(output)))
}

/// A framework that hands a tool's error to the model often records the call as a success.
pub fn fail_by_result(step: &mut Step) {
    if fails(step) {
        step.status = Status::Failed;
        step.error.get_or_insert_with(|| RETURNED_ERROR.to_owned());
    }
}

fn has_only(fields: &Map<String, Value>, keys: &[&str]) -> bool {
    fields.iter().all(|(key, value)| value.is_null() || keys.contains(&key.as_str()))
}

/// Whether it is a message, or a part of one, that carries a result.
fn is_carrier(value: &Value) -> bool {
    CALL_IDS[..4].iter().any(|key| value.get(key).is_some())
        || value["role"] == "tool"
        || value["type"].as_str().is_some_and(|kind| RESULT_TYPES.contains(&kind))
        || (value["content"].is_array() && value.as_object().is_some_and(|fields| has_only(fields, &MCP_KEYS)))
}

fn is_block(value: &Value) -> bool {
    let is_typed = matches!(value["type"].as_str(), Some("text" | "json" | "error-text" | "error-json"));
    let keys: &[&str] =
        if is_typed { &["type", "text", "value", "content", "id", "annotations", "_meta"] } else { &["text", "json"] };
    value.as_object().is_some_and(|fields| !fields.is_empty() && has_only(fields, keys))
}

/// What the outermost envelope holds.
fn inside(value: &Value) -> Option<&Value> {
    let first = |keys: &[&str]| keys.iter().find_map(|key| value.get(key).filter(|held| !held.is_null()));
    let fields = match value {
        // A list of one record is data.
        Value::Array(items) => {
            return items.first().filter(|one| items.len() == 1 && (is_block(one) || is_carrier(one)));
        }
        other => other.as_object()?,
    };
    if fields.contains_key("lc") {
        first(&["kwargs"])
    } else if is_carrier(value) {
        let structured = first(&["structuredContent"]).filter(|_| value["content"].get(0).is_none());
        structured.or_else(|| first(&["content", "output", "result", "response", "parts", "data"]))
    } else if is_block(value) {
        first(&["text", "json", "value", "content"])
    } else if has_only(fields, &["output", "result", "kwargs"]) || has_only(fields, &["id", "name", "response"]) {
        first(&["output", "result", "response", "kwargs"])
    } else if has_only(fields, &["toolResult", "functionResponse", "function_response"]) {
        fields.values().find(|held| !held.is_null())
    } else {
        // LangGraph's `Command`
        value["update"]["messages"].as_array()?.last().filter(|_| fields.contains_key("goto"))
    }
}

fn arguments_inside(value: &Value) -> Option<&Value> {
    let fields = value.as_object()?;
    let first = |keys: &[&str]| keys.iter().find_map(|key| value.get(key).filter(|held| !held.is_null()));
    let is_call = matches!(value["type"].as_str(), Some("tool_call" | "tool-call" | "tool_use" | "function_call"))
        || (fields.contains_key("name") && has_only(fields, &["name", "id", "call_id", "args", "arguments", "_meta"]));
    if is_call {
        first(&["args", "arguments", "input"])
    } else if fields.contains_key("input_str") {
        first(&["inputs", "input_str"])
    } else if has_only(fields, &["args", "kwargs"]) && fields.get("args").is_none_or(|args| *args == json!([])) {
        first(&["kwargs"])
    } else {
        None
    }
}

/// The structure that a text spells, in JSON or as Python prints it.
fn parsed(text: &str) -> Option<Value> {
    if text.len() > LONGEST_PARSED {
        return None;
    }
    if text.starts_with("{'") {
        let swaps = [("'", "\""), (": None", ": null"), (": True", ": true"), (": False", ": false")];
        return marked::json_in(&swaps.iter().fold(text.replace('"', "`"), |text, (old, new)| text.replace(old, new)));
    }
    marked::json_in(text).or_else(|| printed_message(text))
}

/// LangChain's `ToolMessage` and MCP's `CallToolResult`.
fn printed_message(text: &str) -> Option<Value> {
    let fields = text.strip_prefix("content=").or_else(|| text.strip_prefix("meta=None content="))?;
    if let Some(rest) = fields.strip_suffix(" isError=True").or_else(|| fields.strip_suffix(" is_error=True")) {
        let quoted = rest.split_once(" text=").map_or(rest, |(_, text)| text);
        let quoted = quoted.split_once(", annotations=").map_or(quoted, |(text, _)| text);
        return Some(json!({"type": "tool", "content": unquoted(quoted), "isError": true}));
    }
    let (before, after) = fields.rsplit_once(" tool_call_id=")?;
    let content = before.rsplit_once(" name=").map_or(before, |(content, _)| content);
    let status = if after.ends_with(" status='error'") { "error" } else { "success" };
    Some(json!({"type": "tool", "content": unquoted(content), "status": status}))
}

fn unquoted(printed: &str) -> String {
    printed.trim_matches(['\'', '"']).replace("\\n", "\n").replace("\\'", "'")
}

/// Any record may have a status, such as that of a job which the tool looked up. Only an envelope's counts.
fn is_flagged(value: &Value) -> bool {
    let has_flag = ["isError", "is_error"].iter().any(|key| value[key] == true);
    let is_bare = || value.as_object().is_some_and(|fields| fields.keys().all(|key| is_error_key(key)));
    (has_flag && (value.get("content").is_some() || is_carrier(value) || is_bare()))
        || (value["status"] == "error" && is_carrier(value))
        || matches!(value["type"].as_str(), Some("error-text" | "error-json" | "tool-error"))
}

fn is_error_key(key: &str) -> bool {
    let key = names::letters(key);
    SAYING.contains(&key.as_str()) || BESIDE_ERROR.contains(&key.as_str())
}

fn is_error(content: &Value) -> bool {
    match content {
        Value::String(text) => {
            let text = text.trim();
            TEMPLATES.iter().any(|(start, end)| text.starts_with(start) && text.ends_with(end))
                || (text.starts_with("Error: ") && text.contains(" is not a valid tool, try one of "))
        }
        Value::Object(fields) => is_error_object(content, fields),
        _ => false,
    }
}

fn is_error_object(value: &Value, fields: &Map<String, Value>) -> bool {
    let says = |key: &str| match &value[key] {
        Value::String(text) => !text.trim().is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => *other == true,
    };
    let is_not_ok = ["ok", "success"].iter().any(|key| value[key] == false);
    if is_not_ok && says("error") {
        return true;
    }
    // With a name, it is a record of something else.
    let is_thrown = value["name"].as_str().is_some_and(crate::exception::is_class);
    let is_its_key = |key: &str| is_error_key(key) && (key != "name" || is_thrown);
    if !fields.iter().all(|(key, held)| held.is_null() || is_its_key(key) || (key == "id" && says("jsonrpc"))) {
        return false;
    }
    let is_ok = ["ok", "success"].iter().any(|key| value[key] == true)
        || matches!(value["status"].as_str(), Some("ok" | "success"));
    let is_declared = is_not_ok || is_thrown || ["status", "type"].iter().any(|key| value[key] == "error");
    let is_graphql = fields.contains_key("data") && value["errors"].get(0).is_some();
    let has_error = ["error", "error_message", "errorMessage", "exception"].into_iter().any(says);
    !is_ok && (has_error || is_graphql || (is_declared && ["message", "detail", "reason"].into_iter().any(says)))
}

fn said(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        Value::Array(items) => return items.iter().find_map(|item| said(&content(item))),
        Value::Object(fields) => {
            let rank = |key: &str| SAYING.iter().position(|saying| *saying == names::letters(key));
            let mut parts: Vec<_> = fields.iter().filter_map(|(key, held)| Some((rank(key)?, said(held)?))).collect();
            parts.retain(|(_, text)| !matches!(text.as_str(), "error" | "failed"));
            parts.sort();
            parts.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(": ")
        }
        Value::Null | Value::Bool(_) => return None,
    };
    Some(text).filter(|text| !text.is_empty())
}
