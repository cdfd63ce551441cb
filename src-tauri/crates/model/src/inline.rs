//! A payload on one line, for a row.

use serde_json::Value;

use crate::marked;

/// About what the widest row shows.
pub const CHARS: usize = 160;
/// Masks take many bytes and little room, so the line is built somewhat longer than it is cut.
const ENOUGH_BYTES: usize = 2000;

/// Marked text such as `order: 1042, items: [lamp, desk]`. `None` if there is nothing to show.
pub fn payload(value: &Value) -> Option<String> {
    let mut line = String::new();
    match value.as_str().and_then(marked::json_in).as_ref().unwrap_or(value) {
        Value::Null => {}
        Value::Object(fields) => join(fields.iter().map(|(key, value)| (Some(key), value)), &mut line),
        Value::Array(items) => join(items.iter().map(|item| (None, item)), &mut line),
        other => write(other, &mut line),
    }
    text(&line)
}

pub fn text(text: &str) -> Option<String> {
    Some(marked::start(text, CHARS)).filter(|line| !line.is_empty())
}

fn join<'a>(entries: impl Iterator<Item = (Option<&'a String>, &'a Value)>, line: &mut String) {
    for (index, (key, value)) in entries.enumerate() {
        if line.len() > ENOUGH_BYTES {
            line.push('…');
            return;
        }
        line.push_str(if index == 0 { "" } else { ", " });
        line.extend(key.map(|key| marked::start(key, CHARS) + ": "));
        write(value, line);
    }
}

// Recursion is safe here: every reader enforces the nesting limit.
fn write(value: &Value, line: &mut String) {
    match value {
        Value::String(text) if text.is_empty() => line.push_str("\"\""),
        Value::String(text) => line.push_str(&marked::start(text, CHARS)),
        Value::Object(fields) => {
            line.push('{');
            join(fields.iter().map(|(key, value)| (Some(key), value)), line);
            line.push('}');
        }
        Value::Array(items) => {
            line.push('[');
            join(items.iter().map(|item| (None, item)), line);
            line.push(']');
        }
        other => line.push_str(&other.to_string()),
    }
}
