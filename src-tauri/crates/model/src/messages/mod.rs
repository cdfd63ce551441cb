//! Reads a payload as a conversation, whichever framework wrote it.

mod conversation;
pub mod history;
mod message;
mod parts;
mod request;
mod results;
pub mod transcript;

use serde_json::Value;

pub use self::request::request;
pub(crate) use self::results::{Answered, latest_results};
use crate::{weight, words};

/// The role under which the fields beside a conversation are shown, such as the rest of a graph's state.
pub const DATA_ROLE: &str = "data";
/// Keys under which a function's main text is commonly returned.
const ANSWERING: [&str; 10] =
    ["answer", "output", "outputs", "final_output", "response", "result", "text", "content", "message", "raw"];

words! {
    Author {
        Person = "person",
        Agent = "agent",
        /// A member of staff who writes in the agent's place.
        Operator = "operator",
        Platform = "platform",
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    pub id: Option<String>,
    /// `system`, `user`, `assistant` or `tool`; any other role is kept as written.
    pub role: String,
    pub name: Option<String>,
    /// Written by the platform, though it may carry a person's role.
    pub from_platform: bool,
    pub author: Option<Author>,
    /// A time, as the source wrote it.
    pub at: Option<String>,
    pub parts: Vec<Content>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Text(String),
    Reasoning(String),
    ToolCall {
        id: Option<String>,
        name: String,
        arguments: Option<Value>,
    },
    ToolResult {
        id: Option<String>,
        name: Option<String>,
        result: Value,
        /// Its message says that the call failed.
        is_error: bool,
    },
    /// An image, a file or a part of an unknown type.
    Other(Value),
}

impl Message {
    fn new(role: &str, parts: Vec<Content>) -> Self {
        Self { role: role.to_owned(), parts, ..Self::default() }
    }

    pub(crate) fn prose(&self) -> Option<String> {
        let texts = self.parts.iter().filter_map(|part| match part {
            Content::Text(text) if !text.trim().is_empty() => Some(text.as_str()),
            _ => None,
        });
        Some(texts.collect::<Vec<_>>().join("\n\n")).filter(|prose| !prose.is_empty())
    }
}

/// The messages in `payload`, or `None` if it is not a conversation.
pub fn read(payload: &Value) -> Option<Vec<Message>> {
    conversation::read(unless_too_dense(payload)?).filter(|messages| !messages.is_empty())
}

/// Reading a conversation parses the arguments and the results of all its calls.
fn unless_too_dense(payload: &Value) -> Option<&Value> {
    (!weight::strings_are_too_dense(std::iter::once(payload))).then_some(payload)
}

pub fn is_message(value: &Value) -> bool {
    message::read(value).is_some()
}

/// The prose that an output ends with.
pub fn answer(output: &Value) -> Option<String> {
    if let Some(messages) = read(output) {
        let last = messages.iter().rfind(|message| message.role != DATA_ROLE)?;
        // Text before a tool call announces the call and concludes nothing.
        let since_result = last.parts.rsplit(|part| matches!(part, Content::ToolResult { .. })).next()?;
        let goes_on = since_result.iter().any(|part| matches!(part, Content::ToolCall { .. }));
        return Message::new(&last.role, since_result.to_vec())
            .prose()
            .filter(|_| last.role == "assistant" && !goes_on);
    }
    match output {
        Value::Object(fields) => ANSWERING.iter().find_map(|key| answer(fields.get(*key)?)),
        other => prose(other),
    }
}

/// Text, unless it is blank, JSON or a printed object.
fn prose(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.trim().is_empty())?;
    let is_json = ["{\"", "{'", "[{"].iter().any(|start| text.trim_start().starts_with(start));
    (!is_json && !is_printed_object(text.trim())).then(|| text.to_owned())
}

/// As Python prints one: `Command(resume=1)`, `role='user' parts=[…]`, `('a', 'b')`, `<Agent object at 0x7f>`.
/// It may be cut short.
fn is_printed_object(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let inner = text.trim_start_matches(['[', '(']);
    let after_name = inner.trim_start_matches(is_in_name);
    let arguments = after_name.strip_prefix('(').filter(|_| inner.starts_with(char::is_uppercase));
    (inner.len() < text.len() && inner.starts_with(['\'', '"', '{']))
        || ["='", "=[", "={"].iter().any(|sign| after_name.starts_with(sign))
        || arguments.is_some_and(|inside| inside == ")" || inside.trim_start_matches(is_in_name).starts_with('='))
        || (inner.starts_with('<') && text.contains(" at 0x"))
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// The first of `keys` that holds something.
fn field<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().find_map(|key| value.get(key).filter(|value| !is_empty(value)))
}

fn text(value: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| value.get(key)?.as_str().filter(|text| !text.is_empty())).map(str::to_owned)
}
