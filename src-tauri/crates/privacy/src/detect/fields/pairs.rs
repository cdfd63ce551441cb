//! Reads keys and their values in text: JSON, Python's reprs, YAML, `key=value`, query strings and XML.
//!
//! It parses none of them, because they come nested in one another, in sentences, and cut short.

use std::ops::Range;

use super::{Fields, Record, named_by, unquoted};
use crate::detect::bytes::next;
use crate::detect::labels::{Label, Term, is_letter};

const DEEPEST: usize = 64;
/// In bytes, of a quoted value.
const LONGEST: usize = 320;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounds {
    Text,
    Brackets,
    List,
    Element,
    /// The lines that are indented further than this.
    Indented(usize),
}

struct Open {
    bounds: Bounds,
    record: Record,
    /// Where its values start in [`Reader::waiting`].
    first: usize,
    named: Option<Label>,
}

struct Reader<'a> {
    text: &'a str,
    fields: &'a mut Fields,
    open: Vec<Open>,
    /// Records that lie too deep to be followed.
    skipped: usize,
    /// Values that are judged once all keys beside them are known.
    waiting: Vec<(Label, Range<usize>)>,
    /// The last key, and where its value starts.
    key: (Label, usize),
    indent: usize,
}

pub fn read(text: &str, within: Label, fields: &mut Fields) {
    let bytes = text.as_bytes();
    if next(bytes, 0, |b| (b == b':') | (b == b'=') | (b == b'<') | (b == b'[')).is_none() {
        return;
    }
    let whole = Open { bounds: Bounds::Text, record: Record::default(), first: 0, named: None };
    let mut reader =
        Reader { text, fields, open: vec![whole], skipped: 0, waiting: Vec::new(), key: (within, 0), indent: 0 };
    let is_sign = |b: u8| {
        let is_bracket = (b | 0x20 == b'{') | (b | 0x20 == b'}') | (b | 1 == b')');
        is_bracket | (b == b':') | (b == b'=') | (b == b'<') | (b == b'\n')
    };
    let mut from = 0;
    while let Some(at) = next(bytes, from, is_sign) {
        from = at + 1;
        match bytes[at] {
            b':' | b'=' => reader.pair(at),
            b'{' | b'[' | b'(' => reader.bracket(at),
            b'}' | b']' | b')' => reader.close_brackets(),
            b'<' => reader.tag(at),
            b'\n' => reader.line(at + 1),
            _ => {}
        }
    }
    while !reader.open.is_empty() {
        reader.close();
    }
}

/// How many bytes at the start of `text` are among `set`, up to a limit that keeps the reading linear.
fn leading(text: &str, set: &[u8]) -> usize {
    text.bytes().take(64).take_while(|b| set.contains(b)).count()
}

