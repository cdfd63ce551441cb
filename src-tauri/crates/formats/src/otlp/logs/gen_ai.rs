//! The events of OpenTelemetry's GenAI conventions.

use serde_json::{Map, Value};
use watchdesk_model::logs::LogPart;

use super::record::{Reading, Record};
use crate::otlp::content::Move;
use crate::otlp::events;
use crate::otlp::span::{Attributes, Event, Span, unpacked};

pub const DETAILS: &str = "gen_ai.client.inference.operation.details";
const EVALUATION: &str = "gen_ai.evaluation.result";
const OPERATION: &str = "gen_ai.operation.name";
/// The fields of a message that senders put among the attributes and not in the body.
const MESSAGE_FIELDS: [&str; 8] =
    ["gen_ai.event.content", "role", "content", "tool_calls", "id", "message", "index", "finish_reason"];
/// What Google's libraries write for content that they withhold.
const WITHHELD: &str = "<elided>";

/// `None` for any other record.
pub fn read(record: &mut Record) -> Option<Reading> {
    let span = Span { start_nanos: record.nanos, ..Span::default() };
    match record.name.as_str() {
        EVALUATION => {
            open_body(record);
            let span = Span { name: EVALUATION.to_owned(), end_nanos: record.nanos, ..span };
            Some(Reading { part: LogPart::Score, span, ..Reading::default() })
        }
        DETAILS | "gen_ai.completion.details" | "gen_ai.content.prompt" | "gen_ai.content.completion" => {
            open_body(record);
            let mut attributes = std::mem::take(&mut record.attributes);
            attributes.0.entry(OPERATION).or_insert_with(|| "chat".into());
            let name = attributes.first_text(&[OPERATION]).unwrap_or_default();
            let span = Span { name, end_nanos: record.nanos, attributes, ..span };
            Some(Reading { part: LogPart::Details, span, ..Reading::default() })
        }
        name if name == events::CHOICE || events::role(name).is_some() => {
            let messages = message(record).map(|message| Value::from(vec![message]));
            let (input, output) = if record.name == events::CHOICE { (None, messages) } else { (messages, None) };
            let span = Span { name: "chat".to_owned(), ..span };
            Some(Reading { part: LogPart::Message, span, input, output, ..Reading::default() })
        }
        _ => None,
    }
}

/// Earlier drafts have in the body what is now in attributes.
fn open_body(record: &mut Record) {
    match unpacked(record.body.take()) {
        Value::Object(fields) => {
            for (key, value) in fields {
                crate::json::insert_beside(&mut record.attributes.0, &key, value);
            }
        }
        other => record.body = other,
    }
}

/// Takes the message out of a record, unless its sender captures no content.
fn message(record: &mut Record) -> Option<Value> {
    let mut fields = match unpacked(record.body.clone()) {
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        content => Map::from_iter([("content".to_owned(), content)]),
    };
    let in_attributes = MESSAGE_FIELDS.iter().filter_map(|key| record.attributes.0.get_key_value(*key));
    let in_attributes: Vec<_> = in_attributes.map(|(key, value)| (key.clone(), value.clone())).collect();
    // Beside fields in the attributes, a text in the body only describes the event.
    let keeps_body =
        record.body.is_string() && fields.len() == 1 && in_attributes.iter().any(|(key, _)| is_content(key));
    if keeps_body {
        fields.clear();
    }
    for (key, value) in in_attributes {
        crate::json::insert_beside(&mut fields, &key, value);
    }
    let message = events::message(Event { name: record.name.clone(), nanos: 0, attributes: Attributes(fields) });
    let says = |value: &Value| !value.is_null() && *value != WITHHELD && *value != "";
    ["content", "parts", "tool_calls"].iter().any(|key| says(&message[key])).then_some(())?;
    record.attributes.0.retain(|key, _| !MESSAGE_FIELDS.contains(&key.as_str()));
    if !keeps_body {
        record.body = Value::Null;
    }
    Some(message)
}

/// Where the parts of a record of one message have gone.
pub fn message_moves(is_output: bool) -> Vec<Move> {
    let field = if is_output { "output" } else { "input" };
    let keys = MESSAGE_FIELDS.into_iter().chain(["body"]);
    keys.map(|key| Move { key: key.to_owned(), field, exact: false }).collect()
}

fn is_content(field: &str) -> bool {
    matches!(field, "gen_ai.event.content" | "content" | "message")
}
