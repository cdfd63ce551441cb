//! The older GenAI convention, in which messages are span events.

use serde_json::{Map, Value};
use watchdesk_model::weight;

use super::span::{Attributes, Event, unpacked};

pub const CHOICE: &str = "gen_ai.choice";
/// Content that some senders put on an event, under the name that it has on a span.
const HOISTED: [&str; 7] = [
    "gen_ai.prompt",
    "gen_ai.completion",
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.system_instructions",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
];

/// Moves such content to the span. True if there was any.
pub fn hoist(events: &mut [Event], attributes: &mut Attributes) -> bool {
    let before = attributes.0.len();
    for event in events.iter_mut().filter(|event| event.name.starts_with("gen_ai.")) {
        for key in HOISTED {
            if !attributes.has(key) {
                attributes.0.extend(event.attributes.0.shift_remove_entry(key));
            }
        }
    }
    attributes.0.len() > before
}

/// Takes the messages that went in.
pub fn input(events: &mut Vec<Event>, is_tool: bool) -> Option<Value> {
    if is_tool {
        return lone_field(events, "gen_ai.tool.message", "content");
    }
    messages(events.extract_if(.., |event| role(&event.name).is_some()).collect())
}

/// Takes the answers.
pub fn output(events: &mut Vec<Event>, is_tool: bool) -> Option<Value> {
    if is_tool {
        return lone_field(events, CHOICE, "message");
    }
    messages(events.extract_if(.., |event| event.name == CHOICE).collect())
}

fn messages(events: Vec<Event>) -> Option<Value> {
    let unpacks = !weight::strings_are_too_dense(events.iter().flat_map(|event| event.attributes.0.values()));
    (!events.is_empty()).then(|| events.into_iter().map(|event| message_of(event, unpacks)).collect())
}

/// A tool's arguments or result. The rest of the event stays.
fn lone_field(events: &mut [Event], name: &str, field: &str) -> Option<Value> {
    events.iter_mut().filter(|event| event.name == name).find_map(|event| {
        [field, "gen_ai.event.content"].iter().find_map(|key| event.attributes.0.shift_remove(*key)).map(unpacked)
    })
}

pub fn role(event_name: &str) -> Option<&str> {
    let role = event_name.strip_prefix("gen_ai.")?.strip_suffix(".message")?;
    matches!(role, "system" | "developer" | "user" | "assistant" | "tool").then_some(role)
}

pub fn message(event: Event) -> Value {
    message_of(event, true)
}

fn message_of(event: Event, unpacks: bool) -> Value {
    let mut message = Map::from_iter([("role".to_owned(), role(&event.name).unwrap_or("assistant").into())]);
    add_fields(&mut message, event.attributes.0, unpacks);
    message.into()
}

fn add_fields(message: &mut Map<String, Value>, fields: Map<String, Value>, unpacks: bool) {
    for (key, value) in fields {
        let holds_json = matches!(key.as_str(), "content" | "message" | "tool_calls" | "gen_ai.event.content");
        let is_message = |inside: &Map<_, _>| ["role", "content", "tool_calls"].iter().any(|k| inside.contains_key(*k));
        match (key.as_str(), if holds_json && unpacks { unpacked(value) } else { value }) {
            ("gen_ai.event.content", Value::Object(body)) => add_fields(message, body, unpacks),
            ("message", Value::Object(inside)) if is_message(&inside) => add_fields(message, inside, unpacks),
            // Google's libraries nest a whole message there.
            ("content", Value::Object(inside)) if inside.contains_key("parts") => add_fields(message, inside, unpacks),
            ("role", Value::Null) => {}
            ("role", role) => message["role"] = role,
            ("message", content) => drop(crate::json::insert_beside(message, "content", content)),
            (key, value) => drop(crate::json::insert_beside(message, key, value)),
        }
    }
}
