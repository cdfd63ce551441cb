//! A record's fields, under any spelling of their names and also as the text of a table's cells.

use serde_json::{Map, Value};

use super::{ids, literal};
use crate::otlp::span::{Attributes, KINDS, STATUS_ERROR, STATUS_OK};
use crate::otlp::wire_json;
use crate::{json, times};

#[derive(Default)]
pub struct Fields(pub Map<String, Value>);

/// `traceId` is also `trace_id` and `TraceID`.
fn is_named(key: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !matches!(byte, b'_' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    letters(key).eq(letters(name))
}

pub fn get<'a>(record: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    record.iter().find(|(key, _)| is_named(key, name)).map(|(_, value)| value)
}

pub fn has_all(record: &Map<String, Value>, names: &[&str]) -> bool {
    names.iter().all(|name| get(record, name).is_some())
}

pub fn has_any(record: &Map<String, Value>, names: &[&str]) -> bool {
    names.iter().any(|name| get(record, name).is_some())
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    }
}

/// The object or list that a text holds, as JSON or as Python prints it. Anything else stays as it is.
pub fn opened(value: Value) -> Value {
    match crate::otlp::span::unpacked_by(value, json::embedded) {
        Value::String(text) if json::looks_structured(&text) && !json::is_too_dense(&text) => {
            literal::parse(&text).unwrap_or(Value::String(text))
        }
        other => other,
    }
}

/// The index in [`KINDS`] of a word such as `SpanKind.CLIENT` or `SPAN_KIND_CLIENT`.
pub fn kind(word: &str) -> Option<i64> {
    KINDS.iter().position(|kind| kind.eq_ignore_ascii_case(last_word(word))).map(|index| index as i64)
}

pub fn status(word: &str) -> i64 {
    match last_word(word).to_ascii_lowercase().as_str() {
        "1" | "ok" => STATUS_OK,
        "2" | "error" | "failed" => STATUS_ERROR,
        _ => 0,
    }
}

fn last_word(text: &str) -> &str {
    text.trim().rsplit(['.', '_']).next().unwrap_or_default()
}

impl Fields {
    /// Without fields if `value` is no object.
    pub fn of(value: Value) -> Self {
        match opened(value) {
            Value::Object(fields) => Self(fields),
            _ => Self::default(),
        }
    }

    /// Takes the first of `names` that has a value. `Null` if none has.
    pub fn take(&mut self, names: &[&str]) -> Value {
        let mut filled = |name: &&str| {
            let found = self.0.iter_mut().find(|(key, value)| is_named(key, name) && !value.is_null() && **value != "");
            found.map(|(_, value)| value.take())
        };
        names.iter().find_map(&mut filled).unwrap_or_default()
    }

    pub fn text(&mut self, names: &[&str]) -> String {
        match self.take(names) {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        }
    }

    pub fn flag(&mut self, names: &[&str]) -> bool {
        self.text(names).trim().eq_ignore_ascii_case("true")
    }

    pub fn object(&mut self, names: &[&str]) -> Self {
        Self::of(self.take(names))
    }

    pub fn list(&mut self, names: &[&str]) -> Result<Vec<Self>, String> {
        match opened(self.take(names)) {
            Value::Array(items) => Ok(items.into_iter().map(Self::of).collect()),
            Value::Null => Ok(Vec::new()),
            _ => Err(format!("`{}` must be a list", names[0])),
        }
    }

    pub fn trace_id(&mut self, names: &[&str]) -> Vec<u8> {
        ids::trace(&self.id(names))
    }

    pub fn span_id(&mut self, names: &[&str]) -> Vec<u8> {
        ids::span(&self.id(names))
    }

    /// Python's SDK holds an id as an integer, and some save it so.
    fn id(&mut self, names: &[&str]) -> String {
        match self.take(names) {
            Value::String(text) => text,
            Value::Number(number) => number.as_str().parse::<u128>().map_or(number.to_string(), |id| format!("{id:x}")),
            _ => String::new(),
        }
    }

    /// In nanoseconds, and zero if it is left out.
    pub fn time(&mut self, names: &[&str]) -> Result<u64, String> {
        let nanos = match self.take(names) {
            Value::Null => Some(0),
            // JavaScript's seconds and nanoseconds.
            Value::Array(parts) => parts
                .first()
                .and_then(json::count)
                .zip(parts.get(1).and_then(json::count))
                .and_then(|(seconds, nanos)| seconds.checked_mul(1_000_000_000)?.checked_add(nanos)),
            // What pandas writes for no time.
            missing if missing == "NaT" => Some(0),
            written => {
                let time = times::read(&written).map_err(|why| format!("`{}` {why}", names[0]))?;
                u64::try_from(time.micros().max(0)).ok().and_then(|micros| micros.checked_mul(1000))
            }
        };
        nanos.ok_or_else(|| format!("`{}` is not a time", names[0]))
    }

    /// A number of units of `unit` nanoseconds, in nanoseconds.
    pub fn nanos(&mut self, name: &str, unit: u64) -> Result<Option<u64>, String> {
        let value = self.take(&[name]);
        if value.is_null() {
            return Ok(None);
        }
        // Clocks that are set back give negative durations.
        let rounded = || json::number(&value).map(|n| n.max(0.0) * unit as f64).filter(|n| *n < u64::MAX as f64);
        let nanos =
            json::count(&value).and_then(|n| n.checked_mul(unit)).or_else(|| rounded().map(|n| n.round() as u64));
        nanos.map(Some).ok_or_else(|| format!("`{name}` must be a number"))
    }

    /// An object, or a list of keys with their values.
    pub fn attributes(&mut self, names: &[&str]) -> Result<Attributes, String> {
        let pair = |item| {
            let mut pair = Self::of(item);
            let key = pair.text(&["key"]);
            let value = match pair.0.iter_mut().find(|(key, _)| is_named(key, "value")).map(|(_, value)| value.take()) {
                // Go's exporter names the type beside the value.
                Some(Value::Object(mut typed)) if typed.contains_key("Type") => {
                    typed.remove("Value").unwrap_or_default()
                }
                Some(Value::Object(any)) if any.keys().all(|key| key.to_ascii_lowercase().ends_with("value")) => {
                    wire_json::value(any.into())?
                }
                other => other.unwrap_or_default(),
            };
            Ok((key, value))
        };
        match opened(self.take(names)) {
            Value::Object(fields) => Ok(Attributes(fields)),
            Value::Array(items) => items.into_iter().map(pair).collect(),
            Value::Null => Ok(Attributes::default()),
            _ => Err(format!("`{}` must be an object or a list", names[0])),
        }
    }

    /// What has not been taken.
    pub fn rest(self) -> impl Iterator<Item = (String, Value)> {
        self.0.into_iter().filter(|(key, value)| !key.is_empty() && !is_blank(value))
    }
}
