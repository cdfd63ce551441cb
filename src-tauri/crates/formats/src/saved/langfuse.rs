//! Langfuse's traces and observations: its downloads, its API's answers, and the rows of its exports.
//!
//! Each field goes back under the attribute by which Langfuse's SDK sends it.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::fields::{self, get, has_all, has_any};
use super::scores::Score;
use super::{Entry, Fields, Format, Spans, ids, plain, supply, top};
use crate::json;
use crate::otlp::span::{Attributes, STATUS_OK, Span};

/// Fields, and the attribute of each. Other fields are kept as `langfuse.FIELD`.
type Names = &'static [(&'static [&'static str], &'static str)];

const OF_OBSERVATION: Names = &[
    (&["input"], "langfuse.observation.input"),
    (&["output"], "langfuse.observation.output"),
    (&["model", "providedModelName"], "langfuse.observation.model.name"),
    (&["modelParameters"], "langfuse.observation.model.parameters"),
    (&["level"], "langfuse.observation.level"),
    (&["statusMessage"], "langfuse.observation.status_message"),
    (&["traceName"], "langfuse.trace.name"),
];
const OF_TRACE: Names = &[
    (&["name"], "langfuse.trace.name"),
    (&["input"], "langfuse.trace.input"),
    (&["output"], "langfuse.trace.output"),
    (&["release"], "langfuse.release"),
    (&["environment"], "langfuse.environment"),
];
const OF_BOTH: Names = &[(&["sessionId"], "session.id"), (&["userId"], "user.id")];
/// OpenInference's counts keep their names in Langfuse. Beside each is Langfuse's own.
const USAGE_KEYS: [(&str, &str); 3] = [
    ("prompt_details.cache_read", "input_cache_read"),
    ("prompt_details.cache_write", "input_cache_write"),
    ("completion_details.reasoning", "output_reasoning"),
];

pub const OBSERVATION: Format = Format {
    tool: "langfuse",
    fits: is_observation,
    read: |record, spans| observation(record, "").map(|entry| spans.add(Ok(entry))),
};
pub const TRACE: Format = Format { tool: "langfuse", fits: is_trace, read: trace };

fn is_observation(record: &Map<String, Value>) -> bool {
    has_all(record, &["id", "traceId", "type", "startTime"]) && !has_any(record, &["spanId"])
}

fn is_trace(record: &Map<String, Value>) -> bool {
    let is_one = |one: &Value| one.as_object().is_some_and(|one| has_all(one, &["id", "type", "startTime"]));
    let is_row = has_all(record, &["id", "timestamp", "name", "sessionId"])
        && has_any(record, &["bookmarked", "htmlPath", "release"])
        && !has_any(record, &["traceId", "status"]);
    let is_bare =
        |all: &[Value]| all.is_empty() && has_all(record, &["id", "timestamp"]) && !record.contains_key("status");
    let observations = get(record, "observations").and_then(Value::as_array);
    is_row || observations.is_some_and(|all| is_bare(all) || all.iter().any(is_one))
}

fn trace(mut download: Fields, spans: &mut Spans) -> Result<(), String> {
    let (mut records, mut scores) = (objects(&mut download, "observations"), objects(&mut download, "scores"));
    let mut trace = if has_any(&download.0, &["trace"]) { download.object(&["trace"]) } else { download };
    scores.extend(objects(&mut trace, "scores"));
    if records.is_empty() {
        records = objects(&mut trace, "observations");
    }
    let id = trace.text(&["id"]);
    let mut entries = Vec::new();
    if records.is_empty() {
        entries.push(without_observations(&mut trace, &id)?);
    }
    let trace_id = if id.is_empty() { String::new() } else { hex::encode(ids::trace(&id)) };
    let read = |record| observation(record, &trace_id).map_err(|cause| spans.refuse(cause)).ok();
    entries.extend(records.into_iter().filter_map(read));
    spans.add_scores(&entries, scores.into_iter().map(score));
    let known: HashSet<_> = entries.iter().map(|entry| entry.span.span_id.clone()).collect();
    if let Some(index) = top(&entries).filter(|_| !id.is_empty()) {
        let span = &mut entries[index].span;
        // The trace is whole, so a parent that it lacks was never sent.
        span.has_remote_parent |= !span.parent_id.is_empty() && !known.contains(&span.parent_id);
        move_fields(&mut trace, OF_TRACE, &mut span.attributes);
        for key in ["langfuse.trace.input", "langfuse.trace.output"] {
            span.attributes.0.get_mut(key).into_iter().for_each(unquote);
        }
        // Those of a trace that came over OTLP are its root's, and are read there.
        let own = trace.object(&["metadata"]).rest().filter(|(key, _)| origin_part(key).is_none());
        own.for_each(|(key, value)| supply(&mut span.attributes, &format!("langfuse.trace.metadata.{key}"), value));
        keep_id(&mut span.attributes, &id);
    }
    entries.into_iter().for_each(|entry| spans.add(Ok(entry)));
    Ok(())
}

