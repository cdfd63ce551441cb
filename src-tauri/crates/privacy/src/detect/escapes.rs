//! A view of text with JSON and URL escapes undone.
//!
//! Payloads hold JSON inside strings, often twice over or cut short. Reading through the escapes finds values
//! there without parsing, and leaves every other byte as it was.

use std::ops::Range;

use watchdesk_model::escapes::backslash;

pub struct Decoded {
    pub text: String,
    /// Each escape's range in the source, and where its character ends in `text`.
    escapes: Vec<(Range<usize>, usize)>,
}

impl Decoded {
    /// `None` if there is nothing to undo.
    pub fn of(source: &str) -> Option<Self> {
        let (mut text, mut escapes, mut copied, mut from) = (String::new(), Vec::new(), 0, 0);
        while let Some(at) = memchr::memchr2(b'\\', b'%', &source.as_bytes()[from..]).map(|at| from + at) {
            let rest = &source[at..];
            let backslashes = rest.len() - rest.trim_start_matches('\\').len();
            let escape = if backslashes == 0 { percent(rest) } else { backslash(rest) };
            let escape = escape.filter(|_| backslashes == 0 || !is_in_account(source, at, backslashes));
            from = at + escape.map_or(backslashes.max(1), |(_, length)| length);
            if let Some((c, _)) = escape {
                text.push_str(&source[copied..at]);
                text.push(c);
                escapes.push((at..from, text.len()));
                copied = from;
            }
        }
        (copied > 0).then(|| Self { text: text + &source[copied..], escapes })
    }

    /// The range in the source that a range of `text` came from.
    pub fn source(&self, range: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| {
            let before = &self.escapes[..self.escapes.partition_point(|(_, end)| *end <= at)];
            before.last().map_or(at, |(source, end)| source.end + (at - end))
        };
        offset(range.start)..offset(range.end)
    }

    pub fn cuts_escape(&self, at: usize) -> bool {
        self.first_ending_after(at).is_some_and(|escape| escape.start < at)
    }

    pub fn has_escape_near(&self, range: &Range<usize>) -> bool {
        self.first_ending_after(range.start).is_some_and(|escape| escape.start < range.end)
    }

    fn first_ending_after(&self, at: usize) -> Option<&Range<usize>> {
        self.escapes.get(self.escapes.partition_point(|(escape, _)| escape.end <= at)).map(|(escape, _)| escape)
    }
}

/// The quote that a mask needs on both sides if it replaces a number in JSON, escaped as deeply as its key's.
pub fn quote_for<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    const REACH: usize = 1024;
    let is_number = text[range.clone()].bytes().all(|b| b.is_ascii_digit() || matches!(b, b'-' | b'.'));
    let space = |b: &u8| matches!(b, b' ' | b'\t' | b'\r' | b'\n');
    let is_ended = text[range.end..].bytes().take(REACH).find(|b| !space(b)).is_some_and(|b| b",}]\\".contains(&b));
    if !is_number || !is_ended {
        return "";
    }
    let back = |text: &'a str, set: &[u8]| {
        &text[..text.len() - text.bytes().rev().take(REACH).take_while(|b| space(b) || set.contains(b)).count()]
    };
    // `\n` is how a line break reads one level deeper.
    let list = back(&text[..range.start], b"0123456789,.-\\n").strip_suffix('[');
    let before = back(list.unwrap_or(&text[..range.start]), b"");
    match back(before.strip_suffix(':').unwrap_or_default(), b"").strip_suffix('"') {
        Some(key) => &text[key.trim_end_matches('\\').len()..=key.len()],
        None if list.is_some() && before.is_empty() => "\"",
        None => "",
    }
}

/// Whether the backslashes at `at` are the one of `CORP\frank@example.com`, and so start no escape.
fn is_in_account(source: &str, at: usize, backslashes: usize) -> bool {
    let (before, user) = source.as_bytes().split_at(at);
    let user = &user[backslashes..];
    if !before.last().is_some_and(u8::is_ascii_alphanumeric) || !user.first().is_some_and(|b| b"bfnrt".contains(b)) {
        return false;
    }
    if user.iter().take(64).find(|b| !b.is_ascii_alphanumeric() && !b"._-".contains(b)) != Some(&b'@') {
        return false;
    }
    let domain = &before[at - before.iter().rev().take(16).take_while(|b| b.is_ascii_alphanumeric()).count()..];
    let is_domain = domain.len() > 1 && domain[0].is_ascii_uppercase() && !domain.iter().any(u8::is_ascii_lowercase);
    // In JSON, an escape has one backslash more than the string's quote, and a real backslash twice as many.
    let quote = before.iter().rev().take(1024).position(|b| *b == b'"').map(|back| at - back - 1);
    let of_escape = quote.map(|quote| 1 + before[..quote].iter().rev().take(16).take_while(|b| **b == b'\\').count());
    let is_outside_json = of_escape.is_none() && at < 1024;
    matches!(user[0], b'b' | b'f')
        || of_escape.is_some_and(|one| backslashes == 2 * one)
        || (is_domain && is_outside_json)
}

fn percent(text: &str) -> Option<(char, usize)> {
    let mut bytes = [0; 4];
    for count in 1..=bytes.len() {
        let digits = text.get(count * 3 - 3..count * 3)?.strip_prefix('%')?;
        hex::decode_to_slice(digits, &mut bytes[count - 1..count]).ok()?;
        if let Ok(decoded) = std::str::from_utf8(&bytes[..count]) {
            return Some((decoded.chars().next()?, count * 3));
        }
    }
    None
}
