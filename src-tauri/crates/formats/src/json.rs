//! JSON from outside, within the published limits.

use std::borrow::Cow;
use std::io::Read;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use watchdesk_model::limits::{self, BASE_WEIGHT, DOCUMENT_BYTES, JSON_DEPTH, WEIGHT_PER_BYTE};
use watchdesk_model::{folded, reserved, weight};

use crate::dense;

/// Leaves room for the levels that an execution and its step add, so that an export can be imported again.
const EMBEDDED_DEPTH: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("the text is not valid UTF-8; save it as UTF-8")]
    Encoding,
    #[error("JSON is nested deeper than the limit of {JSON_DEPTH} levels")]
    TooDeep,
    #[error(
        "it has too many values for its size: reading them would pass the limit of {} MiB of memory and \
         {WEIGHT_PER_BYTE} times its size; send less at once",
        BASE_WEIGHT >> 20
    )]
    TooDense,
    #[error("keys that begin with `{}` are reserved", reserved::PREFIX)]
    ReservedKey,
    #[error("not valid JSON: it has no NaN or Infinity; write null or a string")]
    NotFinite,
    /// It gives a place, and quotes the text only if that was read as another type than [`Value`].
    #[error("not valid JSON: {0}")]
    Syntax(serde_json::Error),
}

/// Decodes and parses a body that is one document.
pub fn read(body: &[u8]) -> Result<Value, JsonError> {
    parse(&decoded(body)?)
}

/// [`read`] for a reader that knows [folds](folded), and so can take JSON with any number of values.
pub(crate) fn read_folding(body: &[u8]) -> Result<Value, JsonError> {
    parse_folding(&decoded(body)?)
}

fn decoded(body: &[u8]) -> Result<Cow<'_, [u8]>, JsonError> {
    // Without a byte order mark there is nothing to decode.
    if body.first().is_some_and(u8::is_ascii) {
        return Ok(body.into());
    }
    let mut text = Vec::with_capacity(body.len());
    crate::text::decoded(body).read_to_end(&mut text).map_err(|_| JsonError::Encoding)?;
    Ok(text.into())
}

/// [`parse`] with [folds](folded) below the outermost level.
pub fn parse_folding(bytes: &[u8]) -> Result<Value, JsonError> {
    let mut value = fold_text(std::str::from_utf8(bytes).map_err(|_| JsonError::Encoding)?)?;
    open(&mut value).map(|()| value)
}

/// Parses the outermost level of a fold.
pub(crate) fn open(value: &mut Value) -> Result<(), JsonError> {
    folded::open_within(value, limits::weight_for).then_some(()).ok_or(JsonError::TooDense)
}

/// Parses all the folds in `values`, or else none.
pub(crate) fn unfold<'a>(values: impl IntoIterator<Item = &'a mut Value>) -> Result<(), JsonError> {
    folded::unfold_within(values, limits::weight_for).then_some(()).ok_or(JsonError::TooDense)
}

/// [`unfold`], with their [`dense`] data quoted if it must be.
pub(crate) fn unfold_quoting<'a>(values: impl IntoIterator<Item = &'a mut Value>) -> Result<(), JsonError> {
    let mut values: Vec<_> = values.into_iter().collect();
    if unfold(values.iter_mut().map(|value| &mut **value)).is_ok() {
        return Ok(());
    }
    let quoted: Vec<_> = values.iter().map(|value| dense::quote(&folded::to_string(value))).collect();
    let weight: usize = quoted.iter().map(|json| weight::of_text(json)).sum();
    if weight > limits::weight_for(quoted.iter().map(String::len).sum()) {
        return Err(JsonError::TooDense);
    }
    for (value, json) in values.into_iter().zip(quoted) {
        *value = parse_any_weight(&json)?;
    }
    Ok(())
}

pub(crate) fn as_fold(text: &str) -> Option<Value> {
    folded::parse_as_fold(text).filter(|fold| !reserved::misleads(text) && depth(fold) <= EMBEDDED_DEPTH)
}

pub(crate) fn is_too_dense(text: &str) -> bool {
    weight::exceeds(text, limits::weight_for(text.len()))
}

/// Parses one document that is decoded already. Numbers keep their digits and objects their order.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, JsonError> {
    parse_text(std::str::from_utf8(bytes).map_err(|_| JsonError::Encoding)?)
}

