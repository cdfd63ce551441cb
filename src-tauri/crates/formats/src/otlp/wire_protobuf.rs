//! OTLP in protobuf. Each span is decoded by itself, so that a bad one costs only itself.

use base64::prelude::{BASE64_STANDARD, Engine};
use opentelemetry_proto::tonic::common::v1::any_value::Value as Any;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1 as wire;
use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};
use prost::{DecodeError, Message};
use serde_json::Value;

use super::span::{Attributes, Event, Link, REMOTE_PARENT, Scope, Span, double};
use super::traces::{Origin, Traces, Waiting};
use super::wire_long;
use super::wire_weight::{Scale, Shape};

/// The request's `resource_spans`, and within an entry its `resource` or `scope`.
pub const FIRST: u32 = 1;
/// An entry's `scope_spans` or `spans`.
pub const SECOND: u32 = 2;

pub fn read(request: &[u8], traces: &mut Traces) -> Result<(), String> {
    each(request, FIRST, |entry| {
        let resource = attributes(merged::<Resource>(entry, Shape::Resource)?.attributes);
        let mut origin = Origin::new(resource);
        each(entry, SECOND, |entry| {
            let InstrumentationScope { name, version, attributes: list, .. } = merged(entry, Shape::Scope)?;
            origin.set_scope(Scope { name, version, attributes: attributes(list) });
            let mut waiting = Waiting::default();
            each(entry, SECOND, |bytes| {
                waiting.push(bytes, bytes.len()).into_iter().for_each(|spans| traces.add(&origin, spans, read_span));
                Ok(())
            })?;
            traces.add(&origin, waiting.spans, read_span);
            Ok(())
        })
    })
}

/// Visits the messages that `message` holds under `tag`.
pub fn each<'a>(
    mut message: &'a [u8],
    tag: u32,
    mut visit: impl FnMut(&'a [u8]) -> Result<(), String>,
) -> Result<(), String> {
    while !message.is_empty() {
        let (found, wire_type) = decode_key(&mut message).map_err(cause)?;
        if found != tag {
            skip_field(wire_type, found, &mut message, DecodeContext::default()).map_err(cause)?;
        } else if wire_type == WireType::LengthDelimited {
            let length = prost::decode_length_delimiter(&mut message).map_err(cause)?;
            visit(message.split_off(..length).ok_or("the protobuf is cut short")?)?;
        } else {
            return Err("a protobuf field has the wrong type".to_owned());
        }
    }
    Ok(())
}

pub fn merged<M: Message + Default>(entry: &[u8], shape: Shape) -> Result<M, String> {
    let (mut message, mut scale) = (M::default(), Scale::default());
    let merge = |bytes| scale.add(bytes, shape).and_then(|()| message.merge(bytes).map_err(cause));
    each(entry, FIRST, merge).map(|()| message)
}

/// The points in a request of metrics, which are counted and not decoded. `None` if it is no such request.
pub fn count_points(request: &[u8]) -> Option<u64> {
    /// A gauge, a sum, two kinds of histogram and a summary.
    const KINDS: [u32; 5] = [5, 7, 9, 10, 11];
    let mut points = 0;
    let mut point = |_| {
        points += 1;
        Ok(())
    };
    let mut metric =
        |metric| KINDS.iter().try_for_each(|kind| each(metric, *kind, |data| each(data, FIRST, &mut point)));
    each(request, FIRST, |entry| each(entry, SECOND, |entry| each(entry, SECOND, &mut metric))).ok()?;
    Some(points)
}

pub fn cause(error: DecodeError) -> String {
    error.to_string()
}

fn read_span(bytes: &[u8]) -> Result<Span, String> {
    const ATTRIBUTES: u32 = 9;
    const EVENTS: u32 = 11;
    const EVENT_ATTRIBUTES: u32 = 3;
    if !wire_long::is_long(bytes, Shape::Span)? {
        return wire::Span::decode(bytes).map(span).map_err(cause);
    }
    let (rest, mut count) = (span(wire_long::without(bytes, &[ATTRIBUTES, EVENTS])?), 0);
    each(bytes, EVENTS, |_| {
        count += 1;
        Ok(())
    })?;
    let mut events = Vec::with_capacity(count);
    each(bytes, EVENTS, |bytes| {
        let attributes = wire_long::attributes(bytes, EVENT_ATTRIBUTES)?;
        events.push(Event { attributes, ..event(wire_long::without(bytes, &[EVENT_ATTRIBUTES])?) });
        Ok(())
    })?;
    Ok(Span { attributes: wire_long::attributes(bytes, ATTRIBUTES)?, events, ..rest })
}

fn event(event: wire::span::Event) -> Event {
    Event { name: event.name, nanos: event.time_unix_nano, attributes: attributes(event.attributes) }
}

fn span(span: wire::Span) -> Span {
    let status = span.status.unwrap_or_default();
    let link = |link: wire::span::Link| Link {
        trace_id: link.trace_id,
        span_id: link.span_id,
        attributes: attributes(link.attributes),
    };
    Span {
        trace_id: span.trace_id,
        span_id: span.span_id,
        parent_id: span.parent_span_id,
        has_remote_parent: u64::from(span.flags) & REMOTE_PARENT != 0,
        trace_state: span.trace_state,
        name: span.name,
        kind: span.kind.into(),
        start_nanos: span.start_time_unix_nano,
        end_nanos: span.end_time_unix_nano,
        attributes: attributes(span.attributes),
        events: span.events.into_iter().map(event).collect(),
        links: span.links.into_iter().map(link).collect(),
        status_code: status.code.into(),
        status_message: status.message,
        dropped_attributes: span.dropped_attributes_count.into(),
        dropped_events: span.dropped_events_count.into(),
        dropped_links: span.dropped_links_count.into(),
    }
}

pub fn attributes(list: Vec<KeyValue>) -> Attributes {
    list.into_iter().map(|entry| (entry.key, entry.value.map_or(Value::Null, value))).collect()
}

// prost bounds the recursion.
pub fn value(any: AnyValue) -> Value {
    match any.value {
        Some(Any::StringValue(text)) => text.into(),
        Some(Any::BoolValue(flag)) => flag.into(),
        Some(Any::IntValue(number)) => number.into(),
        Some(Any::DoubleValue(number)) => double(number),
        Some(Any::ArrayValue(list)) => list.values.into_iter().map(value).collect(),
        Some(Any::KvlistValue(list)) => attributes(list.values).0.into(),
        Some(Any::BytesValue(bytes)) => BASE64_STANDARD.encode(bytes).into(),
        // An index into a table that only profiles have.
        Some(Any::StringValueStrindex(_)) | None => Value::Null,
    }
}
