//! OTLP/JSON, and what generic protobuf printers write: base64 ids, enum names and snake_case keys.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Map, Value};
use watchdesk_model::folded::{self, List};

use super::span::{Attributes, Event, KINDS, Link, REMOTE_PARENT, Scope, Span, check_events, double};
use super::traces::{Origin, Traces, Waiting};
use super::wire_weight::check_density;
use crate::json;

pub fn read(request: Map<String, Value>, traces: &mut Traces) -> Result<(), String> {
    for entry in Object(request).items("resourceSpans")? {
        let mut entry = Object::of(entry, "resourceSpans")?;
        let mut origin = Origin::new(entry.object("resource")?.attributes("attributes")?);
        // The second is the field's name before OTLP 1.0.
        for scoped in entry.items("scopeSpans")?.chain(entry.items("instrumentationLibrarySpans")?) {
            let mut scoped = Object::of(scoped, "scopeSpans")?;
            let old_name = scoped.object("instrumentationLibrary")?;
            let mut scope = if old_name.0.is_empty() { scoped.object("scope")? } else { old_name };
            let attributes = scope.attributes("attributes")?;
            origin.set_scope(Scope { name: scope.text("name")?, version: scope.text("version")?, attributes });
            let mut waiting = Waiting::default();
            for item in scoped.items("spans")? {
                let bytes = text_bytes(&item);
                waiting.push(item, bytes).into_iter().for_each(|spans| traces.add(&origin, spans, span));
            }
            traces.add(&origin, waiting.spans, span);
        }
    }
    Ok(())
}

/// Roughly its length as protobuf.
pub fn text_bytes(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|item| 1 + text_bytes(item)).sum(),
        Value::Object(fields) => fields.values().map(|field| 1 + text_bytes(field)).sum(),
        other => other.as_str().map_or(0, str::len),
    }
}

pub fn span(item: Value) -> Result<Span, String> {
    let mut span = Object::of(item, "spans")?;
    let (events, links) = (span.list("events")?, span.list("links")?);
    let count = folded::count(&events) + folded::count(&links);
    check_events(count)?;
    check_density(count, [&events, &links].into_iter().filter_map(folded::text).map(str::len).sum())?;
    let mut status = span.object("status")?;
    Ok(Span {
        trace_id: span.id("traceId")?,
        span_id: span.id("spanId")?,
        parent_id: span.id("parentSpanId")?,
        has_remote_parent: span.unsigned("flags").is_ok_and(|flags| flags & REMOTE_PARENT != 0),
        trace_state: span.text("traceState")?,
        name: span.text("name")?,
        kind: span.choice("kind", &KINDS)?,
        start_nanos: span.unsigned("startTimeUnixNano")?,
        end_nanos: span.unsigned("endTimeUnixNano")?,
        attributes: span.attributes("attributes")?,
        events: folded::into_items(events).map(event).collect::<Result<_, _>>()?,
        links: folded::into_items(links).map(link).collect::<Result<_, _>>()?,
        status_code: status.choice("code", &["unset", "ok", "error"])?,
        status_message: status.text("message")?,
        dropped_attributes: span.unsigned("droppedAttributesCount")?,
        dropped_events: span.unsigned("droppedEventsCount")?,
        dropped_links: span.unsigned("droppedLinksCount")?,
    })
}

fn event(item: Value) -> Result<Event, String> {
    let mut event = Object::of(item, "events")?;
    let attributes = event.attributes("attributes")?;
    Ok(Event { name: event.text("name")?, nanos: event.unsigned("timeUnixNano")?, attributes })
}

fn link(item: Value) -> Result<Link, String> {
    let mut link = Object::of(item, "links")?;
    Ok(Link { trace_id: link.id("traceId")?, span_id: link.id("spanId")?, attributes: link.attributes("attributes")? })
}

/// An `AnyValue`. One of the wrong form is kept as it was written. The JSON depth limit bounds the recursion.
pub fn value(mut any: Value) -> Result<Value, String> {
    json::open(&mut any).map_err(|error| error.to_string())?;
    let Value::Object(fields) = any else { return Ok(any) };
    for (key, inside) in fields.into_iter().filter(|(_, inside)| !inside.is_null()) {
        let digits = || json::digits(&inside);
        return Ok(match key.as_str() {
            "stringValue" | "string_value" | "bytesValue" | "bytes_value" => inside,
            "boolValue" | "bool_value" => {
                digits().and_then(|word| word.to_ascii_lowercase().parse().ok()).map_or(inside, Value::Bool)
            }
            "intValue" | "int_value" => {
                digits().and_then(|n| without_point(n).parse::<i64>().ok()).map_or(inside, Value::from)
            }
            "doubleValue" | "double_value" => digits().and_then(|n| n.parse().ok()).map_or(inside, double),
            "arrayValue" | "array_value" => {
                Object::of(inside, "arrayValue")?.items("values")?.map(value).collect::<Result<List, _>>()?.finish()
            }
            "kvlistValue" | "kvlist_value" => Object::of(inside, "kvlistValue")?.attributes("values")?.0.into(),
            _ => continue,
        });
    }
    Ok(Value::Null)
}

