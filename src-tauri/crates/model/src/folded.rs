//! Keeps the widest lists and objects of a heavy payload as JSON text, since parsed they would take fifty times as much.
//!
//! Such a *fold* is a [`Value::String`] that ends in a tag which no sender knows. It exists only in memory: a step or an
//! execution is written as the JSON that it came as, and [`crate::fields`] walks through a fold a slice at a time.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use serde::de::{Error as _, IgnoredAny};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::limits::JSON_DEPTH;
use crate::{reserved, weight};

/// What one payload may take when parsed: about 100,000 values.
pub(crate) const HEAVY: usize = 8 << 20;
/// Shorter JSON is never folded, so that what gives a value away, such as a table's headings, stays beside it.
const SHORT_BYTES: usize = 32 << 10;
const SLICE_BYTES: usize = 128 << 10;

static TAG: LazyLock<String> = LazyLock::new(|| {
    let random = RandomState::new();
    format!(" {:016x}{:016x}", random.hash_one(0), random.hash_one(1))
});

/// Whether [`parse`] may fold some of it.
pub fn is_heavy(json: &str) -> bool {
    weight::exceeds(json, HEAVY)
}

/// How deep the lists and objects of JSON stand inside each other.
pub fn depth(json: &str) -> usize {
    let mut depth = 0usize;
    let level = |(_, byte)| {
        depth += usize::from(matches!(byte, b'[' | b'{'));
        depth = depth.saturating_sub(usize::from(matches!(byte, b']' | b'}')));
        depth
    };
    weight::outside_strings(json).map(level).max().unwrap_or(0)
}

/// Parses JSON from outside.
pub fn parse(json: &str) -> serde_json::Result<Value> {
    let json = &*reserved::escape_all(json);
    if !is_heavy(json) {
        return serde_json::from_str(json);
    }
    let json = serde_json::from_str::<&RawValue>(json)?.get();
    if depth(json) > JSON_DEPTH {
        return Err(serde::de::Error::custom("recursion limit exceeded"));
    }
    check(json)?;
    Ok(folding(json))
}

/// [`parse`] for a list or an object that is folded whatever it weighs.
pub fn parse_as_fold(json: &str) -> Option<Value> {
    let json = serde_json::from_str::<&RawValue>(json).ok()?.get();
    (is_long(json) && depth(json) <= JSON_DEPTH && check(json).is_ok()).then(|| fold(json))
}

/// A list that is read item by item, and becomes a fold once it is heavy.
#[derive(Default)]
pub struct List {
    items: Vec<Value>,
    weight: usize,
    /// Without its closing bracket.
    json: String,
}

impl List {
    pub fn push(&mut self, item: Value) {
        self.weight += weight::ITEM + weight::of_structure(&item);
        self.items.push(item);
        if self.weight > HEAVY {
            for item in self.items.drain(..) {
                self.json.push(if self.json.is_empty() { '[' } else { ',' });
                self.json += &reserved::escape_all(&to_string(&item));
            }
        }
    }

    pub fn finish(self) -> Value {
        if self.json.is_empty() { self.items.into() } else { of_compact(self.json + "]") }
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        let mut list = Self::default();
        items.into_iter().for_each(|item| list.push(item));
        list
    }
}

/// Finding a value's end does not try its escapes.
fn check(json: &str) -> serde_json::Result<()> {
    match json {
        _ if !json.contains("\\u") => Ok(()),
        _ if is_long(json) => children(json).flat_map(|one| one.key.into_iter().chain([one.json])).try_for_each(check),
        _ => plain(json).map(drop),
    }
}

/// The JSON of a fold.
pub fn text(value: &Value) -> Option<&str> {
    text_in(value.as_str()?)
}

/// The same for the string that a fold is.
pub fn text_in(string: &str) -> Option<&str> {
    string.strip_suffix(TAG.as_str())
}

/// `json` must be valid, and have no white space between its values.
pub(crate) fn of_compact(json: String) -> Value {
    Value::String(json + TAG.as_str())
}

fn fold(json: &str) -> Value {
    let (mut compact, mut from) = (String::with_capacity(json.len() + TAG.len()), 0);
    for (at, _) in weight::outside_strings(json).filter(|(_, byte)| byte.is_ascii_whitespace()) {
        compact += &json[from..at];
        from = at + 1;
    }
    of_compact(compact + &json[from..])
}

/// Whoever calls this has checked the depth. A stored payload may stand deeper than one that arrives.
fn plain(json: &str) -> serde_json::Result<Value> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader)
}