/// A download encodes the trace's input and output once more than they were sent.
fn unquote(value: &mut Value) {
    if let Some(inside) = value.as_str().filter(|text| text.starts_with('"')).and_then(json::embedded) {
        *value = inside;
    }
}

/// A list of traces names their observations and scores only by id, or counts them.
fn objects(record: &mut Fields, name: &str) -> Vec<Fields> {
    record.list(&[name]).into_iter().flatten().filter(|one| !one.0.is_empty()).collect()
}

/// A row of the table of traces becomes a single step.
fn without_observations(trace: &mut Fields, id: &str) -> Result<Entry, String> {
    let start_nanos = trace.time(&["timestamp"])?;
    let mut span = Span {
        trace_id: ids::trace(id),
        span_id: ids::hashed(&format!("trace {id}"), 8),
        name: get(&trace.0, "name").and_then(Value::as_str).unwrap_or_default().to_owned(),
        start_nanos,
        end_nanos: trace.nanos("latency", 1_000_000_000)?.map_or(0, |latency| start_nanos.saturating_add(latency)),
        // A row without a latency is not therefore unfinished.
        status_code: STATUS_OK,
        ..Span::default()
    };
    supply(&mut span.attributes, "langfuse.observation.level", trace.take(&["level"]));
    Ok(Entry { span, ..Entry::default() })
}

fn observation(mut record: Fields, of_trace: &str) -> Result<Entry, String> {
    let mut entry = from_metadata(record.take(&["metadata"]))?;
    let (span, trace_id, kind) = (&mut entry.span, record.text(&["traceId"]), record.text(&["type"]).to_lowercase());
    span.trace_id = ids::trace(if trace_id.is_empty() { of_trace } else { &trace_id });
    span.span_id = record.span_id(&["id"]);
    span.parent_id = record.span_id(&["parentObservationId"]);
    span.has_remote_parent = record.flag(&["isRootObservation"]) && !span.parent_id.is_empty();
    span.name = record.text(&["name"]);
    span.start_nanos = record.time(&["startTime"])?;
    span.end_nanos = record.time(&["endTime"])?.max(if kind == "event" { span.start_nanos } else { 0 });

    let attributes = &mut span.attributes;
    // `span` is what Langfuse calls anything that it does not know.
    if kind != "span" {
        supply(attributes, "langfuse.observation.type", kind.into());
    }
    move_fields(&mut record, OF_OBSERVATION, attributes);
    supply(attributes, "langfuse.observation.usage_details", usage(&mut record));
    supply(attributes, "langfuse.observation.cost_details", cost(&mut record));
    keep_id(attributes, &trace_id);
    // Older SDKs record a finished call in one go, without an end.
    if span.end_nanos == 0 && attributes.has("langfuse.observation.output") {
        span.status_code = STATUS_OK;
    }
    record.rest().for_each(|(key, value)| supply(attributes, &format!("langfuse.{key}"), value));
    Ok(entry)
}

fn move_fields(record: &mut Fields, names: Names, attributes: &mut Attributes) {
    names.iter().chain(OF_BOTH).for_each(|(names, key)| supply(attributes, key, record.take(names)));
    supply(attributes, "langfuse.trace.tags", fields::opened(record.take(&["tags", "traceTags"])));
}