/// [`parse`] for a source's answer, which nobody can send again in parts. Its [`dense`] data is quoted if it must be,
/// and the rest may take what the largest document may.
pub fn parse_answer<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, JsonError> {
    parse_quoting(std::str::from_utf8(bytes).map_err(|_| JsonError::Encoding)?, DOCUMENT_BYTES)
}

/// What is left after quoting may weigh what input of this many `bytes` may.
fn parse_quoting<T: DeserializeOwned>(text: &str, bytes: usize) -> Result<T, JsonError> {
    match parse_text(text) {
        Err(JsonError::TooDense) => {}
        outcome => return outcome,
    }
    let json = serde_json::from_str::<&RawValue>(text).map_err(JsonError::Syntax)?.get();
    if folded::depth(json) > JSON_DEPTH {
        return Err(JsonError::TooDeep);
    }
    let quoted = dense::quote_inside(&without_lone_surrogates(json));
    if weight::exceeds(&quoted, limits::weight_for(bytes)) {
        Err(JsonError::TooDense)
    } else {
        parse_any_weight(&quoted)
    }
}

/// The JSON that `text` holds, if it is whole and not too deep. Its [`dense`] data is quoted if it must be.
pub fn embedded(text: &str) -> Option<Value> {
    parse_quoting(text, text.len()).ok().filter(|value| depth(value) <= EMBEDDED_DEPTH)
}

/// [`embedded`] for what becomes a step's input or output, and so may be folded.
pub(crate) fn payload(text: &str) -> Option<Value> {
    fold_text(text).ok().filter(|value| depth(value) <= EMBEDDED_DEPTH)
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

fn fold_text(text: &str) -> Result<Value, JsonError> {
    if !folded::is_heavy(text) {
        return parse_text(text);
    }
    if reserved::misleads(text) {
        return Err(JsonError::ReservedKey);
    }
    folded::parse(text).or_else(|_| {
        let text = without_lone_surrogates(text);
        folded::parse(&text).map_err(|error| match error {
            _ if is_at_not_finite(&text, &error) => JsonError::NotFinite,
            _ if error.to_string().starts_with("recursion limit") => JsonError::TooDeep,
            _ => JsonError::Syntax(error),
        })
    })
}

fn parse_text<T: DeserializeOwned>(text: &str) -> Result<T, JsonError> {
    if reserved::misleads(text) {
        return Err(JsonError::ReservedKey);
    }
    if is_too_dense(text) {
        return Err(JsonError::TooDense);
    }
    parse_any_weight(text)
}

fn parse_any_weight<T: DeserializeOwned>(text: &str) -> Result<T, JsonError> {
    serde_json::from_str(text).or_else(|_| {
        let text = without_lone_surrogates(text);
        serde_json::from_str(&text).or_else(|error| match error {
            _ if is_at_not_finite(&text, &error) => Err(JsonError::NotFinite),
            _ if error.to_string().starts_with("recursion limit") => {
                serde_json::from_value(item_by_item(&text).map_err(|_| JsonError::TooDeep)?).map_err(JsonError::Syntax)
            }
            _ => Err(JsonError::Syntax(error)),
        })
    })
}

/// serde_json's limit is one level short of [`JSON_DEPTH`], so this takes the outermost level off first.
fn item_by_item(text: &str) -> serde_json::Result<Value> {
    let item = |raw: &RawValue| serde_json::from_str::<Value>(raw.get());
    if let Ok(items) = serde_json::from_str::<Vec<_>>(text) {
        return items.into_iter().map(item).collect();
    }
    serde_json::from_str::<IndexMap<String, _>>(text)?.into_iter().map(|(key, raw)| Ok((key, item(raw)?))).collect()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        other => folded::text(other).map_or(0, folded::depth),
    }
}

/// A sender that cuts a string short may cut a pair in two.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f][0-9a-f]{2}").expect("valid")
    });
    ESCAPE.replace_all(text, |found: &Captures| found.get(1).map_or(r"\uFFFD", |sound| sound.as_str()).to_owned())
}

fn is_at_not_finite(text: &str, error: &serde_json::Error) -> bool {
    let line = text.lines().nth(error.line().saturating_sub(1));
    let rest = line.and_then(|line| line.get(error.column().saturating_sub(1)..));
    rest.is_some_and(|rest| rest.starts_with("NaN") || rest.starts_with("Infinity"))
}
