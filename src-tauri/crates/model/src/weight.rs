//! Roughly how much memory parsed JSON takes. A value of two bytes takes about ninety, so its length says little.

use serde_json::{Map, Value};

use crate::{Execution, Step, folded, limits};

pub(crate) const ITEM: usize = 90;
const KEY: usize = 60;
/// The least room that a list or an object makes once it holds anything.
const CONTAINER: usize = 320;
/// On its way into the store, even a bare step or run is moved through several lists, and gets a masker's state and a row.
pub const STEP: usize = 3 * size_of::<Step>();
pub const EXECUTION: usize = 12 * size_of::<Execution>();
/// Of lists inside each other.
const MOST_PER_BYTE: usize = CONTAINER / 2;

/// The characters of JSON that stand in no string, with their places.
pub fn outside_strings(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.bytes().enumerate().filter(move |(_, byte)| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !in_string
    })
}

/// What parsing `json` would take beyond its length.
pub fn of_text(json: &str) -> usize {
    let is_empty = |at: usize| matches!(json.as_bytes().get(at + 1), Some(b']' | b'}'));
    let weigh = |(at, byte)| match byte {
        b',' => ITEM,
        b':' => KEY,
        b'[' | b'{' if !is_empty(at) => CONTAINER,
        _ => 0,
    };
    outside_strings(json).map(weigh).sum()
}

/// Short text is not even read.
pub fn exceeds(json: &str, most: usize) -> bool {
    json.len() > most / MOST_PER_BYTE && of_text(json) > most
}

/// Whether the JSON that stands in the strings of `values` is too much to parse at once.
pub fn strings_are_too_dense<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> bool {
    fn sum(value: &Value, of: fn(&str) -> usize) -> usize {
        match value {
            Value::String(text) if text.trim_start().starts_with(['[', '{']) => of(text),
            Value::Array(items) => items.iter().map(|item| sum(item, of)).sum(),
            Value::Object(fields) => fields.values().map(|field| sum(field, of)).sum(),
            _ => 0,
        }
    }
    let total = |of: fn(&str) -> usize| values.clone().map(|value| sum(value, of)).sum::<usize>();
    let bytes = total(str::len);
    let most = limits::weight_for(bytes);
    bytes > most / MOST_PER_BYTE && total(|json| of_text(json).min(folded::HEAVY)) > most
}

pub fn of_value(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) if items.is_empty() => 0,
        Value::Array(items) => CONTAINER + items.iter().map(|item| ITEM + of_value(item)).sum::<usize>(),
        Value::Object(fields) => of_map(fields),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

/// Without its text, which takes as much in a fold.
pub(crate) fn of_structure(value: &Value) -> usize {
    match value {
        Value::Array(items) => CONTAINER + items.iter().map(|item| ITEM + of_structure(item)).sum::<usize>(),
        Value::Object(fields) => CONTAINER + fields.values().map(|one| ITEM + KEY + of_structure(one)).sum::<usize>(),
        _ => 0,
    }
}

fn of_map(fields: &Map<String, Value>) -> usize {
    let entries: usize = fields.iter().map(|(key, value)| ITEM + KEY + key.len() + of_value(value)).sum();
    if fields.is_empty() { 0 } else { CONTAINER + entries }
}

/// Without [`STEP`].
pub fn of_content(step: &Step) -> usize {
    let payloads: usize = step.input.iter().chain(&step.output).map(of_value).sum();
    step.name.len() + step.error.as_ref().map_or(0, String::len) + payloads + of_map(&step.attributes)
}

pub fn of_step(step: &Step) -> usize {
    STEP + of_content(step)
}

pub fn of_execution(run: &Execution) -> usize {
    let payloads = [&run.input, &run.output, &run.metadata, &run.memory, &run.files, &run.messages];
    let payloads: usize = payloads.into_iter().flatten().map(of_value).sum();
    EXECUTION + payloads + of_map(&run.details) + run.steps.iter().map(of_step).sum::<usize>()
}
