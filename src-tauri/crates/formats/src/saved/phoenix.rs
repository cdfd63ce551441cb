//! Phoenix's spans: those of its API and its downloads, and the rows of its client's data frame.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::fields::{self, has_all};
use super::scores::Score;
use super::{Entry, Fields, Format, Spans, literal, plain, supply};
use crate::otlp::span::Attributes;

const SPAN_ID: &str = "context.span_id";
/// Attributes that were sent as JSON text, and that Phoenix opens.
const OPENED: [&str; 3] = ["metadata", "tool.parameters", "llm.prompt_template.variables"];

pub const SPAN: Format = Format { tool: "phoenix", fits, read: span };
/// How pandas writes a data frame as JSON by default: each column with its values by row.
pub const COLUMNS: Format =
    Format { tool: "phoenix", fits: |frame| frame.get(SPAN_ID).is_some_and(Value::is_object), read: columns };

fn fits(record: &Map<String, Value>) -> bool {
    has_all(record, &[SPAN_ID, "context.trace_id", "start_time"])
        || (record.contains_key("span_kind") && plain::fits(record))
}

fn columns(frame: Fields, spans: &mut Spans) -> Result<(), String> {
    let mut rows = IndexMap::<String, Map<String, Value>>::new();
    for (column, cells) in frame.0 {
        for (row, cell) in Fields::of(cells).rest() {
            rows.entry(row).or_default().insert(column.clone(), cell);
        }
    }
    for row in rows.into_values() {
        span(Fields(row), spans).unwrap_or_else(|cause| spans.refuse(cause));
    }
    Ok(())
}

/// Phoenix's command line puts a span's annotations beside its attributes.
fn span(mut row: Fields, spans: &mut Spans) -> Result<(), String> {
    let beside = row.list(&["annotations"]).unwrap_or_default().into_iter().map(annotation);
    let mut entry = entry(row)?;
    let among = take_annotations(&mut entry.span.attributes);
    spans.add_scores(std::slice::from_ref(&entry), beside.chain(among));
    spans.add(Ok(entry));
    Ok(())
}

fn annotation(mut record: Fields) -> Score {
    let mut result = record.object(&["result"]);
    Score {
        name: record.text(&["name"]),
        value: result.take(&["score"]),
        label: result.take(&["label"]),
        explanation: result.take(&["explanation"]),
        nanos: record.time(&["created_at"]).unwrap_or(0),
        ..Score::default()
    }
}

/// A download has them among the attributes. One with only an explanation is a note, and stays there.
fn take_annotations(attributes: &mut Attributes) -> Vec<Score> {
    let mut scores = Vec::new();
    for list in ["annotations", "trace.annotations"] {
        for index in 0.. {
            let keys = ["name", "score", "label", "explanation"].map(|key| format!("{list}.{index}.annotation.{key}"));
            let Some(name) = attributes.first_text(&[&keys[0]]) else { break };
            if attributes.has(&keys[1]) || attributes.has(&keys[2]) {
                let [_, value, label, explanation] = keys.map(|key| attributes.0.swap_remove(&key).unwrap_or_default());
                scores.push(Score { name, value, label, explanation, ..Score::default() });
            }
        }
    }
    scores
}

fn entry(mut row: Fields) -> Result<Entry, String> {
    // The row's id in Phoenix's database.
    row.take(&["id"]);
    let kind = row.text(&["span_kind"]);
    let mut attributes = Attributes::default();
    for (key, value) in row.attributes(&["attributes"])?.0 {
        flatten(key, value, &mut attributes);
    }
    let mut record = Map::new();
    for (key, value) in row.0 {
        let key = if key.starts_with(char::is_uppercase) { key.to_lowercase() } else { key };
        if let Some(name) = key.strip_prefix("attributes.") {
            flatten(name.to_owned(), from_cell(name, value), &mut attributes);
        } else {
            record.insert(key.strip_prefix("context.").unwrap_or(&key).to_owned(), value);
        }
    }
    close_again(&mut attributes);
    if fields::kind(&kind).is_some() {
        record.insert("kind".to_owned(), kind.into());
    } else if kind != "UNKNOWN" {
        supply(&mut attributes, "openinference.span.kind", kind.into());
    }
    record.insert("attributes".to_owned(), attributes.0.into());
    plain::entry(Fields(record))
}

/// In CSV, pandas writes a list or a dictionary as Python prints it. A `value` is text, whatever it looks like.
fn from_cell(name: &str, cell: Value) -> Value {
    let is_printed = |text: &&str| ["{'", "[{'", "['"].iter().any(|start| text.starts_with(start));
    let printed = cell.as_str().filter(is_printed).filter(|_| !name.ends_with(".value"));
    printed.and_then(literal::parse).unwrap_or(if cell == "" { Value::Null } else { cell })
}

/// Phoenix nests what was sent under dotted keys. The JSON depth limit bounds the recursion.
fn flatten(key: String, value: Value, attributes: &mut Attributes) {
    // Each leaf repeats its path.
    const LONGEST_KEY: usize = 256;
    match value {
        Value::Null => {}
        whole if OPENED.contains(&key.as_str()) || key.len() > LONGEST_KEY => drop(attributes.0.insert(key, whole)),
        Value::Object(fields) => {
            fields.into_iter().for_each(|(inner, value)| flatten(format!("{key}.{inner}"), value, attributes));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.into_iter().enumerate().for_each(|(at, item)| flatten(format!("{key}.{at}"), item, attributes));
        }
        leaf => drop(attributes.0.insert(key, leaf)),
    }
}

fn close_again(attributes: &mut Attributes) {
    for name in OPENED {
        let mut inside = Map::new();
        if !attributes.has(name) {
            attributes.0.retain(|key, value| {
                let inner = key.strip_prefix(name).and_then(|rest| rest.strip_prefix('.'));
                inside.extend(inner.map(|inner| (inner.to_owned(), value.take())));
                inner.is_none()
            });
            supply(attributes, name, inside.into());
        }
        if let Some(whole) = attributes.0.get_mut(name).filter(|whole| whole.is_object()) {
            *whole = whole.to_string().into();
        }
    }
}
