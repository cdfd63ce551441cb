//! Lists that were flattened into keys such as `llm.input_messages.0.message.role`.

use serde_json::{Map, Value};

use super::span::Attributes;

/// Longer keys stay as they are, which bounds the nesting.
const MOST_SEGMENTS: usize = 16;
/// OpenInference names each element's type in its key.
const WRAPPERS: [&str; 4] = ["message", "tool_call", "message_content", "document"];

/// Takes the list under `prefix` out of `attributes`, in the order of its indexes, with the keys that it came from.
pub fn take(attributes: &mut Attributes, prefix: &str) -> Option<(Value, Vec<String>)> {
    let (mut tree, mut keys) = (Map::new(), Vec::new());
    attributes.0.retain(|key, value| {
        let Some(rest) = key.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('.')) else { return true };
        let segments: Vec<_> = rest.split('.').collect();
        let placed = is_index(segments[0]) && segments.len() <= MOST_SEGMENTS && place(&mut tree, &segments, value);
        keys.extend(placed.then(|| key.clone()));
        !placed
    });
    (!keys.is_empty()).then(|| (listed(tree.into()), keys))
}

/// False if another key has the place.
fn place(tree: &mut Map<String, Value>, segments: &[&str], value: &mut Value) -> bool {
    match segments {
        [last] => !tree.contains_key(*last) && tree.insert((*last).to_owned(), value.take()).is_none(),
        [first, rest @ ..] => {
            let inside = tree.entry(*first).or_insert_with(|| Map::new().into());
            inside.as_object_mut().is_some_and(|inside| place(inside, rest, value))
        }
        [] => false,
    }
}

fn listed(value: Value) -> Value {
    let Value::Object(map) = value else { return value };
    if map.is_empty() || !map.keys().all(|key| is_index(key)) {
        return Value::Object(map.into_iter().map(|(key, inside)| (key, listed(inside))).collect());
    }
    let mut items: Vec<_> = map.into_iter().collect();
    items.sort_by_key(|(index, _)| index.parse::<u32>().ok());
    items.into_iter().map(|(_, item)| listed(unwrapped(item))).collect()
}

fn unwrapped(mut item: Value) -> Value {
    let only = item.as_object_mut().filter(|map| map.len() == 1).and_then(|map| map.iter_mut().next());
    let inside = only.filter(|(key, inside)| WRAPPERS.contains(&key.as_str()) && inside.is_object());
    inside.map(|(_, inside)| inside.take()).unwrap_or(item)
}

fn is_index(segment: &str) -> bool {
    segment.parse::<u32>().is_ok()
}
