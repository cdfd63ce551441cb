//! Log records in both encodings. Each is decoded by itself, so that a bad one costs only itself.

use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::Message;
use serde_json::{Map, Value};

use super::notes::Notes;
use super::record::Record;
use crate::otlp::span::Scope;
use crate::otlp::traces::Origin;
use crate::otlp::wire_json::{self, Object};
use crate::otlp::wire_long;
use crate::otlp::wire_protobuf::{self, FIRST, SECOND, attributes, cause, each, merged};
use crate::otlp::wire_weight::Shape;

/// Each has four numbers, from one on.
const SEVERITIES: [&str; 6] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];

pub fn read_protobuf(request: &[u8], notes: &mut Notes) -> Result<(), String> {
    let mut has_entry = false;
    each(request, FIRST, |entry| {
        has_entry = true;
        let mut origin = Origin::new(attributes(merged::<Resource>(entry, Shape::Resource)?.attributes));
        each(entry, SECOND, |entry| {
            let InstrumentationScope { name, version, attributes: list, .. } = merged(entry, Shape::Scope)?;
            origin.set_scope(Scope { name, version, attributes: attributes(list) });
            each(entry, SECOND, |bytes| notes.add_sent(&origin, read_record(bytes), bytes.len()))
        })
    })?;
    if has_entry || request.is_empty() { Ok(()) } else { Err("the protobuf is of another type".to_owned()) }
}

/// Whether a request holds logs. The signals differ only in their innermost message, so its first one is tried.
pub fn is_protobuf(request: &[u8]) -> bool {
    let mut is_record = false;
    let mut first = |bytes: &[u8]| {
        is_record = !bytes.is_empty() && read_record(bytes).is_ok();
        Err(String::new())
    };
    each(request, FIRST, |entry| each(entry, SECOND, |entry| each(entry, SECOND, &mut first))).is_err() && is_record
}

fn read_record(bytes: &[u8]) -> Result<Record, String> {
    const BODY: u32 = 5;
    const ATTRIBUTES: u32 = 6;
    if !wire_long::is_long(bytes, Shape::LogRecord)? {
        return LogRecord::decode(bytes).map(from_protobuf).map_err(cause);
    }
    let rest = from_protobuf(wire_long::without(bytes, &[BODY, ATTRIBUTES])?);
    Ok(Record { body: wire_long::value(bytes, BODY)?, attributes: wire_long::attributes(bytes, ATTRIBUTES)?, ..rest })
}

fn from_protobuf(record: LogRecord) -> Record {
    Record {
        trace_id: record.trace_id,
        span_id: record.span_id,
        name: record.event_name,
        nanos: record.time_unix_nano,
        observed_nanos: record.observed_time_unix_nano,
        severity: severity(record.severity_text, &record.severity_number.to_string()),
        body: record.body.map_or(Value::Null, wire_protobuf::value),
        attributes: attributes(record.attributes),
    }
}

pub fn read_json(request: Map<String, Value>, notes: &mut Notes) -> Result<(), String> {
    for entry in inside(&mut Object(request), "resourceLogs")? {
        let mut entry = Object::of(entry, "resourceLogs")?;
        let mut origin = Origin::new(entry.object("resource")?.attributes("attributes")?);
        for scoped in inside(&mut entry, "scopeLogs")? {
            let mut scoped = Object::of(scoped, "scopeLogs")?;
            let mut scope = scoped.object("scope")?;
            let attributes = scope.attributes("attributes")?;
            origin.set_scope(Scope { name: scope.text("name")?, version: scope.text("version")?, attributes });
            for item in inside(&mut scoped, "logRecords")? {
                let bytes = wire_json::text_bytes(&item);
                notes.add_sent(&origin, from_json(item), bytes)?;
            }
        }
    }
    Ok(())
}

/// The list that leads to the records. Content elsewhere must not pass for an empty request.
fn inside(message: &mut Object, key: &str) -> Result<impl Iterator<Item = Value> + use<>, String> {
    let mut list = message.items(key)?.peekable();
    message.take("schemaUrl");
    let is_content = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    if list.peek().is_none() && message.0.values().any(is_content) {
        return Err(format!("expected `{key}`, and found other keys"));
    }
    Ok(list)
}

fn from_json(item: Value) -> Result<Record, String> {
    let mut record = Object::of(item, "logRecords")?;
    Ok(Record {
        trace_id: record.id("traceId")?,
        span_id: record.id("spanId")?,
        name: record.text("eventName")?,
        nanos: record.unsigned("timeUnixNano")?,
        observed_nanos: record.unsigned("observedTimeUnixNano")?,
        severity: severity(record.text("severityText")?, &record.text("severityNumber")?),
        body: wire_json::value(record.take("body"))?,
        attributes: record.attributes("attributes")?,
    })
}

/// `number` may also be a name such as `SEVERITY_NUMBER_WARN2`.
fn severity(text: String, number: &str) -> String {
    let numbered = number.parse::<usize>().ok().and_then(|number| SEVERITIES.get(number.checked_sub(1)? / 4));
    let named = numbered.or_else(|| SEVERITIES.iter().find(|word| number.contains(**word)));
    named.filter(|_| text.is_empty()).map_or(text, |word| (*word).to_owned())
}
