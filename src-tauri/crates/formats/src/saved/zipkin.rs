//! Zipkin's JSON, version 2.

use serde_json::{Map, Value};

use super::fields::{self, has_all, has_any};
use super::{Entry, Fields, Format, ids, jaeger, supply};
use crate::json;
use crate::otlp::span::{Attributes, Event, Span};

const MICROSECOND: u64 = 1000;

pub const SPAN: Format =
    Format { tool: "zipkin", fits, read: |record, spans| entry(record).map(|entry| spans.add(Ok(entry))) };

fn fits(record: &Map<String, Value>) -> bool {
    record.contains_key("traceId")
        && record.contains_key("id")
        && (has_any(record, &["localEndpoint", "remoteEndpoint"]) || has_all(record, &["timestamp", "duration"]))
        && !record.contains_key("binaryAnnotations")
}

fn entry(mut record: Fields) -> Result<Entry, String> {
    let start_nanos = record.nanos("timestamp", MICROSECOND)?.unwrap_or(0);
    let mut span = Span {
        trace_id: record.trace_id(&["traceId"]),
        span_id: record.span_id(&["id"]),
        parent_id: record.span_id(&["parentId"]),
        name: record.text(&["name"]),
        kind: fields::kind(&record.text(&["kind"])).unwrap_or(0),
        start_nanos,
        // A span of under a microsecond, or one that only sends, has no duration.
        end_nanos: start_nanos.saturating_add(record.nanos("duration", MICROSECOND)?.unwrap_or(0)),
        attributes: record.attributes(&["tags"])?,
        events: record.list(&["annotations"])?.into_iter().map(event).collect::<Result<_, _>>()?,
        ..Span::default()
    };
    // A server may take over its client's span id, and would replace that span.
    if record.flag(&["shared"]) {
        let own_id = ids::hashed(&format!("shared {}", hex::encode(&span.span_id)), 8);
        span.parent_id = std::mem::replace(&mut span.span_id, own_id);
        span.has_remote_parent = true;
    }
    supply(&mut span.attributes, "peer.service", record.object(&["remoteEndpoint"]).take(&["serviceName"]));
    let mut resource = Attributes::default();
    supply(&mut resource, "service.name", record.object(&["localEndpoint"]).take(&["serviceName"]));
    Ok(Entry { resource, scope: jaeger::take_tags(&mut span), span })
}

fn event(mut annotation: Fields) -> Result<Event, String> {
    let nanos = annotation.nanos("timestamp", MICROSECOND)?.unwrap_or(0);
    let text = annotation.text(&["value"]);
    let (name, attributes) = with_attributes(&text).unwrap_or((text, Map::new()));
    Ok(Event { name, nanos, attributes: Attributes(attributes) })
}

/// Exporters write an event as `{"name": {...}}`, `"name": {...}`, `name: {...}` or `name|{...}|0`.
fn with_attributes(text: &str) -> Option<(String, Map<String, Value>)> {
    let text = text.strip_prefix('{').and_then(|inside| inside.strip_suffix('}')).unwrap_or(text);
    let (start, end) = (text.find('{')?, text.rfind('}')?);
    let name = text[..start].trim_end().strip_suffix([':', '|'])?.trim().trim_matches('"');
    let is_whole = text[end + 1..].chars().all(|c| c == '|' || c.is_ascii_digit());
    match json::embedded(text.get(start..=end)?)? {
        Value::Object(attributes) if is_whole => Some((name.to_owned(), attributes)),
        _ => None,
    }
}
