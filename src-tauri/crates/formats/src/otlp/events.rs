//! The older GenAI convention, in which messages are span events.

use serde_json::{Map, Value};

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
    let messages: Vec<_> = events.extract_if(.., |event| role(&event.name).is_some()).map(message).collect();
    (!messages.is_empty()).then(|| messages.into())
}

/// Takes the answers.
pub fn output(events: &mut Vec<Event>, is_tool: bool) -> Option<Value> {
    if is_tool {
        return lone_field(events, CHOICE, "message");
    }
    let choices: Vec<_> = events.extract_if(.., |event| event.name == CHOICE).map(message).collect();
    (!choices.is_empty()).then(|| choices.into())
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
    let mut message = Map::from_iter([("role".to_owned(), role(&event.name).unwrap_or("assistant").into())]);
    add_fields(&mut message, event.attributes.0);
    message.into()
}

fn add_fields(message: &mut Map<String, Value>, fields: Map<String, Value>) {
    for (key, value) in fields {
        let holds_json = matches!(key.as_str(), "content" | "message" | "tool_calls" | "gen_ai.event.content");
        let is_message = |inside: &Map<_, _>| ["role", "content", "tool_calls"].iter().any(|k| inside.contains_key(*k));
        match (key.as_str(), if holds_json { unpacked(value) } else { value }) {
            ("gen_ai.event.content", Value::Object(body)) => add_fields(message, body),
            ("message", Value::Object(inside)) if is_message(&inside) => add_fields(message, inside),
            // Google's libraries nest a whole message there.
            ("content", Value::Object(inside)) if inside.contains_key("parts") => add_fields(message, inside),
            ("role", Value::Null) => {}
            ("role", role) => message["role"] = role,
            ("message", content) => drop(crate::json::insert_beside(message, "content", content)),
            (key, value) => drop(crate::json::insert_beside(message, key, value)),
        }
    }
}
