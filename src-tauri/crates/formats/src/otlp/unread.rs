//! Content that a trace request holds where no spans are looked for. Unknown fields are skipped by design, so without
//! this a file of another tool, another signal or a misspelled key would pass for an empty request.

use opentelemetry_proto::tonic::logs::v1::LogsData;
use opentelemetry_proto::tonic::metrics::v1::MetricsData;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use prost::Message;
use serde_json::{Map, Value};

use crate::documents::Refused;

pub const LOGS: &str = "this is OpenTelemetry logs, not traces; send it to /v1/logs";
pub const METRICS: &str = "this is OpenTelemetry metrics, which Watchdesk does not keep; send traces";

/// From the request inwards: the names of the list that leads to the spans, and of the fields beside it.
const LEVELS: [(&[&str], &[&str]); 3] = [
    (&["resourceSpans", "resource_spans"], &[]),
    (
        &["scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"],
        &["resource", "schemaUrl", "schema_url"],
    ),
    (&["spans"], &["scope", "instrumentationLibrary", "instrumentation_library", "schemaUrl", "schema_url"]),
];

pub fn in_json(request: &Map<String, Value>) -> Option<Refused> {
    misplaced(request, &LEVELS).map(|why| Refused::because(format!("not an OTLP trace request: {why}")))
}

fn misplaced(message: &Map<String, Value>, levels: &[(&[&str], &[&str])]) -> Option<String> {
    let ((lists, beside), deeper) = levels.split_first()?;
    let list = lists.iter().filter_map(|name| message.get(*name)?.as_array()).max_by_key(|list| list.len());
    if let Some(entries) = list.filter(|entries| !entries.is_empty()) {
        return entries.iter().filter_map(Value::as_object).find_map(|entry| misplaced(entry, deeper));
    }
    let is_content = |value: &Value| match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        // Beside an empty list, it is a field from a later version.
        _ => list.is_none(),
    };
    let is_known = |key: &str| lists.contains(&key) || beside.contains(&key);
    let (key, _) = message.iter().find(|(key, value)| !is_known(key) && is_content(value))?;
    // Any other key could be a protected value.
    let is_quotable = key.len() < 40
        && key.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
        && key.to_ascii_lowercase().contains("span");
    let found = if is_quotable { format!("`{key}`") } else { "other keys".to_owned() };
    Some(format!("expected `{}`, and found {found}", lists[0]))
}

/// Why a body gave no trace, if that is because it is something else. The signals differ only in their innermost message.
pub fn in_protobuf(body: &[u8]) -> Option<Refused> {
    let traces = TracesData::decode(body).ok();
    let scopes = traces.iter().flat_map(|data| &data.resource_spans).flat_map(|entry| &entry.scope_spans);
    let mut spans = scopes.flat_map(|scope| &scope.spans).peekable();
    if traces.is_some() && spans.peek().is_none() {
        // What was skipped is missing from the length. Empty fields that a sender wrote out are too, but those are short.
        let known = traces.as_ref().map_or(0, Message::encoded_len);
        let is_other = (known == 0 && !body.is_empty()) || body.len() > known * 2 + 64;
        return is_other.then(|| Refused::because("not an OTLP trace request: the protobuf is of another type"));
    }
    if spans.any(|span| span.start_time_unix_nano > 0) {
        return None;
    }
    let is_metrics = MetricsData::decode(body).is_ok_and(|data| {
        let scopes = data.resource_metrics.iter().flat_map(|entry| &entry.scope_metrics);
        scopes.flat_map(|scope| &scope.metrics).any(|metric| metric.data.is_some() && !metric.name.is_empty())
    });
    let is_logs = || {
        LogsData::decode(body).is_ok_and(|data| {
            let scopes = data.resource_logs.iter().flat_map(|entry| &entry.scope_logs);
            let mut records = scopes.flat_map(|scope| &scope.log_records);
            records.any(|one| one.time_unix_nano > 0 || one.observed_time_unix_nano > 0 || one.body.is_some())
        })
    };
    is_metrics.then_some(METRICS).or_else(|| is_logs().then_some(LOGS)).map(Refused::because)
}
