use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::messages::Author;
use watchdesk_model::{Timestamp, Treatment};

/// A JSON value as a tree, so that numbers keep their digits and objects their order in JavaScript.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct JsonNode {
    /// Its key or its index. Null at the top.
    pub key: Option<String>,
    pub value: JsonValue,
    /// Set only where an annotation names exactly this path.
    pub treatment: Option<Treatment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum JsonValue {
    /// A number, `true`, `false` or `null`, as written.
    Literal {
        text: String,
    },
    Text {
        text: String,
    },
    /// `more` counts entries that are left out for size. The raw JSON has them.
    List {
        items: Vec<JsonNode>,
        more: u32,
    },
    Object {
        items: Vec<JsonNode>,
        more: u32,
    },
    /// A forbidden path for which no value was recorded.
    Absent,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum MessagePart {
    Text { text: String },
    Reasoning { text: String },
    ToolCall { id: Option<String>, name: String, arguments: Option<JsonNode> },
    ToolResult { id: Option<String>, name: Option<String>, result: JsonNode },
    Other { value: JsonNode },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct MessageView {
    /// `system`, `user`, `assistant`, `tool`, or the source's own word.
    pub role: String,
    pub name: Option<String>,
    /// Written by the platform. It must not look like a person's words.
    pub from_platform: bool,
    /// Who wrote it, where the source says so. The role may suggest someone else.
    pub author: Option<Author>,
    pub at: Option<Timestamp>,
    pub parts: Vec<MessagePart>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Payload {
    pub tree: JsonNode,
    /// The same payload as a conversation, where it is one.
    pub messages: Option<Vec<MessageView>>,
}