impl Reader<'_> {
    fn top(&mut self) -> &mut Open {
        self.open.last_mut().expect("the text itself stays open")
    }

    fn push(&mut self, bounds: Bounds, label: Label) {
        if self.open.len() < DEEPEST {
            self.open.push(Open { bounds, record: Record::under(label), first: self.waiting.len(), named: None });
        } else {
            self.skipped += usize::from(matches!(bounds, Bounds::Brackets | Bounds::List));
        }
    }

    /// Judges the values of the innermost record, and starts another in its place.
    fn finish_record(&mut self) {
        let Open { record, first, .. } = *self.top();
        for (key, range) in self.waiting.drain(first..) {
            self.fields.add(self.text, range, key, &record);
        }
        (self.top().record, self.top().named) = (Record::under(record.label), None);
    }

    fn close(&mut self) {
        self.finish_record();
        self.open.pop();
    }

    fn close_brackets(&mut self) {
        if self.skipped > 0 {
            self.skipped -= 1;
        } else if let Some(at) =
            self.open.iter().rposition(|open| matches!(open.bounds, Bounds::Brackets | Bounds::List))
        {
            while self.open.len() > at {
                self.close();
            }
        }
    }

    fn line(&mut self, start: usize) {
        let line = &self.text[start..];
        // The dash of a list's item counts as indentation.
        self.indent = leading(line, b" \t-*");
        let (indent, is_blank) = (self.indent, line[self.indent..].starts_with(['\n', '\r']));
        while matches!(self.top().bounds, Bounds::Indented(outer) if indent <= outer) {
            self.close();
        }
        if is_blank && self.top().bounds == Bounds::Text {
            self.finish_record();
        }
    }

    fn bracket(&mut self, at: usize) {
        let (before, bracket) = (&self.text[..at], self.text.as_bytes()[at]);
        let class = before.strip_suffix(' ').filter(|_| bracket == b'{').unwrap_or(before);
        let class_start =
            at - before.bytes().rev().take(64).take_while(|b| b.is_ascii_alphanumeric() || *b == b' ').count();
        let (key, value_start) = self.key;
        let Open { bounds, record, .. } = *self.top();
        let label = match Label::ending(class) {
            // `Customer(name=…)` and `find_customer(name=…)` say whose name it is.
            class if !class.terms.is_empty() && bracket != b'[' => class,
            _ if (class_start..=at).contains(&value_start) => record.label_of(key),
            _ if bounds == Bounds::List => record.label,
            _ => Label::default(),
        };
        if bracket == b'[' && value_start == at && record.is_of_interest(key) {
            self.items(key, at + 1);
        }
        self.push(if bracket == b'[' { Bounds::List } else { Bounds::Brackets }, label);
    }

    /// The strings and numbers with which a list starts.
    fn items(&mut self, key: Label, mut at: usize) {
        loop {
            at += leading(&self.text[at..], b" \t\r\n");
            let number = || Some(at..at + leading(&self.text[at..], b"0123456789")).filter(|range| !range.is_empty());
            let Some(range) = quoted(self.text, at).or_else(number) else { return };
            at = range.end + leading(&self.text[range.end..], b"\"'");
            self.waiting.push((key, range));
            if !self.text[at..].starts_with(',') {
                return;
            }
            at += 1;
        }
    }

    fn pair(&mut self, at: usize) {
        let (before, after) = (&self.text[..at], &self.text[at + 1..]);
        let padding = before.bytes().rev().take(24).take_while(|b| b" \t*\"'`]".contains(b)).count();
        let name = &before[..at - padding];
        if after.starts_with(['/', ':'])
            || (after.starts_with('=') && before.ends_with(' '))
            || name.ends_with(['\\', ':', '='])
        {
            return;
        }
        let mut key = Label::of_key(name);
        let is_quoted = before[name.len()..].contains(['"', '\'']);
        let start = at + 1 + usize::from(after.starts_with('>'));
        let start = start + leading(&self.text[start..], b" \t*");
        let top = self.top();
        if key.has(Term::Name) && !key.has_owner && top.record.keys.has(Term::Name) && top.bounds != Bounds::Brackets {
            self.finish_record();
        }
        let top = self.top();
        top.record.note(key);
        key = top.named.filter(|_| key.takes_caption()).unwrap_or(key);
        let (record, is_unnamed) = (top.record, top.named.is_none());
        self.key = (key, start);
        if self.text[start..].starts_with(['\n', '\r']) && !key.terms.is_empty() {
            self.push(Bounds::Indented(self.indent), record.label_of(key));
        } else if record.is_of_interest(key) || key.has(Term::Caption) {
            let is_assigned = self.text.as_bytes()[at] == b'=';
            let bare = || unquoted::value(self.text, start, record.label_of(key), is_quoted || is_assigned);
            if let Some(range) = quoted(self.text, start).or_else(bare) {
                if is_unnamed {
                    self.top().named = named_by(key, &self.text[range.clone()]);
                }
                self.waiting.push((key, range));
            }
        }
    }

    fn tag(&mut self, at: usize) {
        let is_closing = self.text[at + 1..].starts_with('/');
        let start = at + 1 + usize::from(is_closing);
        let rest = &self.text[start..];
        let length = rest.bytes().take(64).take_while(|b| b.is_ascii_alphanumeric() || b"_-:.".contains(b)).count();
        let Some(end) = rest.bytes().take(LONGEST).position(|b| b == b'>' || b == b'<') else { return };
        if !rest.starts_with(is_letter) || !rest[end..].starts_with('>') || rest[..end].ends_with('/') {
            return;
        }
        let (key, content) = (Label::of_key(&rest[..length]), start + end + 1);
        if is_closing {
            let closes_leaf = self.key.1 == at;
            let top = self.top();
            if top.bounds == Bounds::Element && top.record.label.terms == key.terms && !closes_leaf {
                self.close();
            } else if !closes_leaf && top.bounds != Bounds::Brackets {
                self.finish_record();
            }
            return;
        }
        self.top().record.note(key);
        let record = self.top().record;
        let next = self.text[content..].bytes().take(LONGEST).position(|b| b == b'<').map(|length| content + length);
        match next.filter(|next| self.text[*next..].starts_with("</")) {
            Some(end) => {
                let value = &self.text[content..end];
                let start = end - value.trim_start().len();
                self.waiting.push((key, start..start + value.trim().len()));
                self.key = (key, end);
            }
            None if !key.terms.is_empty() => self.push(Bounds::Element, record.label_of(key)),
            None => {}
        }
    }
}

/// The inside of the string that starts at `at`, up to its closing quote or to where the text was cut.
fn quoted(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let quote = *bytes.get(at).filter(|quote| b"\"'`".contains(quote))?;
    let closes = |end: &usize| {
        // With its escapes undone, `'O\'Neil'` has a quote in the middle.
        bytes[*end] == quote && bytes[end - 1] != b'\\' && !(quote == b'\'' && text[end + 1..].starts_with(is_letter))
    };
    let limit = bytes.len().min(at + LONGEST);
    let end = (at + 1..limit).find(closes).or((limit == bytes.len()).then_some(limit))?;
    // As written, a value with an escape would be misread. It is read again with the escapes undone.
    (!bytes[at + 1..end].contains(&b'\\')).then_some(at + 1..end)
}