/// Parses JSON that is known to be valid.
pub(crate) fn folding(json: &str) -> Value {
    within(json, &mut { HEAVY })
}

pub fn is_long(json: &str) -> bool {
    json.len() > SHORT_BYTES && json.starts_with(['[', '{'])
}

fn within(json: &str, room: &mut usize) -> Value {
    if is_long(json) {
        match room.checked_sub(weight::of_text(json)) {
            Some(left) => *room = left,
            None => return open(json, *room, room).unwrap_or_else(|| fold(json)),
        }
    }
    plain(json).unwrap_or_default()
}

/// The outermost level, unless its short children take more than `most`. The long ones share what is left of `room`.
fn open(json: &str, most: usize, room: &mut usize) -> Option<Value> {
    const ENTRY: usize = 150;
    let add = |sum: usize, child: Child| {
        let inside = if is_long(child.json) { 0 } else { weight::of_text(child.json) };
        Some(sum + ENTRY + inside).filter(|sum| *sum <= most)
    };
    *room = room.saturating_sub(children(json).try_fold(0, add)?);
    Some(gather(json, children(json), |child| within(child, room)))
}

fn gather<'a>(json: &str, children: impl Iterator<Item = Child<'a>>, mut read: impl FnMut(&str) -> Value) -> Value {
    if json.starts_with('[') {
        children.map(|child| read(child.json)).collect()
    } else {
        children.map(|child| (child.name(0), read(child.json))).collect()
    }
}

/// Makes a list or an object of a fold, in which others may remain. False if that would take more than `most` allows
/// for its length.
pub fn open_within(value: &mut Value, most: impl Fn(usize) -> usize) -> bool {
    let Some(json) = text(value) else { return true };
    open(json, most(json.len()), &mut { HEAVY }).map(|opened| *value = opened).is_some()
}

/// Parses all the folds inside `values`, or none, if that would take more than `most` allows for their length.
pub fn unfold_within<'a>(values: impl IntoIterator<Item = &'a mut Value>, most: impl Fn(usize) -> usize) -> bool {
    let mut all = Vec::new();
    values.into_iter().for_each(|value| find_folds(value, &mut all));
    let texts = || all.iter().filter_map(|fold| text(fold));
    let fits = texts().map(weight::of_text).sum::<usize>() <= most(texts().map(str::len).sum());
    for fold in all.into_iter().filter(|_| fits) {
        *fold = plain(text(fold).unwrap_or_default()).unwrap_or_default();
    }
    fits
}

/// Leaves each fold as an ordinary string that holds its JSON.
pub fn into_text<'a>(values: impl IntoIterator<Item = &'a mut Value>) {
    let mut all = Vec::new();
    values.into_iter().for_each(|value| find_folds(value, &mut all));
    for fold in all {
        if let Value::String(string) = fold {
            string.truncate(string.len() - TAG.len());
        }
    }
}

fn find_folds<'a>(value: &'a mut Value, all: &mut Vec<&'a mut Value>) {
    if text(value).is_some() {
        return all.push(value);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| find_folds(item, all)),
        Value::Object(fields) => fields.values_mut().for_each(|field| find_folds(field, all)),
        _ => {}
    }
}

/// An item of a list or an entry of an object, as it is written.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    /// With its quotes.
    key: Option<&'a str>,
    pub json: &'a str,
}

impl<'a> Child<'a> {
    /// Its key, or else the index that it has.
    pub fn name(&self, index: usize) -> String {
        self.key.map_or_else(|| index.to_string(), |key| serde_json::from_str(key).unwrap_or_default())
    }

    /// The one that follows `end`, which is moved to its end.
    fn after(json: &'a str, end: &mut usize) -> Option<Self> {
        let mut next = || {
            let rest = json[*end..].trim_ascii_start().strip_prefix(['[', '{', ',', ':'])?.trim_ascii_start();
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            values.next()?.ok()?;
            let value = &rest[..values.byte_offset()];
            *end = json.len() - rest.len() + value.len();
            Some(value)
        };
        let key = if json.starts_with('{') { Some(next()?) } else { None };
        Some(Self { key, json: next()? })
    }
}

/// Of the valid JSON of a list or an object.
pub fn children(json: &str) -> impl Iterator<Item = Child<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || Child::after(json, &mut end))
}

