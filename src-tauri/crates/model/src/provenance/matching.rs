//! Whether a payload holds a value: a text as whole words, a number by its value, and a mask by its fingerprint.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::marked::{self, CLOSE, OPEN};
use crate::search::is_unspaced;
use crate::{escapes, folded, names};

/// JSON in a string in JSON could otherwise nest past what the stack holds.
const DEEPEST: usize = 160;

/// Often written with no space after a number. Other letters make it an id.
const UNITS: [&str; 16] =
    ["eur", "usd", "gbp", "chf", "jpy", "kg", "mg", "ml", "km", "cm", "mm", "ms", "min", "mb", "gb", "pcs"];

/// Digits, with whatever may join them into one number, date or version.
static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+(?:[-.,:/'][0-9]+)*").expect("it is valid"));
/// The ways to write one number: its whole part and its fraction.
static NUMBERS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"^(0|[1-9][0-9]*)(?:\.([0-9]+))?$",
        r"^([1-9][0-9]{0,2}(?:[,'][0-9]{3})+)(?:\.([0-9]+))?$",
        r"^([1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,([0-9]+))?$",
        r"^(0|[1-9][0-9]*),([0-9]{1,2})$",
    ]
    .map(|form| Regex::new(form).expect("it is valid"))
});

/// Equal for equal values, however many digits they have.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Number {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Number {
    fn new(is_negative: bool, whole: &str, fraction: &str, exponent: i64) -> Self {
        let all: String = whole.chars().chain(fraction.chars()).filter(char::is_ascii_digit).collect();
        let significant = all.trim_end_matches('0');
        let exponent = exponent.saturating_add((all.len() - significant.len()) as i64 - fraction.len() as i64);
        match significant.trim_start_matches('0') {
            "" => Self { is_negative: false, digits: String::new(), exponent: 0 },
            digits => Self { is_negative, digits: digits.to_owned(), exponent },
        }
    }

    pub fn of_json(number: &serde_json::Number) -> Self {
        let text = number.to_string();
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Self::new(text.starts_with('-'), whole, fraction, exponent.parse().unwrap_or(i64::MAX))
    }

    fn written(is_negative: bool, text: &str, forms: &[Regex]) -> Option<Self> {
        let parts = forms.iter().find_map(|form| form.captures(text))?;
        Some(Self::new(is_negative, &parts[1], parts.get(2).map_or("", |fraction| fraction.as_str()), 0))
    }
}

/// Calls `take` with each value that holds no other, and its path. JSON that stands in a string is opened.
pub fn each_leaf(value: &Value, path: &mut Vec<String>, take: &mut dyn FnMut(&[String], &Value)) {
    let holds_others = value.is_array() || value.is_object() || folded::text(value).is_some();
    if holds_others {
        for (key, inside) in folded::entries(value) {
            path.push(key);
            each_leaf(&inside, path, take);
            path.pop();
        }
    } else if let Some(json) = value.as_str().filter(|_| path.len() < DEEPEST).and_then(marked::json_in) {
        each_leaf(&json, path, take);
    } else {
        take(path, value);
    }
}

/// On one line, without letter case or escapes, and with each mask as its fingerprint.
fn comparable(marked: &str) -> String {
    let text = marked::render_with(marked, |mask| format!("{OPEN}x{}{CLOSE}", mask.fingerprint));
    names::fold(&escapes::undo(&text, escapes::backslash)).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_in_word(c: char) -> bool {
    (c.is_alphanumeric() || c == '_') && !is_unspaced(c)
}

/// Whether a word goes on with these characters, at once or after one of `joiners`.
fn goes_on(mut beyond: impl Iterator<Item = char>, joiners: &[char]) -> bool {
    beyond.next().is_some_and(|c| is_in_word(c) || (joiners.contains(&c) && beyond.next().is_some_and(is_in_word)))
}

/// An argument's value, as it is looked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Needle {
    Number(Number),
    Words(String),
}

