//! Splits a query into terms and values. Any text splits; whether it means something is decided later.

use std::ops::Range;

use super::Field;
use crate::Word;

/// Opening and closing quotes. Some keyboards type the curly pair.
pub const QUOTES: [(char, char); 2] = [('"', '"'), ('“', '”')];

/// Ranges are in bytes.
pub struct Token<'a> {
    pub range: Range<usize>,
    pub negated: bool,
    /// What stands before a colon, where it could be the name of a field.
    pub name: Option<&'a str>,
    pub field: Option<Field>,
    /// What follows the dot of `meta.KEY:` or `score.NAME:`.
    pub key: Option<String>,
    /// Without a field, the text: the name and its colon are then part of it.
    pub values: Vec<Value>,
    /// It ends inside a quote, and so runs to the end of the query.
    pub unclosed: bool,
}

pub struct Value {
    pub range: Range<usize>,
    pub text: String,
}

impl Token<'_> {
    pub fn name_range(&self) -> Range<usize> {
        let start = self.range.start + usize::from(self.negated);
        start..start + self.name.map_or(0, str::len)
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut reader = Reader { text, at: 0, unclosed: false };
    std::iter::from_fn(move || {
        reader.at = text.len() - reader.rest().trim_start().len();
        (!reader.rest().is_empty()).then(|| reader.token())
    })
}

/// The field of a text that starts with `meta.` or `score.`, and what follows.
pub fn after_keyed_field(text: &str) -> Option<(Field, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic())?);
    Field::parse(name).filter(|field| field.has_key()).zip(rest.strip_prefix('.'))
}

/// Whether a key with this character needs no quotes.
pub fn is_in_key(c: char) -> bool {
    !c.is_whitespace() && !":,".contains(c) && QUOTES.iter().all(|(open, _)| c != *open)
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    unclosed: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, wanted: impl FnOnce(char) -> bool) -> Option<char> {
        let c = self.rest().chars().next().filter(|c| wanted(*c))?;
        self.at += c.len_utf8();
        Some(c)
    }

    fn token(&mut self) -> Token<'a> {
        let start = self.at;
        let negated = self.take(|c| c == '-').is_some();
        let (name, field, key) = match self.keyed_name() {
            Some((name, field, key)) => (Some(name), Some(field), Some(key)),
            None => (self.name(), self.name().and_then(Field::parse), None),
        };
        if let Some(name) = name.filter(|_| field.is_some()) {
            self.at += name.len() + 1;
        }
        let mut values = Vec::from_iter(self.value(field.is_some()));
        while self.take(|c| c == ',').is_some() {
            values.extend(self.value(field.is_some()));
        }
        Token { range: start..self.at, negated, name, field, key, values, unclosed: self.unclosed }
    }

    /// All that stands before the colon of `meta.plan:` or `score."Answer quality":`, with its field and its key.
    fn keyed_name(&self) -> Option<(&'a str, Field, String)> {
        let (field, after_dot) = after_keyed_field(self.rest())?;
        let mut ahead = Self { at: self.text.len() - after_dot.len(), ..*self };
        let key = match ahead.opening_quote() {
            Some(close) => ahead.until_quote(close),
            None => std::iter::from_fn(|| ahead.take(is_in_key)).collect(),
        };
        ahead.rest().starts_with(':').then(|| (&self.text[self.at..ahead.at], field, key))
    }

    /// Gives the quote that closes it.
    fn opening_quote(&mut self) -> Option<char> {
        QUOTES.into_iter().find(|(open, _)| self.take(|c| c == *open).is_some()).map(|(_, close)| close)
    }

    fn name(&self) -> Option<&'a str> {
        let rest = self.rest();
        let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic() && c != '_' && c != '-')?);
        let after = after.strip_prefix(':')?;
        let is_url = after.starts_with("//");
        let is_pasted_error = name.eq_ignore_ascii_case("error") && after.starts_with(char::is_whitespace);
        (name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_url && !is_pasted_error).then_some(name)
    }

    /// `None` where nothing has been typed yet.
    fn value(&mut self, of_field: bool) -> Option<Value> {
        let start = self.at;
        let quotes = self.opening_quote();
        let mut text = quotes.map_or_else(String::new, |close| self.until_quote(close));
        let mut has_colon = false;
        loop {
            // In text, the commas of a URL or of a number separate nothing.
            let in_number = text.ends_with(|c: char| c.is_ascii_digit())
                && self.rest().chars().nth(1).is_some_and(|c| c.is_ascii_digit());
            let keeps_comma = !of_field && quotes.is_none() && (has_colon || in_number);
            let Some(c) = self.take(|c| !c.is_whitespace() && (c != ',' || keeps_comma)) else { break };
            has_colon |= c == ':';
            text.push(c);
        }
        let empty_on_purpose = of_field && quotes.is_some() && !self.unclosed;
        (!text.is_empty() || empty_on_purpose).then_some(Value { range: start..self.at, text })
    }

    fn until_quote(&mut self, close: char) -> String {
        let mut text = String::new();
        while let Some(c) = self.take(|_| true) {
            match c {
                _ if c == close => return text,
                // Any other backslash is itself, so that a Windows path can be pasted.
                '\\' => text.push(self.take(|next| next == '\\' || next == close).unwrap_or(c)),
                _ => text.push(c),
            }
        }
        self.unclosed = true;
        text
    }
}
