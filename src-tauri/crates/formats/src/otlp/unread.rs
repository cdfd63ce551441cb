//! Content that a trace request holds where no spans are looked for. Unknown fields are skipped by design, so without
//! this a file of another tool, another signal or a misspelled key would pass for an empty request.

use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::{Map, Value};
use watchdesk_model::folded;

use super::wire_protobuf::each;
use super::wire_weight::SHORT_BYTES;
use crate::documents::{Refused, foreign};
use crate::saved;

const SAVED: &str = "this is a file of Jaeger, Zipkin, Tempo or another tool, and no OTLP request; import it, or send it to /v1/executions";
const OTHER_TYPE: &str = "not an OTLP trace request: the protobuf is of another type";
const LOGS: &str = "this is OpenTelemetry logs, not traces; send it to /v1/logs";
const METRICS: &str = "this is OpenTelemetry metrics, which Watchdesk does not keep; send traces";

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
    let why = misplaced(request, &LEVELS)?;
    let known = || match super::signal(request) {
        Some(super::Signal::Traces) => None,
        _ if saved::is_record(request) => Some(Refused::because(SAVED)),
        _ => foreign::by_keys(request),
    };
    known().or_else(|| Some(Refused::because(format!("not an OTLP trace request: {why}"))))
}

/// For JSON that is no object, such as Zipkin's list of spans.
pub fn no_request(body: &Value) -> Refused {
    Refused::because(if saved::fits(body) {
        SAVED
    } else {
        "not an OTLP request: expected an object with `resourceSpans`"
    })
}

fn misplaced(message: &Map<String, Value>, levels: &[(&[&str], &[&str])]) -> Option<String> {
    let ((lists, beside), deeper) = levels.split_first()?;
    if lists.iter().any(|name| message.get(*name).is_some_and(|list| folded::text(list).is_some())) {
        return None;
    }
    let list = lists.iter().filter_map(|name| message.get(*name)?.as_array()).max_by_key(|list| list.len());
    if let Some(entries) = list.filter(|entries| !entries.is_empty()) {
        return entries.iter().filter_map(Value::as_object).find_map(|entry| misplaced(entry, deeper));
    }
    // A brace that is closed too late puts the list inside the field before it.
    let holds_list = |field: &Value| lists.iter().any(|name| field[name].as_array().is_some_and(|all| !all.is_empty()));
    if let Some(outer) = beside.iter().find(|name| message.get(**name).is_some_and(holds_list)) {
        return Some(format!("`{}` must stand beside `{outer}`, not inside it", lists[0]));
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
    let (mut first, mut is_known) = (None, has_only(body, &[1]));
    let walked = each(body, 1, |entry| {
        is_known &= has_only(entry, &[1, 2, 3]);
        each(entry, 2, |scope| {
            each(scope, 2, |item| {
                first.get_or_insert(item);
                Ok(())
            })
        })
    });
    let cause = match first {
        None => (walked.is_err() || !is_known).then_some(OTHER_TYPE),
        // It may have been refused for what decoding it takes.
        Some(item) if item.len() > SHORT_BYTES => None,
        Some(item) if Span::decode(item).is_ok_and(|span| span.start_time_unix_nano > 0) => None,
        Some(item) if Metric::decode(item).is_ok_and(|one| one.data.is_some() && !one.name.is_empty()) => Some(METRICS),
        Some(item) => {
            let is_filled =
                |one: LogRecord| one.time_unix_nano > 0 || one.observed_time_unix_nano > 0 || one.body.is_some();
            LogRecord::decode(item).is_ok_and(is_filled).then_some(LOGS)
        }
    };
    cause.map(Refused::because)
}

/// Whether the fields with these tags make up all of `message`.
fn has_only(message: &[u8], tags: &[u32]) -> bool {
    let mut length = 0;
    let mut add = |field: &[u8]| {
        length += 1 + prost::length_delimiter_len(field.len()) + field.len();
        Ok(())
    };
    tags.iter().all(|tag| each(message, *tag, &mut add).is_ok()) && length == message.len()
}
