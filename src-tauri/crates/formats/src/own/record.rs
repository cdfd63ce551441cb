//! Lenient access to the fields of one object. What no field takes is kept.

use std::collections::HashMap;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;
use watchdesk_model::{Segment, Timestamp, Word, folded};

use crate::json::JsonError;
use crate::rules::Declared;
use crate::{dense, json, times};

pub struct Record(Map<String, Value>);

/// The keys that were set aside, and where they went.
pub struct Moved {
    home: &'static str,
    keys: HashMap<String, String>,
}

impl Record {
    /// Folds stay only in payloads: the input, the output and what is under `home`. Those of `lists` are read item by item.
    pub fn new(mut fields: Map<String, Value>, home: &str, lists: &[&str]) -> Result<Self, JsonError> {
        fields.get_mut(home).map_or(Ok(()), json::open)?;
        let may_be_folded = |key: &str| key == home || key == "input" || key == "output" || lists.contains(&key);
        json::unfold_quoting(fields.iter_mut().filter(|(key, _)| !may_be_folded(key)).map(|(_, value)| value))?;
        Ok(Self(fields))
    }

    pub fn peek(&self, key: &str) -> Option<&Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    pub fn value(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key).filter(|value| !value.is_null())
    }

    /// Takes the field if `read` understands it. Otherwise it stays, as an unknown key does.
    pub fn fitting<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = self.0.get(key)?;
        let read = if value.is_null() { None } else { Some(read(value)?) };
        self.0.shift_remove(key);
        read
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        self.fitting(key, scalar)
    }

    pub fn word<W: Word>(&mut self, key: &str) -> Option<W> {
        self.fitting(key, |value| W::parse(&typed(value.as_str()?)))
    }

    /// An error that is an object gives its message, and is kept whole as well.
    pub fn error(&mut self) -> Option<String> {
        let none = self.fitting("error", |value| (*value == false).then_some(())).is_some();
        let structured = |error: &Value| scalar(&error["message"]).unwrap_or_else(|| "See the raw `error`.".to_owned());
        if none { None } else { self.text("error").or_else(|| self.peek("error").map(structured)) }
    }

    pub fn id(&mut self, key: &str) -> Result<Option<String>, String> {
        self.strict(key, "must be a string or a number", |value| scalar(value).filter(|_| !value.is_boolean()))
    }

    pub fn count(&mut self, key: &str) -> Result<Option<u64>, String> {
        self.strict(key, "must be a whole number, zero or more, without separators", json::count)
    }

    pub fn number(&mut self, key: &str) -> Result<Option<f64>, String> {
        self.strict(key, "must be a number such as 0.25", json::number)
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>, String> {
        self.strict(key, "must be true or false", |value| match scalar(value)?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(true),
            "false" | "no" | "0" => Some(false),
            _ => None,
        })
    }

    pub fn time(&mut self, key: &str) -> Result<Option<Timestamp>, String> {
        self.filled(key).map(|value| times::read(&value).map_err(|why| format!("`{key}` {why}"))).transpose()
    }

    pub fn list(&mut self, key: &str) -> Result<Value, String> {
        match self.filled(key) {
            None => Ok(Value::Null),
            Some(list) if folded::is_list(&list) => Ok(list),
            Some(_) => Err(format!("`{key}` must be a list")),
        }
    }

    pub fn declared(&mut self) -> Result<Declared, String> {
        let (mut declared, visibility, classes) = (Declared::default(), "input_agent_visibility", "classifications");
        self.rules(classes).iter().try_for_each(|value| declared.add_classes(classes, value))?;
        self.rules(visibility).iter().try_for_each(|value| declared.add_annotations(visibility, value))?;
        Ok(declared)
    }

    /// The object under `home`, joined by every key that is left.
    pub fn rest(mut self, home: &'static str) -> (Map<String, Value>, Moved) {
        let mut kept = self.0.get_mut(home).and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
        self.fitting(home, |value| value.is_object().then_some(()));
        let keep = |(key, mut value): (String, Value)| {
            dense::restore_in(&mut value);
            let now = json::insert_beside(&mut kept, &key, value);
            (key, now)
        };
        let keys = self.0.into_iter().map(keep).collect();
        (kept, Moved { home, keys })
    }

    /// Reads the key in any spelling, since a rule that landed among the unknown keys would protect nothing.
    fn rules(&mut self, key: &str) -> Vec<Value> {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes().filter(|b| !b"_- ".contains(b)).map(|b| b.to_ascii_lowercase())
        }
        let mut given = Vec::new();
        self.0.retain(|written, value| {
            let same = letters(written).eq(letters(key));
            given.extend(same.then(|| value.take()));
            !same
        });
        given
    }

    fn strict<T>(&mut self, key: &str, form: &str, read: fn(&Value) -> Option<T>) -> Result<Option<T>, String> {
        self.filled(key).map(|value| read(&value).ok_or_else(|| format!("`{key}` {form}"))).transpose()
    }

    fn filled(&mut self, key: &str) -> Option<Value> {
        self.value(key).filter(|value| value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }
}

impl Moved {
    /// Where what `path` names now lives, if some of it was set aside.
    pub fn follow(&self, path: &[Segment]) -> Option<Vec<Segment>> {
        let (first, inside) = path.split_first()?;
        let now = match first {
            Segment::Key(key) => Segment::Key(self.keys.get(key)?.clone()),
            Segment::Glob(_) if self.keys.keys().any(|key| first.matches(key)) => first.clone(),
            // `**` reaches the new place as it did the old one.
            Segment::Glob(_) | Segment::Deep => return None,
        };
        Some([&[Segment::Key(self.home.to_owned()), now], inside].concat())
    }

    /// The paths that together name what `path` named in the document.
    pub fn places(&self, path: Vec<Segment>) -> Vec<Vec<Segment>> {
        // These can be set aside and still give a field its text.
        let is_in_both = |key: &str| matches!(key, "error" | "diagnostics" | "status");
        match (self.follow(&path), path.first()) {
            (None, _) => vec![path],
            (Some(now), Some(Segment::Key(key))) if !is_in_both(key) => vec![now],
            (Some(now), _) => vec![path, now],
        }
    }
}

/// A keyword without what typing adds: a final period, or an input method's full-width letters.
pub fn typed(word: &str) -> String {
    word.trim().trim_end_matches('.').nfkc().collect()
}

pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