/// The children, so many at a time as may be parsed.
pub(crate) fn slices(json: &str) -> impl Iterator<Item = Vec<Child<'_>>> {
    let mut rest = children(json);
    std::iter::from_fn(move || {
        let (mut slice, mut bytes) = (Vec::new(), 0);
        while bytes < SLICE_BYTES
            && let Some(child) = rest.next()
        {
            bytes +=
                1 + child.key.map_or(0, str::len) + if child.json.len() > SHORT_BYTES { 0 } else { child.json.len() };
            slice.push(child);
        }
        (!slice.is_empty()).then_some(slice)
    })
}

/// The entries of an object that may say what any other one is, such as a `name` for its `value`, however far apart.
pub(crate) fn captions(json: &str) -> Vec<Child<'_>> {
    const MOST: usize = 200;
    const LONGEST: usize = 1 << 10;
    let is_caption =
        |child: &Child| child.json.len() <= LONGEST && !child.key.unwrap_or_default().contains(char::is_numeric);
    children(json).filter(is_caption).take(MOST).collect()
}

/// A slice of `json` as a list or an object, with its long lists and objects left empty.
pub(crate) fn outline(json: &str, slice: &[Child]) -> Value {
    let read = |child: &str| if is_long(child) { gather(child, std::iter::empty(), folding) } else { folding(child) };
    gather(json, slice.iter().copied(), read)
}

/// What a list, an object or a fold holds, by index or key.
pub fn entries(value: &Value) -> Box<dyn Iterator<Item = (String, Cow<'_, Value>)> + '_> {
    match (value, text(value)) {
        (_, Some(json)) => {
            Box::new(children(json).enumerate().map(|(at, one)| (one.name(at), Cow::Owned(folding(one.json)))))
        }
        (Value::Object(fields), _) => Box::new(fields.iter().map(|(key, one)| (key.clone(), Cow::Borrowed(one)))),
        (Value::Array(items), _) => {
            Box::new(items.iter().enumerate().map(|(at, one)| (at.to_string(), Cow::Borrowed(one))))
        }
        _ => Box::new(std::iter::empty()),
    }
}

/// How many [`entries`] it has.
pub fn count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        other => text(other).map_or(0, |json| children(json).count()),
    }
}

pub fn is_list(value: &Value) -> bool {
    value.is_array() || text(value).is_some_and(|json| json.starts_with('['))
}

/// The items of a list, of which a folded one parses each in its turn. Any other value has none.
pub fn into_items(list: Value) -> Box<dyn Iterator<Item = Value>> {
    let mut end = 0;
    match list {
        Value::Array(items) => Box::new(items.into_iter()),
        fold if is_list(&fold) => {
            Box::new(std::iter::from_fn(move || Some(folding(Child::after(text(&fold)?, &mut end)?.json))))
        }
        _ => Box::new(std::iter::empty()),
    }
}

/// Writes a value with each fold as the JSON that it holds.
pub struct Unfolding<'a>(pub &'a Value);

impl Serialize for Unfolding<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match (self.0, text(self.0)) {
            (_, Some(json)) => serde_json::from_str::<&RawValue>(json).map_err(S::Error::custom)?.serialize(out),
            (Value::Array(items), _) => out.collect_seq(items.iter().map(Unfolding)),
            (Value::Object(fields), _) => write_map(fields, out),
            (other, _) => other.serialize(out),
        }
    }
}

/// Compact JSON, as if nothing were folded.
pub fn to_string(value: &Value) -> String {
    serde_json::to_string(&Unfolding(value)).unwrap_or_default()
}

pub(crate) fn write<S: Serializer>(payload: &Option<Value>, out: S) -> Result<S::Ok, S::Error> {
    payload.as_ref().map(Unfolding).serialize(out)
}

pub(crate) fn write_map<S: Serializer>(fields: &Map<String, Value>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(fields.iter().map(|(key, value)| (key, Unfolding(value))))
}

pub(crate) fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    let Some(json) = Option::<Box<RawValue>>::deserialize(input)? else { return Ok(None) };
    if is_heavy(json.get()) {
        Ok(Some(folding(json.get())))
    } else {
        plain(json.get()).map(Some).map_err(D::Error::custom)
    }
}

pub(crate) fn read_map<'de, D: Deserializer<'de>>(input: D) -> Result<Map<String, Value>, D::Error> {
    let mut value = read(input)?.unwrap_or_default();
    open_within(&mut value, |_| usize::MAX);
    let Value::Object(fields) = value else { return Err(D::Error::custom("expected an object")) };
    Ok(fields)
}
