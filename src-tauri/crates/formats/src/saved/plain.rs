//! A span as an object of its own: what the console exporters of Python, JavaScript and Go print, and what
//! Phoenix, MLflow and people's own exporters make of that.

use serde_json::{Map, Value};

use super::fields::{self, get, has_all, has_any};
use super::{Entry, Fields, Format, Spans, supply};
use crate::json;
use crate::otlp::span::{Attributes, Event, Link, SERVER, Scope, Span};

const CONTEXT: &[&str] = &["context", "spanContext"];
const NAME: &[&str] = &["name", "spanName"];
const START: &[&str] = &["start_time", "startTimeUnixNano", "start_time_ns", "timestamp"];
const END: &[&str] = &["end_time", "endTimeUnixNano", "end_time_ns"];

pub const SPAN: Format = Format { tool: "console", fits, read };

/// Some nest each span in its parent. The JSON depth limit bounds the recursion.
fn read(mut record: Fields, spans: &mut Spans) -> Result<(), String> {
    let children = record.take(&["childSpans", "children"]);
    spans.add(entry(record));
    if children.is_array() {
        spans.read(children);
    }
    Ok(())
}

pub fn fits(record: &Map<String, Value>) -> bool {
    let has_ids = |record: &Map<String, Value>| has_all(record, &["traceId", "spanId"]);
    let in_context = || CONTEXT.iter().filter_map(|name| get(record, name)?.as_object()).any(has_ids);
    has_any(record, NAME) && has_any(record, START) && (has_ids(record) || in_context() || is_from_javascript(record))
}

fn is_from_javascript(record: &Map<String, Value>) -> bool {
    has_all(record, &["traceId", "id", "timestamp", "duration", "attributes"])
}

pub fn entry(mut record: Fields) -> Result<Entry, String> {
    let in_microseconds = is_from_javascript(&record.0);
    let duration = duration(&mut record, in_microseconds)?;
    // JavaScript's kinds count from `internal`, and OTLP's from `unspecified`.
    let first_kind = i64::from(in_microseconds || get(&record.0, "startTime").is_some_and(Value::is_array));
    let mut context = record.object(CONTEXT);
    let (mut parent, parent_id) = match record.take(&["parent_id", "parentSpanId", "parentSpanContext", "parent"]) {
        Value::Object(parent) => (Fields(parent), Value::Null),
        id => (Fields::default(), id),
    };
    parent.0.insert("id".to_owned(), parent_id);
    let ids = if has_any(&context.0, &["spanId"]) { &mut context } else { &mut record };
    let mut span = Span {
        trace_id: ids.trace_id(&["traceId"]),
        span_id: ids.span_id(&["spanId", "id"]),
        // Python prints an empty one as a list.
        trace_state: Some(ids.text(&["traceState"])).filter(|state| state != "[]").unwrap_or_default(),
        parent_id: parent.span_id(&["spanId", "id"]),
        has_remote_parent: parent.flag(&["isRemote", "remote"]),
        name: record.text(NAME),
        start_nanos: record.time(START)?,
        end_nanos: record.time(END)?,
        attributes: record.attributes(&["attributes", "spanAttributes"])?,
        events: record.list(&["events", "span_events"])?.into_iter().map(event).collect::<Result<_, _>>()?,
        links: record.list(&["links"])?.into_iter().map(link).collect::<Result<_, _>>()?,
        dropped_attributes: dropped(&mut record, &["droppedAttributesCount", "droppedAttributes"]),
        dropped_events: dropped(&mut record, &["droppedEventsCount", "droppedEvents"]),
        dropped_links: dropped(&mut record, &["droppedLinksCount", "droppedLinks"]),
        ..Span::default()
    };
    if let (Some(duration), 0) = (duration, span.end_nanos) {
        span.end_nanos = span.start_nanos.saturating_add(duration);
    }
    let kind = record.text(&["kind", "spanKind"]);
    // Many scripts leave the kind out. Only a server has a route, and its caller's span is seldom in the file.
    let served = (kind.is_empty() && span.attributes.has("http.route")).then_some(SERVER);
    match fields::kind(&kind).or_else(|| Some(i64::from(kind.parse::<u8>().ok()?) + first_kind)).or(served) {
        Some(kind) => span.kind = kind,
        None => supply(&mut span.attributes, "kind", kind.into()),
    }
    (span.status_code, span.status_message) = status(&mut record);
    let (resource, scope) = (resource(&mut record)?, scope(record.object(&["instrumentationScope", "scope"]))?);
    // The older name, which some write beside the newer.
    let library = self::scope(record.object(&["instrumentationLibrary"]))?;
    for (key, value) in
        record.rest().chain(context.rest().filter(|(key, _)| !key.to_ascii_lowercase().contains("flags")))
    {
        json::insert_beside(&mut span.attributes.0, key.strip_prefix("attributes.").unwrap_or(&key), value);
    }
    Ok(Entry { resource, scope: if scope.name.is_empty() { library } else { scope }, span })
}

