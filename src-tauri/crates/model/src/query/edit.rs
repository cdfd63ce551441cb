//! Writes queries, for the filter controls and for links.

use super::Field;
use super::tokens::{QUOTES, is_in_key, tokens};
use crate::names::fold;

/// `value` as it is written after a field or on its own: in quotes, unless it reads the same without.
pub fn quoted(value: &str) -> String {
    if value.starts_with('-') || value.contains(':') { in_quotes(value) } else { after_field(value) }
}

fn after_field(value: &str) -> String {
    let is_special = |c: char| c == ',' || c.is_whitespace() || QUOTES.iter().any(|(open, _)| c == *open);
    if value.is_empty() || value.starts_with("//") || value.contains(is_special) {
        in_quotes(value)
    } else {
        value.to_owned()
    }
}

fn in_quotes(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// All of a term up to its value. Only a field that has a key writes it.
pub(super) fn start(field: Field, key: &str) -> String {
    match field.has_key() {
        true if key.chars().all(is_in_key) => format!("{field}.{key}:"),
        true => format!("{field}.{}:", in_quotes(key)),
        false => format!("{field}:"),
    }
}

/// `value` as it is written after `field`. Metadata such as `<18` would read as a comparison.
pub(super) fn value_of(field: Field, value: &str) -> String {
    let has_sign = field == Field::Meta && value.starts_with(['<', '>', '=']);
    after_field(&format!("{}{value}", if has_sign { "=" } else { "" }))
}

pub fn term(field: Field, key: &str, value: &str) -> String {
    start(field, key) + &value_of(field, value)
}

/// `text` with one more term, unless it has that already.
pub fn and(text: &str, term: &str) -> String {
    match tokens(text).last() {
        None => term.to_owned(),
        Some(_) if tokens(text).any(|token| text[token.range] == *term) => text.to_owned(),
        // After an unclosed quote the term would be part of the quote.
        Some(last) if last.unclosed => format!("{term} {text}"),
        Some(_) => format!("{} {term}", text.trim_end()),
    }
}

/// `text`, narrowed to one value of `field`.
pub fn with_term(text: &str, field: Field, value: &str) -> String {
    with_values(text, field, &[value.to_owned()])
}

/// `text` with its plain (not negated) terms on `field` replaced by one that has `values`, or by none.
pub fn with_values(text: &str, field: Field, values: &[String]) -> String {
    with_keyed_values(text, field, "", values)
}

/// The same for one key of a field that has keys.
pub fn with_keyed_values(text: &str, field: Field, key: &str, values: &[String]) -> String {
    let written: Vec<_> = values.iter().map(|value| after_field(value)).collect();
    let mut term = (!written.is_empty()).then(|| start(field, key) + &written.join(","));
    let (mut edited, mut from, mut ends_in_text) = (String::new(), 0, false);
    let mut push = |gap: &str, part: &str| {
        if !edited.is_empty() {
            edited += if gap.is_empty() { " " } else { gap };
        }
        edited += part;
    };
    for token in tokens(text) {
        let gap = &text[from..token.range.start];
        from = token.range.end;
        let replaced = token.field.map(Field::control) == Some(field.control())
            && !token.negated
            && fold(token.key.as_deref().unwrap_or_default()) == fold(key);
        // After an unclosed quote the term would be part of the quote.
        if let Some(term) = term.take_if(|_| replaced || token.unclosed) {
            push(gap, &term);
        }
        if !replaced {
            ends_in_text = token.field.is_none();
            push(gap, &text[token.range]);
        }
    }
    if let Some(term) = term {
        push(" ", &term);
    }
    // A pasted "error: " is text only with its space.
    if ends_in_text && tokens(&edited).last().is_some_and(|last| last.field == Some(Field::Error)) {
        edited.push(' ');
    }
    edited
}