/// An id that the execution does not show can still be searched for.
fn keep_id(attributes: &mut Attributes, id: &str) {
    if id != hex::encode(ids::trace(id)) {
        supply(attributes, "langfuse.trace.id", id.into());
    }
}

/// Which part of an OTLP span a key of the metadata holds, and the key within it if that is flattened.
fn origin_part(key: &str) -> Option<(usize, Option<&str>)> {
    let (part, inner) = key.split_once('.').map_or((key, None), |(part, inner)| (part, Some(inner)));
    ["attributes", "resourceAttributes", "scope"].iter().position(|name| *name == part).map(|index| (index, inner))
}

/// Langfuse keeps an OTLP span's attributes, resource and scope in the observation's metadata.
fn from_metadata(metadata: Value) -> Result<Entry, String> {
    let mut parts = [Map::new(), Map::new(), Map::new()];
    let mut own = Attributes::default();
    match fields::opened(metadata) {
        Value::Object(metadata) => {
            for (key, value) in metadata {
                match origin_part(&key) {
                    Some((part, Some(inner))) => drop(parts[part].insert(inner.to_owned(), value)),
                    Some((part, None)) if fields::opened(value.clone()).is_object() => {
                        parts[part].extend(Fields::of(value).0);
                    }
                    _ => supply(&mut own, &format!("langfuse.observation.metadata.{key}"), value),
                }
            }
        }
        other => supply(&mut own, "langfuse.observation.metadata", other),
    }
    let [mut attributes, resource, scope] = parts;
    attributes.extend(own.0);
    let span = Span { attributes: Attributes(attributes), ..Span::default() };
    Ok(Entry { resource: Attributes(resource), scope: plain::scope(Fields(scope))?, span })
}

/// Older fields say zero where nothing was counted.
fn usage(record: &mut Fields) -> Value {
    let mut older = record.object(&["usage"]);
    let counts_tokens = matches!(older.text(&["unit"]).as_str(), "" | "TOKENS");
    let mut count = |name: &str, others: &[&str]| {
        let found = [older.take(&[name, others[0]]), record.take(others)];
        Some((name.to_owned(), found.iter().find_map(json::count)?.into()))
    };
    let older = [
        count("input", &["promptTokens", "inputUsage"]),
        count("output", &["completionTokens", "outputUsage"]),
        count("total", &["totalTokens", "totalUsage"]),
    ];
    let older: Map<_, _> = older.into_iter().flatten().filter(|_| counts_tokens).collect();
    let renamed =
        |key: String| USAGE_KEYS.iter().find(|(from, _)| *from == key).map_or(key, |(_, to)| (*to).to_owned());
    let details = record.object(&["usageDetails"]).0.into_iter().map(|(key, count)| (renamed(key), count)).collect();
    let counted = [details, older].into_iter().find(|counts| counts.values().any(is_positive));
    counted.map_or(Value::Null, |counts| Value::Object(counts).to_string().into())
}

/// Zeros stand for a model that Langfuse had no price for.
fn cost(record: &mut Fields) -> Value {
    let total = Some(record.take(&["totalCost", "calculatedTotalCost"])).filter(is_positive);
    let mut details = record.object(&["costDetails"]).0;
    if let Some(total) = total {
        details.entry("total").or_insert(total);
    }
    if details.values().any(is_positive) { Value::Object(details).to_string().into() } else { Value::Null }
}

fn is_positive(value: &Value) -> bool {
    json::number(value).is_some_and(|number| number > 0.0)
}

fn score(mut record: Fields) -> Score {
    let is_label = matches!(record.text(&["dataType"]).as_str(), "CATEGORICAL" | "TEXT");
    Score {
        span_id: record.span_id(&["observationId"]),
        name: record.text(&["name"]),
        value: record.take(if is_label { &["stringValue", "value"] } else { &["value", "stringValue"] }),
        explanation: record.take(&["comment"]),
        nanos: record.time(&["timestamp"]).unwrap_or(0),
        ..Score::default()
    }
}