/// Only where its unit is known: JavaScript's, a ClickHouse table's, or one that its name or its text gives.
fn duration(record: &mut Fields, in_microseconds: bool) -> Result<Option<u64>, String> {
    if let Some(nanos) = get(&record.0, "duration").and_then(Value::as_str).and_then(iso_duration) {
        return Ok(Some(nanos));
    }
    match (in_microseconds, has_any(&record.0, &["spanAttributes"])) {
        (true, _) => record.nanos("duration", 1000),
        (_, true) => record.nanos("duration", 1),
        _ => record.nanos("duration_ms", 1_000_000),
    }
}

/// As in `PT1M2.5S`.
fn iso_duration(text: &str) -> Option<u64> {
    let seconds = |part: &str| {
        let (number, unit) = [('H', 3600.0), ('M', 60.0), ('S', 1.0)]
            .into_iter()
            .find_map(|(letter, unit)| Some((part.strip_suffix(letter)?, unit)))?;
        Some(number.parse::<f64>().ok()? * unit)
    };
    let total: f64 = text.strip_prefix("PT")?.split_inclusive(['H', 'M', 'S']).map(seconds).sum::<Option<f64>>()?;
    Some((total * 1e9).round() as u64)
}

fn dropped(record: &mut Fields, names: &[&str]) -> u64 {
    json::count(&record.take(names)).unwrap_or(0)
}

fn status(record: &mut Fields) -> (i64, String) {
    match fields::opened(record.take(&["status", "status_code"])) {
        Value::Object(status) => {
            let mut status = Fields(status);
            (fields::status(&status.text(&["code", "status_code"])), status.text(&["message", "description"]))
        }
        word => {
            let message = record.text(&["status_message", "status_description"]);
            (fields::status(json::digits(&word).unwrap_or_default()), message)
        }
    }
}

/// Its attributes stand under `attributes`, or are the resource itself.
fn resource(record: &mut Fields) -> Result<Attributes, String> {
    let is_wrapped = get(&record.0, "resource").and_then(Value::as_object).is_some_and(|r| has_any(r, &["attributes"]));
    let mut resource = match is_wrapped {
        true => record.object(&["resource"]).attributes(&["attributes"])?,
        false => record.attributes(&["resource", "resourceAttributes"])?,
    };
    supply(&mut resource, "service.name", record.take(&["serviceName"]));
    Ok(resource)
}

pub fn scope(mut scope: Fields) -> Result<Scope, String> {
    let attributes = scope.attributes(&["attributes"])?;
    Ok(Scope { name: scope.text(&["name"]), version: scope.text(&["version"]), attributes })
}

fn event(mut event: Fields) -> Result<Event, String> {
    let nanos = event.time(&["timestamp", "time", "timeUnixNano"])?;
    Ok(Event { name: event.text(&["name", "event_name"]), nanos, attributes: event.attributes(&["attributes"])? })
}

fn link(mut link: Fields) -> Result<Link, String> {
    let attributes = link.attributes(&["attributes"])?;
    let mut ids = if has_any(&link.0, CONTEXT) { link.object(CONTEXT) } else { link };
    Ok(Link { trace_id: ids.trace_id(&["traceId"]), span_id: ids.span_id(&["spanId"]), attributes })
}
