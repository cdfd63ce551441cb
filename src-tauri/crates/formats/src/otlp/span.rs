//! A span as either encoding gives it.

use std::borrow::Cow;

use serde_json::{Map, Number, Value};
use watchdesk_model::limits::SPAN_EVENTS;
use watchdesk_model::{Timestamp, folded};

use super::conventions::Fact;
use crate::json;

pub const STATUS_OK: i64 = 1;
pub const STATUS_ERROR: i64 = 2;
pub const KINDS: [&str; 6] = ["unspecified", "internal", "server", "client", "producer", "consumer"];
pub const SERVER: i64 = 2;
pub const CONSUMER: i64 = 5;
/// The bit of a span's flags which says that its parent is in another process.
pub const REMOTE_PARENT: u64 = 0x200;

#[derive(Default)]
pub struct Span {
    pub trace_id: Vec<u8>,
    pub span_id: Vec<u8>,
    pub parent_id: Vec<u8>,
    pub has_remote_parent: bool,
    pub trace_state: String,
    pub name: String,
    /// An index into [`KINDS`].
    pub kind: i64,
    pub start_nanos: u64,
    pub end_nanos: u64,
    pub attributes: Attributes,
    pub events: Vec<Event>,
    pub links: Vec<Link>,
    pub status_code: i64,
    pub status_message: String,
    pub dropped_attributes: u64,
    pub dropped_events: u64,
    pub dropped_links: u64,
}

impl Span {
    pub fn has_parent(&self) -> bool {
        self.parent_id.iter().any(|byte| *byte != 0)
    }
}

pub struct Event {
    pub name: String,
    pub nanos: u64,
    pub attributes: Attributes,
}

pub struct Link {
    pub trace_id: Vec<u8>,
    pub span_id: Vec<u8>,
    pub attributes: Attributes,
}

/// The library that made a span.
#[derive(Default)]
pub struct Scope {
    pub name: String,
    pub version: String,
    pub attributes: Attributes,
}

#[derive(Default)]
pub struct Attributes(pub Map<String, Value>);

impl Attributes {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn has_fact(&self, fact: Fact) -> bool {
        fact.names().iter().any(|key| self.has(key))
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.keys().any(|key| key.starts_with(prefix))
    }

    /// A name or an id, without the quotes that MLflow puts around every string.
    pub fn text(&self, key: &str) -> Option<Cow<'_, str>> {
        let text = match self.0.get(key)? {
            Value::String(text) if folded::text_in(text).is_some() => return None,
            Value::String(text) if text.starts_with('"') => serde_json::from_str(text).map_or(text.into(), Cow::Owned),
            Value::String(text) => Cow::Borrowed(text.as_str()),
            Value::Number(number) => Cow::Borrowed(number.as_str()),
            _ => return None,
        };
        Some(text).filter(|text| !text.is_empty() && text != "null")
    }

    pub fn first_text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.text(key)).map(Cow::into_owned)
    }

    pub fn fact(&self, fact: Fact) -> Option<String> {
        self.first_text(fact.names())
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        json::count(self.0.get(key)?)
    }

    /// A value that may have come as JSON text.
    pub fn structure(&self, key: &str) -> Option<Cow<'_, Value>> {
        match self.0.get(key)? {
            Value::String(text) if folded::text_in(text).is_none() => json::payload(text).map(Cow::Owned),
            nested => Some(Cow::Borrowed(nested)),
        }
    }
}

impl FromIterator<(String, Value)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        let escaped = |(mut key, value): (String, Value)| {
            watchdesk_model::reserved::escape(&mut key);
            (key, value)
        };
        Self(entries.into_iter().map(escaped).collect())
    }
}

/// `count` is of a span's events and links together.
pub fn check_events(count: usize) -> Result<(), String> {
    if count > SPAN_EVENTS {
        return Err(format!("it has more than the limit of {},000 events and links", SPAN_EVENTS / 1000));
    }
    Ok(())
}

/// Zero means that the time was left out.
pub fn time(nanos: u64) -> Option<Timestamp> {
    (nanos > 0).then(|| Timestamp::from_micros((nanos / 1000) as i64))
}

/// JSON has no numbers that are not finite, so those become their names.
pub fn double(number: f64) -> Value {
    match Number::from_f64(number) {
        Some(finite) => finite.into(),
        None if number.is_nan() => "NaN".into(),
        None if number > 0.0 => "Infinity".into(),
        None => "-Infinity".into(),
    }
}

/// What a string holds as JSON, or else the string: it may be prose, cut short, or a Python `repr`.
pub fn unpacked(value: Value) -> Value {
    unpacked_by(value, json::payload)
}

pub fn unpacked_by(value: Value, parse: fn(&str) -> Option<Value>) -> Value {
    let holds_json =
        |text: &&str| (json::looks_structured(text) && folded::text_in(text).is_none()) || text.starts_with('"');
    match value.as_str().filter(holds_json).and_then(parse) {
        Some(Value::String(twice)) if json::looks_structured(&twice) && folded::text_in(&twice).is_none() => {
            parse(&twice).unwrap_or(twice.into())
        }
        Some(inside) => inside,
        None => value,
    }
}
