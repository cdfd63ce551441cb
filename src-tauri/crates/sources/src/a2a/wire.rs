//! What an agent sends, in the spelling of either generation.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_with::{DefaultOnError, DefaultOnNull, serde_as};
use watchdesk_model::Timestamp;

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Card {
    pub name: Option<String>,
    #[serde_as(as = "DefaultOnError")]
    pub description: Option<String>,
    pub capabilities: Value,
    #[serde_as(as = "DefaultOnNull")]
    pub supported_interfaces: Vec<Offered>,
    /// This and the rest are 0.3's.
    pub url: Option<String>,
    pub preferred_transport: Option<String>,
    pub protocol_version: Option<String>,
    #[serde_as(as = "DefaultOnNull")]
    pub additional_interfaces: Vec<Offered>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Offered {
    pub url: String,
    #[serde(alias = "transport")]
    pub protocol_binding: String,
    pub protocol_version: Option<String>,
    pub tenant: Option<String>,
}

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskList {
    #[serde_as(as = "DefaultOnNull")]
    pub tasks: Vec<Task>,
    pub next_page_token: Option<String>,
    pub total_size: Option<u64>,
}

#[serde_as]
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: String,
    pub context_id: Option<String>,
    #[serde(default)]
    #[serde_as(as = "DefaultOnNull")]
    pub status: TaskStatus,
    #[serde(default)]
    #[serde_as(as = "DefaultOnNull")]
    pub history: Vec<Message>,
    #[serde(default)]
    #[serde_as(as = "DefaultOnNull")]
    pub artifacts: Vec<Artifact>,
    #[serde(default)]
    pub metadata: Value,
}

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct TaskStatus {
    #[serde_as(as = "DefaultOnError")]
    pub state: String,
    pub message: Option<Message>,
    pub timestamp: Value,
}

#[serde_as]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    #[serde_as(as = "DefaultOnError")]
    pub message_id: String,
    #[serde_as(as = "DefaultOnError")]
    pub role: String,
    #[serde_as(as = "DefaultOnNull")]
    pub parts: Vec<Part>,
    pub metadata: Value,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub name: Option<String>,
    pub description: Option<String>,
    #[serde(deserialize_with = "joined")]
    pub parts: Vec<Part>,
    pub metadata: Value,
}

/// A streamed artifact keeps each piece as a part, and no detector would know a value that is cut in two.
fn joined<'de, D: Deserializer<'de>>(wire: D) -> Result<Vec<Part>, D::Error> {
    let mut parts = Vec::new();
    for part in Option::<Vec<Part>>::deserialize(wire)?.unwrap_or_default() {
        match (parts.last_mut(), part) {
            (Some(Part::Text(text)), Part::Text(more)) => *text += &more,
            (_, part) => parts.push(part),
        }
    }
    Ok(parts)
}

/// The same whichever method, binding or generation it came by.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub enum Part {
    Text(String),
    Data(Value),
    /// A file, or a kind that is not known here.
    Other(Value),
}

impl From<Value> for Part {
    fn from(part: Value) -> Self {
        let Value::Object(mut fields) = part else { return Self::Other(part) };
        // A list spells out the empty defaults that other methods leave out.
        let text = fields.get("text").and_then(Value::as_str).map(str::to_owned);
        fields.retain(|key, value| key != "kind" && !value.is_null() && (key == "data" || !is_blank(value)));
        match (fields.remove("data"), text) {
            (Some(data), _) => Self::Data(steady(data)),
            (None, Some(text)) if !text.is_empty() || fields.is_empty() => Self::Text(text),
            (None, _) => Self::Other(steady(fields.into())),
        }
    }
}

pub fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

/// Data passes through protobuf, whose objects have no order and whose only number is the double.
pub fn steady(value: Value) -> Value {
    match value {
        Value::Number(number) => {
            let whole = number.as_str().strip_suffix(".0").and_then(|digits| digits.parse().ok());
            Value::Number(whole.unwrap_or(number))
        }
        Value::Array(items) => items.into_iter().map(steady).collect(),
        Value::Object(fields) => {
            let mut fields: Map<_, _> = fields.into_iter().map(|(key, value)| (key, steady(value))).collect();
            fields.sort_keys();
            fields.into()
        }
        other => other,
    }
}

impl Task {
    /// In 0.3's spelling, such as `input-required`.
    pub fn state(&self) -> String {
        self.status.state.to_ascii_lowercase().trim_start_matches("task_state_").replace('_', "-")
    }

    pub fn is_parked(&self) -> bool {
        matches!(self.state().as_str(), "input-required" | "auth-required")
    }

    pub fn changed_at(&self) -> Option<Timestamp> {
        // Protobuf's unset time is the epoch.
        watchdesk_formats::times::read(&self.status.timestamp).ok().filter(|at| at.micros() > 0)
    }
}

impl Message {
    pub fn is_callers(&self) -> bool {
        ["user", "ROLE_USER"].iter().any(|role| self.role.eq_ignore_ascii_case(role))
    }
}

/// The text parts as one text.
pub fn prose(parts: &[Part]) -> Option<String> {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Text(text) if !text.is_empty() => Some(text.clone()),
        _ => None,
    });
    texts.reduce(|all, next| all + "\n\n" + &next)
}

impl Part {
    pub fn value(&self) -> Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::Data(value) | Self::Other(value) => value.clone(),
        }
    }
}

/// One part as itself, and several as a list.
pub fn content<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Option<Value> {
    let mut values: Vec<_> = parts.into_iter().map(Part::value).collect();
    if values.len() > 1 { Some(values.into()) } else { values.pop() }
}
