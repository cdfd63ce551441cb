//! JSON from outside, within the published limits.

use std::borrow::Cow;
use std::io::Read;

use serde::Deserialize;
use serde_json::{Map, Value};
use watchdesk_model::limits::JSON_DEPTH;

/// Leaves room for the levels that an execution and its step add, so that an export can be imported again.
const EMBEDDED_DEPTH: usize = 100;
/// serde_json takes an object that begins with such a key for a number or for more JSON, past any depth check.
const RESERVED_KEY: &str = "$serde_json::private::";

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("the text is not valid UTF-8; save it as UTF-8")]
    Encoding,
    #[error("JSON is nested deeper than the limit of {JSON_DEPTH} levels")]
    TooDeep,
    #[error("keys that begin with `{RESERVED_KEY}` are reserved")]
    ReservedKey,
    #[error("not valid JSON: it has no NaN or Infinity; write null or a string")]
    NotFinite,
    /// serde_json's syntax errors give a place and never quote the text.
    #[error("not valid JSON: {0}")]
    Syntax(serde_json::Error),
}

/// Decodes and parses a body that is one document.
pub fn read(body: &[u8]) -> Result<Value, JsonError> {
    let mut text = Vec::with_capacity(body.len());
    crate::text::decoded(body).read_to_end(&mut text).map_err(|_| JsonError::Encoding)?;
    parse(&text)
}

/// Parses one document that is decoded already. Numbers keep their digits and objects their order.
pub fn parse(bytes: &[u8]) -> Result<Value, JsonError> {
    let text = std::str::from_utf8(bytes).map_err(|_| JsonError::Encoding)?;
    parse_within(text, JSON_DEPTH)
}

/// The JSON that `text` holds, if it is whole and not too deep.
pub fn embedded(text: &str) -> Option<Value> {
    parse_within(text, EMBEDDED_DEPTH).ok()
}

/// Whether `text` begins as an object or an array does.
pub fn looks_structured(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Adds an entry without replacing one, and returns the key that it got.
pub fn insert_beside(map: &mut Map<String, Value>, key: &str, value: Value) -> String {
    let mut free = key.to_owned();
    let mut copies = 1;
    while map.contains_key(&free) {
        // Starting from the size keeps many repeats of one key from taking quadratic time.
        copies = if copies < 9 { copies + 1 } else { map.len().max(copies + 1) };
        free = format!("{key} ({copies})");
    }
    map.insert(free.clone(), value);
    free
}

/// A count, also when it is written as `"910"` or `910.0`. It fits SQLite's integers.
pub fn count(value: &Value) -> Option<u64> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let whole = || number(value).filter(|n| n.fract() == 0.0 && (0.0..EXACT).contains(n)).map(|n| n as u64);
    digits(value)?.parse::<i64>().ok().and_then(|n| u64::try_from(n).ok()).or_else(whole)
}

/// A finite number, also when it is written as a string.
pub fn number(value: &Value) -> Option<f64> {
    digits(value)?.parse().ok().filter(|n: &f64| n.is_finite())
}

/// The text of a number or of a string.
pub fn digits(value: &Value) -> Option<&str> {
    match value {
        Value::Number(number) => Some(number.as_str()),
        Value::String(text) => Some(text.trim()),
        _ => None,
    }
}

fn parse_within(text: &str, depth: usize) -> Result<Value, JsonError> {
    let text = checked(text, depth)?;
    let mut parser = serde_json::Deserializer::from_str(&text);
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)).map_err(JsonError::Syntax)
}

/// `text` once it is safe to parse, with each lone surrogate escape replaced.
fn checked(text: &str, most: usize) -> Result<Cow<'_, str>, JsonError> {
    let bytes = text.as_bytes();
    let mut repaired = Cow::Borrowed(text);
    let (mut at, mut depth, mut opens_object) = (0, 0usize, false);
    while at < bytes.len() {
        let byte = bytes[at];
        match byte {
            b'{' | b'[' if depth == most => return Err(JsonError::TooDeep),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'N' | b'I' if ["NaN", "Infinity"].iter().any(|word| bytes[at..].starts_with(word.as_bytes())) => {
                return Err(JsonError::NotFinite);
            }
            b'"' => {
                let end = string_end(bytes, at + 1, &mut repaired);
                if opens_object && text.get(at..=end).is_some_and(is_reserved) {
                    return Err(JsonError::ReservedKey);
                }
                at = end;
            }
            _ => {}
        }
        opens_object = byte == b'{' || (opens_object && byte <= b' ');
        at += 1;
    }
    Ok(repaired)
}

fn string_end(bytes: &[u8], mut at: usize, repaired: &mut Cow<'_, str>) -> usize {
    while at < bytes.len() && bytes[at] != b'"' {
        if bytes[at] != b'\\' {
            at += 1;
            continue;
        }
        at += match code_unit(bytes, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(bytes, at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                repaired.to_mut().replace_range(at..at + 6, "\\uFFFD");
                6
            }
            _ => 2,
        };
    }
    at
}

fn code_unit(bytes: &[u8], at: usize) -> Option<u16> {
    let mut unit = [0; 2];
    hex::decode_to_slice(bytes.get(at..at + 6)?.strip_prefix(b"\\u")?, &mut unit).ok()?;
    Some(u16::from_be_bytes(unit))
}

fn is_reserved(quoted: &str) -> bool {
    quoted[1..].starts_with(['$', '\\'])
        && serde_json::from_str::<String>(quoted).is_ok_and(|key| key.starts_with(RESERVED_KEY))
}
