//! Payloads as the window draws them.

use serde_json::Value;
use watchdesk_formats::times;
use watchdesk_model::messages::{self, Content, Message};

use crate::view::{JsonNode, JsonValue, MessagePart, MessageView, Payload};
use watchdesk_model::{Annotation, PathPattern, Segment, Treatment, folded, marked};

/// More entries than this in one payload would stall the web view. The raw JSON has them all.
const MOST_NODES: usize = 20_000;

pub fn text(marked: &str) -> String {
    marked::for_screen(folded::text_in(marked).unwrap_or(marked)).into_owned()
}

pub fn tree(value: &Value) -> JsonNode {
    Builder::new(&[]).node(None, value)
}

/// With nothing left out and data URIs as they are, for what a person decides on.
pub fn whole_tree(value: &Value) -> JsonNode {
    Builder { whole: true, ..Builder::new(&[]) }.node(None, value)
}

pub fn payload(value: Option<&Value>, annotations: &[Annotation]) -> Option<Payload> {
    // A forbidden path is shown even where the whole input went unrecorded.
    let empty = Value::Object(serde_json::Map::new());
    let value =
        value.or_else(|| annotations.iter().any(|one| one.treatment == Treatment::Forbidden).then_some(&empty))?;
    let messages = messages::read(value).map(|messages| messages.into_iter().map(message).collect());
    Some(Payload { tree: Builder::new(annotations).node(None, value), messages })
}

/// Whether the payload holds anything at a path that the pattern names.
pub fn is_recorded(value: &Value, path: &[Segment]) -> bool {
    let Some((first, rest)) = path.split_first() else { return true };
    let goes_on = if *first == Segment::Deep { path } else { rest };
    (*first == Segment::Deep && is_recorded(value, rest))
        || folded::entries(value).any(|(key, child)| first.matches(&key) && is_recorded(&child, goes_on))
}

pub fn message(Message { role, name, from_platform, author, at, parts, id: _ }: Message) -> MessageView {
    let part = |content| match content {
        Content::Text(words) => MessagePart::Text { text: text(&words) },
        Content::Reasoning(words) => MessagePart::Reasoning { text: text(&words) },
        Content::ToolCall { id, name, arguments } => {
            MessagePart::ToolCall { id, name, arguments: arguments.as_ref().map(tree) }
        }
        Content::ToolResult { id, name, result, .. } => MessagePart::ToolResult { id, name, result: tree(&result) },
        Content::Other(value) => MessagePart::Other { value: tree(&value) },
    };
    let at = at.and_then(|at| times::read(&at.into()).ok());
    MessageView { role, name, from_platform, author, at, parts: parts.into_iter().map(part).collect() }
}

struct Builder {
    annotations: Vec<(PathPattern, Treatment)>,
    path: Vec<String>,
    nodes: usize,
    whole: bool,
}

impl Builder {
    fn new(annotations: &[Annotation]) -> Self {
        let parsed = annotations.iter().filter_map(|one| Some((PathPattern::parse(&one.path).ok()?, one.treatment)));
        Self { annotations: parsed.collect(), path: Vec::new(), nodes: 0, whole: false }
    }

    fn node(&mut self, key: Option<&str>, value: &Value) -> JsonNode {
        self.nodes += 1;
        let value = match value {
            Value::String(words) if folded::text_in(words).is_some() => {
                let items = self.items(value);
                let more = (folded::count(value) - items.len()) as u32;
                if folded::is_list(value) { JsonValue::List { items, more } } else { JsonValue::Object { items, more } }
            }
            Value::String(words) if self.whole => JsonValue::Text { text: words.clone() },
            Value::String(words) => JsonValue::Text { text: text(words) },
            Value::Array(all) => {
                let items = self.items(value);
                JsonValue::List { more: (all.len() - items.len()) as u32, items }
            }
            Value::Object(all) => {
                let mut items = self.items(value);
                let more = (all.len() - items.len()) as u32;
                items.extend(self.absent(all));
                JsonValue::Object { items, more }
            }
            literal => JsonValue::Literal { text: literal.to_string() },
        };
        let naming = self.annotations.iter().filter(|(pattern, _)| pattern.names(&self.path));
        let treatment = naming.map(|(pattern, one)| (pattern.specificity(&self.path), *one)).max().map(|(_, one)| one);
        JsonNode { key: key.map(if self.whole { str::to_owned } else { text }), value, treatment }
    }

    fn items(&mut self, value: &Value) -> Vec<JsonNode> {
        let mut items = Vec::new();
        for (key, child) in folded::entries(value) {
            if self.nodes >= MOST_NODES && !self.whole {
                break;
            }
            self.path.push(key.clone());
            items.push(self.node(Some(&key), &child));
            self.path.pop();
        }
        items
    }

    /// The forbidden paths that leave the recorded input at this object.
    fn absent(&self, object: &serde_json::Map<String, Value>) -> Vec<JsonNode> {
        let mut absent = Vec::new();
        for (pattern, treatment) in &self.annotations {
            // Past a `**`, no one place is the one that lacks the value.
            let is_on_its_way =
                pattern.agrees(&self.path) && !pattern.0.iter().take(self.path.len()).any(|one| *one == Segment::Deep);
            let rest = pattern.0.get(self.path.len()..).filter(|_| is_on_its_way).unwrap_or_default();
            if *treatment == Treatment::Forbidden
                && matches!(rest.first(), Some(Segment::Key(key)) if !object.contains_key(key))
            {
                let key = PathPattern(rest.to_vec()).to_string()[1..].to_owned();
                absent.push(JsonNode { key: Some(key), value: JsonValue::Absent, treatment: Some(*treatment) });
            }
        }
        absent
    }
}
