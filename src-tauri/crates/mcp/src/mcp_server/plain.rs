//! Stored values as an assistant may read them: masks as labels, and nothing that helps to answer for a person.

use serde::Serialize;
use serde_json::{Map, Value};
use watchdesk_console::view::{JsonNode, JsonValue};
use watchdesk_model::marked;

const WITHHELD: &str = "[withheld]";

/// Everything from a run passes through here. Fields that are unknown are left out.
pub fn fields(value: &impl Serialize) -> Map<String, Value> {
    let Value::Object(mut fields) = render(serde_json::to_value(value).unwrap_or_default()) else { return Map::new() };
    // These are rare, and every row would repeat them.
    let is_unset = |key: &str, value: &Value| ["damaged", "from_future"].contains(&key) && *value == false;
    fields.retain(|key, value| !value.is_null() && !is_unset(key, value));
    fields
}

fn render(value: Value) -> Value {
    let entry = |(key, value): (String, Value)| {
        // Masking takes these too, but an admin can switch a detector off.
        let value = if names(&key, &["resumetoken", "requeststate"]) { WITHHELD.into() } else { render(value) };
        (marked::render(&key).into_owned(), value)
    };
    match value {
        Value::String(text) => marked::render_without_media(&text).into(),
        Value::Array(items) => items.into_iter().map(render).collect(),
        Value::Object(entries) => Value::Object(entries.into_iter().map(entry).collect()),
        other => other,
    }
}

/// For what describes a question: a platform may send a proposed answer with it, which is for the person alone.
pub fn withhold_suggestions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(withhold_suggestions),
        Value::Object(entries) => {
            for (key, value) in entries {
                if names(key, &["suggest", "proposedanswer"]) {
                    *value = WITHHELD.into();
                }
                withhold_suggestions(value);
            }
        }
        _ => {}
    }
}

/// Whatever the key's letter case and separators.
fn names(key: &str, words: &[&str]) -> bool {
    let folded: String = key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    words.iter().any(|word| folded.contains(word))
}

/// A tree that was made for the window, as JSON again. It is still marked text.
pub fn json_of(node: &JsonNode) -> Value {
    let left_out = |more: u32| (more > 0).then(|| Value::from(format!("… {more} more")));
    match &node.value {
        JsonValue::Literal { text } => serde_json::from_str(text).unwrap_or_default(),
        JsonValue::Text { text } => text.as_str().into(),
        JsonValue::List { items, more } => items.iter().map(json_of).chain(left_out(*more)).collect(),
        JsonValue::Object { items, more } => {
            let entries = items.iter().map(|item| (item.key.clone().unwrap_or_default(), json_of(item)));
            Value::Object(entries.chain(left_out(*more).map(|note| ("…".to_owned(), note))).collect())
        }
        JsonValue::Absent => Value::Null,
    }
}
