//! Reads a payload as a conversation, whichever framework wrote it.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    /// `system`, `user`, `assistant` or `tool`; any other role is kept as written.
    pub role: String,
    pub name: Option<String>,
    /// Written by the platform, though it may carry a person's role.
    pub from_platform: bool,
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
    },
    /// An image, a file or a part of an unknown type.
    Other(Value),
}

/// The messages in `payload`, or `None` if it is not a conversation.
pub fn read(_payload: &Value) -> Option<Vec<Message>> {
    None
}

/// What the person asked for in an input.
pub fn request(_input: &Value) -> Option<String> {
    None
}

/// The prose that an output ends with.
pub fn answer(_output: &Value) -> Option<String> {
    None
}
