//! Tempo's traces and Grafana's downloads, which are OTLP under the key `batches`, and OTLP inside an envelope.

use serde_json::{Map, Value};

use super::{Fields, Format, Spans, ids};
use crate::documents::Contents;
use crate::otlp;

const LISTS: [&str; 3] = ["batches", "resourceSpans", "resource_spans"];

pub const TRACE: Format = Format { tool: "tempo", fits, read };

fn fits(record: &Map<String, Value>) -> bool {
    let is_entry = |entry: &Value| entry.as_object().is_some_and(|entry| entry.keys().any(|key| holds_spans(key)));
    LISTS.iter().filter_map(|key| record.get(*key)?.as_array()).flatten().any(is_entry) || is_bare_entry(record)
}

/// Java's logging exporter writes one entry of a request on each line.
fn is_bare_entry(record: &Map<String, Value>) -> bool {
    ["scopeSpans", "scope_spans", "instrumentationLibrarySpans"]
        .iter()
        .any(|key| record.get(*key).is_some_and(Value::is_array))
}

fn holds_spans(key: &str) -> bool {
    key.ends_with("Spans") || key.ends_with("spans")
}

fn read(mut record: Fields, spans: &mut Spans) -> Result<(), String> {
    let mut entries = if is_bare_entry(&record.0) { vec![Value::Object(record.0)].into() } else { record.take(&LISTS) };
    restore_zeros(&mut entries);
    match otlp::from_json(Map::from_iter([("resourceSpans".to_owned(), entries)]), None) {
        Ok(Contents { executions, refused, .. }) => {
            spans.executions.extend(executions);
            spans.refused.extend(refused);
        }
        Err(refused) => spans.refused.push(refused),
    }
    Ok(())
}

/// Tempo drops the leading zeros of a trace id in hex.
fn restore_zeros(list: &mut Value) {
    for (key, value) in list.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).flatten() {
        match value {
            Value::String(id) if key == "traceId" && id.len() < 32 => *id = hex::encode(ids::trace(id)),
            inside if holds_spans(key) => restore_zeros(inside),
            _ => {}
        }
    }
}
