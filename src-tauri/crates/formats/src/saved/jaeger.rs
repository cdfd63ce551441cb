//! Jaeger's JSON: what its UI downloads and its API answers, the spans of its storage, and the rows of
//! Grafana's table of a trace.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::fields::{self, has_all};
use super::{Entry, Fields, Format, Spans, supply};
use crate::otlp::span::{Attributes, Event, Link, STATUS_ERROR, Scope, Span};
use crate::otlp::traces::Origin;

const MICROSECOND: u64 = 1000;

pub const TRACE: Format = Format { tool: "jaeger", fits: is_trace, read: trace };
pub const SPAN: Format = Format {
    tool: "jaeger",
    fits: |record| has_all(record, &["traceID", "spanID", "operationName", "startTime", "duration"]),
    read: |record, spans| entry(record).map(|entry| spans.add(Ok(entry))),
};

fn is_trace(record: &Map<String, Value>) -> bool {
    record.get("processes").is_some_and(Value::is_object) && record.get("spans").is_some_and(Value::is_array)
}

fn trace(mut trace: Fields, spans: &mut Spans) -> Result<(), String> {
    let origin = |(id, process)| Ok((id, Origin::new(resource(Fields::of(process))?)));
    let mut origins =
        trace.object(&["processes"]).0.into_iter().map(origin).collect::<Result<HashMap<_, _>, String>>()?;
    let trace_id = trace.text(&["traceID"]);
    for mut record in trace.list(&["spans"])? {
        if !fields::has_any(&record.0, &["traceID"]) {
            record.0.insert("traceID".to_owned(), hex::encode(super::ids::trace(&trace_id)).into());
        }
        match (origins.get_mut(&record.text(&["processID"])), entry(record)) {
            (Some(origin), Ok(Entry { scope, span, .. })) => spans.add_from(origin, scope, span),
            (_, entry) => spans.add(entry),
        }
    }
    Ok(())
}

fn resource(mut process: Fields) -> Result<Attributes, String> {
    let mut resource = process.attributes(&["serviceTags", "tags"])?;
    supply(&mut resource, "service.name", process.take(&["serviceName"]));
    Ok(resource)
}

fn entry(mut record: Fields) -> Result<Entry, String> {
    let is_from_grafana = fields::has_any(&record.0, &["serviceTags"]);
    let unit = if is_from_grafana { 1000 * MICROSECOND } else { MICROSECOND };
    let start_nanos = record.nanos("startTime", unit)?.unwrap_or(0);
    let mut span = Span {
        trace_id: record.trace_id(&["traceID"]),
        span_id: record.span_id(&["spanID"]),
        parent_id: record.span_id(&["parentSpanID"]),
        name: record.text(&["operationName"]),
        start_nanos,
        end_nanos: start_nanos.saturating_add(record.nanos("duration", unit)?.unwrap_or(0)),
        attributes: record.attributes(&["tags"])?,
        events: record.list(&["logs"])?.into_iter().map(|log| event(log, unit)).collect::<Result<_, _>>()?,
        ..Span::default()
    };
    let reference = |mut one: Fields| {
        let follows = one.text(&["refType"]).eq_ignore_ascii_case("FOLLOWS_FROM");
        let trace_id = Some(one.trace_id(&["traceID"])).filter(|id| id.iter().any(|byte| *byte != 0));
        let trace_id = trace_id.unwrap_or_else(|| span.trace_id.clone());
        (follows, Link { trace_id, span_id: one.span_id(&["spanID"]), attributes: Attributes::default() })
    };
    let mut references: Vec<_> = record.list(&["references"])?.into_iter().map(reference).collect();
    // As in Jaeger, a span that only follows another of its trace stands under that one.
    references.sort_by_key(|(follows, _)| *follows);
    for (_, link) in references {
        if span.parent_id.is_empty() && link.trace_id == span.trace_id {
            span.parent_id = link.span_id;
        } else if link.span_id != span.parent_id {
            span.links.push(link);
        }
    }
    let scope = take_tags(&mut span);
    // Grafana has columns for what Jaeger keeps in tags.
    span.kind = fields::kind(&record.text(&["kind"])).unwrap_or(span.kind);
    span.status_code = span.status_code.max(fields::status(&record.text(&["statusCode"])));
    let or_column = |tag: String, column: String| if tag.is_empty() { column } else { tag };
    span.status_message = or_column(span.status_message, record.text(&["statusMessage"]));
    let scope = Scope {
        name: or_column(scope.name, record.text(&["instrumentationLibraryName"])),
        version: or_column(scope.version, record.text(&["instrumentationLibraryVersion"])),
        ..scope
    };
    let process = if is_from_grafana { record } else { record.object(&["process"]) };
    Ok(Entry { resource: resource(process)?, scope, span })
}

fn event(mut log: Fields, unit: u64) -> Result<Event, String> {
    let mut attributes = log.attributes(&["fields"])?;
    let name = take_text(&mut attributes, &["event"]).unwrap_or_else(|| log.text(&["name"]));
    let name = if name.is_empty() { "log".to_owned() } else { name };
    Ok(Event { name, nanos: log.nanos("timestamp", unit)?.unwrap_or(0), attributes })
}

/// Undoes OpenTelemetry's rules for formats that have only tags for a span's kind, status and scope.
pub fn take_tags(span: &mut Span) -> Scope {
    let tags = &mut span.attributes;
    if let Some(kind) = tags.text("span.kind").and_then(|word| fields::kind(&word)) {
        span.kind = kind;
        tags.0.shift_remove("span.kind");
    }
    let code = take_text(tags, &["otel.status_code"]).map_or(0, |word| fields::status(&word));
    // Jaeger's is `true`, and Zipkin's is the message, which may be empty.
    let error = take_text(tags, &["error"]).filter(|text| !text.eq_ignore_ascii_case("false"));
    span.status_code = if error.is_some() && code == 0 { STATUS_ERROR } else { code };
    let message = error.filter(|text| !text.eq_ignore_ascii_case("true"));
    span.status_message = take_text(tags, &["otel.status_description"]).or(message).unwrap_or_default();
    span.trace_state = take_text(tags, &["w3c.tracestate"]).unwrap_or_default();
    let mut dropped = |key| take_text(tags, &[key]).and_then(|count| count.parse().ok()).unwrap_or(0);
    span.dropped_attributes = dropped("otel.dropped_attributes_count");
    span.dropped_events = dropped("otel.dropped_events_count");
    span.dropped_links = dropped("otel.dropped_links_count");
    Scope {
        name: take_text(tags, &["otel.scope.name", "otel.library.name"]).unwrap_or_default(),
        version: take_text(tags, &["otel.scope.version", "otel.library.version"]).unwrap_or_default(),
        ..Scope::default()
    }
}

/// Removes all of `keys`, and gives the first.
fn take_text(tags: &mut Attributes, keys: &[&str]) -> Option<String> {
    let first = keys.iter().filter_map(|key| tags.0.shift_remove(*key)).reduce(|first, _| first);
    first.filter(|value| !value.is_null()).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
