//! Keeps answers small enough for a model's context. Sizes are bytes of JSON.

use serde_json::{Map, Value};

/// For the data in one answer.
pub const ANSWER: usize = 36_000;
/// An entry is dropped before it is made smaller than this.
const LEAST_ENTRY: usize = 160;
/// For the list of what was cut.
const CUT_NOTE: usize = 200;

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Shortens the largest fields until all fit into about `room`, and names those in `cut`.
pub fn fit(fields: Map<String, Value>, room: usize) -> Value {
    let sizes: Vec<_> = fields.iter().map(|(key, value)| (key.clone(), size(value))).collect();
    let mut fitted = shorten(fields.into(), room - CUT_NOTE);
    let is_cut = |(key, was): &(String, usize)| fitted.get(key).is_none_or(|value| size(value) != *was);
    let cut: Vec<_> = sizes.into_iter().filter(is_cut).map(|(key, _)| format!("/{key}")).collect();
    if !cut.is_empty() {
        fitted["cut"] = cut.into();
    }
    fitted
}

/// Keeps the shape, the small values and the start of the large ones.
pub fn shorten(value: Value, room: usize) -> Value {
    if size(&value) <= room {
        return value;
    }
    match value {
        Value::Array(items) => {
            share(items.into_iter().map(|item| ((), 1, item)), room).map(|((), item)| item).collect()
        }
        Value::Object(entries) => {
            let costed = entries.into_iter().map(|(key, value)| (key.clone(), size(&key.into()) + 2, value));
            Value::Object(share(costed, room).collect())
        }
        Value::String(text) => format!("{}…", start(&text, room.saturating_sub("\"…\"".len()))).into(),
        number => shorten(number.to_string().into(), room),
    }
}

/// As many leading entries as fit, each with its key and what the key costs. The large ones get equal shares.
fn share<K>(entries: impl Iterator<Item = (K, usize, Value)>, room: usize) -> impl Iterator<Item = (K, Value)> {
    let least = LEAST_ENTRY.min(room / 2);
    let mut for_values = room.saturating_sub(2);
    let (mut kept, mut sizes, mut promised) = (Vec::new(), Vec::new(), 0);
    for (key, cost, value) in entries {
        let needs = size(&value);
        // A list is more use with a few whole items than with many stumps.
        let least = if cost == 1 { least.max(room / 8) } else { least };
        promised += needs.min(least);
        if promised + cost > for_values {
            break;
        }
        for_values -= cost;
        sizes.push(needs);
        kept.push((key, value));
    }
    sizes.sort_unstable();
    let mut each = for_values;
    for (index, needs) in sizes.iter().enumerate() {
        each = for_values / (sizes.len() - index);
        if *needs > each {
            break;
        }
        for_values -= needs;
    }
    kept.into_iter().map(move |(key, value)| (key, shorten(value, each)))
}

/// The longest start of `text` that takes at most `room` inside a JSON string.
pub fn start(text: &str, room: usize) -> &str {
    let mut used = 0;
    let past = text.char_indices().find(|(_, c)| {
        used += match c {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => 6,
            _ => c.len_utf8(),
        };
        used > room
    });
    past.map_or(text, |(end, _)| &text[..end])
}

/// Counts what an answer has taken. The first item is always let in, so that reading on makes progress.
pub struct Room {
    left: usize,
    is_empty: bool,
}

impl Room {
    pub fn new(left: usize) -> Self {
        Self { left, is_empty: true }
    }

    pub fn takes(&mut self, item: &Value) -> bool {
        let left = self.left.checked_sub(size(item) + 1);
        self.left = left.unwrap_or(0);
        std::mem::take(&mut self.is_empty) || left.is_some()
    }
}
