//! Splits text into the terms that the search index holds.
//!
//! The index deletes a record by its terms, so a change here needs a migration that rebuilds the index.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::escapes;
use crate::marked::{self, Piece};

/// Longer words (hashes, base64) are indexed and searched by their start.
const WORD_CHARS: usize = 64;

/// Text without case, accents or compatibility forms.
fn fold(text: &str) -> String {
    let (mut folded, mut rest) = (String::with_capacity(text.len()), text);
    // Normalising is slow, and nothing joins an ASCII character to what stands before it.
    while let Some(other) = rest.bytes().position(|b| !b.is_ascii()) {
        let end = rest.as_bytes()[other..].iter().position(u8::is_ascii).map_or(rest.len(), |length| other + length);
        let start = other.saturating_sub(1);
        folded += &rest[..start];
        folded += &fold_beyond_ascii(&rest[start..end]);
        rest = &rest[end..];
    }
    folded += rest;
    folded.make_ascii_lowercase();
    folded
}

fn fold_beyond_ascii(text: &str) -> String {
    // Hebrew and Arabic vowel marks are as optional as accents.
    let is_accent = |c: &char| {
        matches!(u32::from(*c), 0x300..=0x36F | 0x591..=0x5C7 | 0x64B..=0x652 | 0x670) && is_combining_mark(*c)
    };
    text.nfkd().filter(|c| !is_accent(c)).default_case_fold().nfc().collect()
}

/// Scripts that put no space between words, or (Hangul) that join particles to them, and pictographs.
fn is_unspaced(c: char) -> bool {
    matches!(u32::from(c),
        0x0E00..=0x0FFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x2600..=0x27BF | 0x3005..=0x3007 | 0x3040..=0x30FF
        | 0x3400..=0x9FFF | 0xAC00..=0xD7AF | 0xF900..=0xFAFF | 0x1F300..=0x1FAFF | 0x20000..=0x323AF)
}

/// Calls `each` with the words of plain text, in order. In an unspaced script each character is a word.
pub fn words(text: &str, mut each: impl FnMut(&str)) {
    // JSON in a string is full of other escapes, which are slow to visit one by one.
    let text = if text.contains("\\u") { fold(&escapes::undo(text, escapes::code_point)) } else { fold(text) };
    let mut emit = |word: &str| {
        let cut = (word.len() > WORD_CHARS).then(|| word.char_indices().nth(WORD_CHARS)).flatten();
        each(cut.map_or(word, |(cut, _)| &word[..cut]));
    };
    let (mut start, mut escaped) = (None, false);
    for (at, c) in text.char_indices() {
        // The `n` of `\n`, in JSON inside a string, does not belong to the next word.
        let is_escape = escaped && matches!(c, 'n' | 't' | 'r');
        escaped = c == '\\' && !escaped;
        let unspaced = !c.is_ascii() && is_unspaced(c);
        let is_letter = c.is_alphanumeric() || (start.is_some() && !c.is_ascii() && is_combining_mark(c));
        if is_letter && !unspaced && !is_escape {
            start.get_or_insert(at);
            continue;
        }
        if let Some(start) = start.take() {
            emit(&text[start..at]);
        }
        if unspaced {
            emit(&text[at..at + c.len_utf8()]);
        }
    }
    if let Some(start) = start {
        emit(&text[start..]);
    }
}

/// The words of plain text, and each pair of neighbours in an unspaced script.
pub fn terms(text: &str, mut each: impl FnMut(&str)) {
    let mut previous = None;
    words(text, |word| {
        each(word);
        let this = word.chars().next().filter(|c| !c.is_ascii() && is_unspaced(*c));
        if let Some((first, second)) = previous.zip(this) {
            each(&String::from_iter([first, second]));
        }
        previous = this;
    });
}

/// The words of plain text with a space on both sides of each, so that a phrase is a substring.
pub fn spaced(text: &str) -> String {
    let mut line = String::from(" ");
    words(text, |word| {
        line.push_str(word);
        line.push(' ');
    });
    line
}

/// The stretches of marked text that search covers: not masks, and not data URIs.
///
/// `\\n` is a path's backslash in JSON, and a line break in JSON inside JSON. A stretch that can be read in both ways
/// comes in both.
pub fn searchable(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let stretches = marked::pieces(text).flat_map(|piece| match piece {
        Piece::Text(text) => marked::outside_media(text),
        Piece::Mask(_) => Vec::new(),
    });
    stretches.flat_map(|(_, stretch)| {
        let is_ambiguous = |(at, length): (usize, usize)| match stretch.as_bytes().get(at + length) {
            Some(b'n' | b'r' | b't') => length % 2 == 0,
            next => matches!(next, Some(b'b' | b'f')),
        };
        let unescaped = escapes::runs(stretch).any(is_ambiguous).then(|| escapes::undo(stretch, escapes::backslash));
        std::iter::once(stretch.into()).chain(unescaped)
    })
}