/// Tools that know only floats write 2 as `2.0`.
fn without_point(digits: &str) -> &str {
    digits.strip_suffix(".0").unwrap_or(digits)
}

/// A message. Every field may be left out.
pub struct Object(pub Map<String, Value>);

impl Object {
    /// Its lists may still be folded.
    pub fn of(mut value: Value, field: &str) -> Result<Self, String> {
        json::open(&mut value).map_err(|error| error.to_string())?;
        match value {
            Value::Object(fields) => Ok(Self(fields)),
            Value::Null => Ok(Self(Map::new())),
            _ => Err(format!("expected an object in `{field}`")),
        }
    }

    /// A list that may be too long to parse at once.
    pub fn items(&mut self, key: &str) -> Result<Box<dyn Iterator<Item = Value>>, String> {
        self.list(key).map(folded::into_items)
    }

    pub fn take(&mut self, camel: &str) -> Value {
        let is_snake = |key: &str| key.bytes().filter(|b| *b != b'_').eq(camel.bytes().map(|b| b.to_ascii_lowercase()));
        // Messages have few fields, so a scan is quicker than hashing.
        let found = self.0.iter_mut().find(|(key, _)| *key == camel || (key.len() > camel.len() && is_snake(key)));
        found.map(|(_, value)| value.take()).unwrap_or_default()
    }

    pub fn object(&mut self, key: &str) -> Result<Self, String> {
        Self::of(self.take(key), key)
    }

    fn list(&mut self, key: &str) -> Result<Value, String> {
        let list = Some(self.take(key)).filter(|list| list.is_null() || folded::is_list(list));
        list.ok_or_else(|| format!("`{key}` must be a list"))
    }

    pub fn text(&mut self, key: &str) -> Result<String, String> {
        match self.take(key) {
            Value::String(text) if folded::text_in(&text).is_none() => Ok(text),
            Value::Number(number) => Ok(number.to_string()),
            Value::Null => Ok(String::new()),
            _ => Err(format!("`{key}` must be a string")),
        }
    }

    pub fn unsigned(&mut self, key: &str) -> Result<u64, String> {
        let value = self.take(key);
        let exact = json::digits(&value).and_then(|digits| without_point(digits).parse().ok());
        // A tool that went through floats writes 1.79e+18, and its last digits are already lost.
        let rounded = || json::number(&value).filter(|n| (0.0..u64::MAX as f64).contains(n)).map(|n| n as u64);
        let absent = (value.is_null() || value == "").then_some(0);
        exact.or_else(rounded).or(absent).ok_or_else(|| format!("`{key}` must be a whole number, zero or more"))
    }

    /// An enum, by number or by a name such as `STATUS_CODE_ERROR`.
    pub fn choice(&mut self, key: &str, names: &[&str]) -> Result<i64, String> {
        let text = self.text(key)?;
        let last_word = text.trim().rsplit('_').next().unwrap_or_default();
        let named = || names.iter().position(|name| name.eq_ignore_ascii_case(last_word)).map(|index| index as i64);
        let choice = without_point(text.trim()).parse().ok().or_else(named).or(text.is_empty().then_some(0));
        choice.ok_or_else(|| format!("`{key}` must be a number or one of {}", names.join(", ")))
    }

    pub fn id(&mut self, key: &str) -> Result<Vec<u8>, String> {
        let text = self.text(key)?;
        let (text, unpadded) = (text.trim(), text.trim().trim_end_matches('='));
        let base64 = |_| BASE64_STANDARD_NO_PAD.decode(unpadded).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(unpadded));
        hex::decode(text).or_else(base64).map_err(|_| format!("`{key}` must be in hex digits"))
    }

    pub fn attributes(&mut self, key: &str) -> Result<Attributes, String> {
        let entry = |item| {
            let mut entry = Self::of(item, key)?;
            Ok((entry.text("key")?, value(entry.take("value"))?))
        };
        self.items(key)?.map(entry).collect()
    }
}
