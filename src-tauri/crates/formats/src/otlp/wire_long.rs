//! Spans and log records that are too long to decode at once. Their lists are read an item at a time.

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use prost::Message;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use serde_json::Value;
use watchdesk_model::folded::List;

use super::span::Attributes;
use super::wire_protobuf::{self, FIRST, SECOND, cause, each};
use super::wire_weight::{SHORT_BYTES, Scale, Shape};

/// The fields of an `AnyValue` that hold a list of values, and one of keys with values.
const ARRAY: u32 = 5;
const ENTRIES: u32 = 6;
/// With prost's own limit below it, this stays within that of JSON.
const DEEPEST: usize = 50;

/// Whether it is long. Fails if it is past a limit.
pub fn is_long(message: &[u8], shape: Shape) -> Result<bool, String> {
    if message.len() <= SHORT_BYTES { Ok(false) } else { Scale::default().add(message, shape).map(|()| true) }
}

/// Decodes all but the fields with these tags.
pub fn without<M: Message + Default>(mut message: &[u8], tags: &[u32]) -> Result<M, String> {
    let mut rest = M::default();
    while !message.is_empty() {
        let field = message;
        let (tag, wire_type) = decode_key(&mut message).map_err(cause)?;
        skip_field(wire_type, tag, &mut message, DecodeContext::default()).map_err(cause)?;
        if !tags.contains(&tag) {
            rest.merge(&field[..field.len() - message.len()]).map_err(cause)?;
        }
    }
    Ok(rest)
}

/// Those under `tag`.
pub fn attributes(message: &[u8], tag: u32) -> Result<Attributes, String> {
    attributes_at(message, tag, 0)
}

/// The `AnyValue` under `tag`.
pub fn value(message: &[u8], tag: u32) -> Result<Value, String> {
    value_at(message, tag, 0)
}

fn attributes_at(message: &[u8], tag: u32, depth: usize) -> Result<Attributes, String> {
    let mut all = Vec::new();
    each(message, tag, |entry| {
        all.push((without::<KeyValue>(entry, &[SECOND])?.key, value_at(entry, SECOND, depth)?));
        Ok(())
    })?;
    Ok(all.into_iter().collect())
}

fn value_at(message: &[u8], tag: u32, depth: usize) -> Result<Value, String> {
    last(message, tag)?.map_or(Ok(Value::Null), |any| any_value(any, depth))
}

fn any_value(any: &[u8], depth: usize) -> Result<Value, String> {
    if depth > DEEPEST {
        return Err(format!("a value is nested deeper than the limit of {DEEPEST} levels"));
    }
    if any.len() > SHORT_BYTES {
        if let Some(array) = last(any, ARRAY)? {
            let mut list = List::default();
            each(array, FIRST, |item| any_value(item, depth + 1).map(|item| list.push(item)))?;
            return Ok(list.finish());
        }
        if let Some(entries) = last(any, ENTRIES)? {
            return Ok(attributes_at(entries, FIRST, depth + 1)?.0.into());
        }
    }
    AnyValue::decode(any).map(wire_protobuf::value).map_err(cause)
}

fn last(message: &[u8], tag: u32) -> Result<Option<&[u8]>, String> {
    let mut last = None;
    each(message, tag, |field| {
        last = Some(field);
        Ok(())
    })?;
    Ok(last)
}