impl Needle {
    /// `None` for what would be found anywhere: `true`, `null` or an empty text.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(Self::Number(Number::of_json(number))),
            Value::String(text) => {
                let words = Some(comparable(text)).filter(|words| !words.is_empty())?;
                let unsigned = words.strip_prefix('-');
                let number = Number::written(unsigned.is_some(), unsigned.unwrap_or(&words), &NUMBERS[..1]);
                Some(number.map_or(Self::Words(words), Self::Number))
            }
            _ => None,
        }
    }
}

/// A payload's values, a line for each.
#[derive(Default)]
pub struct Haystack {
    text: String,
    literals: HashSet<Number>,
    written: OnceCell<HashSet<Number>>,
}

impl Haystack {
    pub fn of(payload: &Value) -> Self {
        let mut all = Self::default();
        let mut keys = HashSet::new();
        each_leaf(payload, &mut Vec::new(), &mut |_, value| match value {
            Value::Number(number) => all.literals.extend([Number::of_json(number)]),
            Value::String(text) => all.add(text),
            _ => {}
        });
        data_keys(payload, &mut keys);
        keys.into_iter().for_each(|key| all.add(key));
        all
    }

    fn add(&mut self, marked: &str) {
        for (_, stretch) in marked::outside_media(marked) {
            self.text += &comparable(stretch);
            self.text.push('\n');
        }
    }

    pub fn holds(&self, needle: &Needle) -> bool {
        match needle {
            Needle::Number(number) => {
                self.literals.contains(number) || self.written.get_or_init(|| numbers_in(&self.text)).contains(number)
            }
            Needle::Words(words) => self.holds_words(words),
        }
    }

    /// A part of an address, a file's name, a path or an id is another value.
    fn holds_words(&self, words: &str) -> bool {
        let mut joiners = vec!['.', '@'];
        joiners.extend(words.contains('/').then_some('/'));
        joiners.extend(words.contains(|c: char| c.is_ascii_digit() || c == '.').then_some('-'));
        let is_open = |c: char| c == OPEN || c == CLOSE || is_unspaced(c);
        let (starts_open, ends_open) = (words.starts_with(is_open), words.ends_with(is_open));
        self.text.match_indices(words).any(|(at, _)| {
            let after = &self.text[at + words.len()..];
            let is_day_of_time = matches!(after.as_bytes(), [b't', b'0'..=b'2', b'0'..=b'9', b':', ..]);
            (starts_open || !goes_on(self.text[..at].chars().rev(), &joiners))
                && (ends_open || is_day_of_time || !goes_on(after.chars(), &joiners))
        })
    }
}

/// The keys that are ids or masks. A field's name is nobody's value.
fn data_keys<'a>(value: &'a Value, keys: &mut HashSet<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| data_keys(item, keys)),
        Value::Object(fields) => {
            keys.extend(fields.keys().map(String::as_str).filter(|key| key.contains(|c: char| c.is_ascii_digit())));
            fields.values().for_each(|inside| data_keys(inside, keys));
        }
        _ => {}
    }
}

/// Those that stand by themselves, and not in a word, a date, a time, a version or the middle of an id.
fn numbers_in(text: &str) -> HashSet<Number> {
    let mut numbers = HashSet::new();
    for found in DIGITS.find_iter(text) {
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        let is_unit = |unit: &&str| after.strip_prefix(*unit).is_some_and(|rest| !rest.starts_with(is_in_word));
        let after = if UNITS.iter().any(is_unit) { "" } else { after };
        let (joins_before, joins_after) = (goes_on(before.chars().rev(), &['-']), goes_on(after.chars(), &['-']));
        if before.ends_with(is_in_word) || after.starts_with(is_in_word) || (joins_before && joins_after) {
            continue;
        }
        let is_negative = before.ends_with(['-', '−']) && !joins_before;
        match Number::written(is_negative, found.as_str(), &*NUMBERS) {
            Some(number) => numbers.extend([number]),
            // A row of a table.
            None => {
                numbers.extend(found.as_str().split(',').filter_map(|one| Number::written(false, one, &NUMBERS[..1])))
            }
        }
    }
    numbers
}
