//! Splits text into the terms that the search index holds.
//!
//! The index deletes a record by its terms, so a change here needs a migration that rebuilds the index.

use std::borrow::Cow;
use std::ops::Range;

use caseless::Caseless;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::escapes;
use crate::marked::{self, Piece};

/// Longer words (hashes, base64) are indexed and searched by their start.
const WORD_CHARS: usize = 64;
/// A long number is known by this many of its last digits, which no spacing or dialling prefix changes.
pub const ENDING_DIGITS: usize = 7;

/// Text without case, accents or compatibility forms.
pub fn fold(text: &str) -> String {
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
pub fn is_unspaced(c: char) -> bool {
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

/// The terms that lead to a value which is written with URL escapes, or a number in any spacing.
pub fn terms_for_copies(text: &str, mut each: impl FnMut(&str)) {
    let unescaped = escapes::undo(text, escapes::backslash);
    let decoded = unescaped.contains('%').then(|| percent_decode_str(&unescaped).decode_utf8_lossy());
    if let Some(Cow::Owned(decoded)) = &decoded {
        terms(decoded, &mut each);
    }
    let text = decoded.as_deref().unwrap_or(&unescaped);
    number_endings(text, |_, ending| each(&ending_term(ending)));
}

pub fn ending_term(ending: &[u8]) -> String {
    ['№'].into_iter().chain(ending.iter().copied().map(char::from)).collect()
}

/// Calls `each` wherever a long number could end, with its groups of digits up to there and its last digits.
pub fn number_endings(text: &str, mut each: impl FnMut(&[Range<usize>], &[u8])) {
    let is_spacing =
        |gap: &str| gap.len() <= 4 && gap.chars().all(|c| " -./()\u{a0}\u{2009}\u{202f}\u{2011}\u{2013}".contains(c));
    let bytes = text.as_bytes();
    let group_from = |from: usize| {
        let start = from + bytes[from..].iter().position(u8::is_ascii_digit)?;
        Some(start..start + bytes[start..].iter().take_while(|b| b.is_ascii_digit()).count())
    };
    let (mut groups, mut digits, mut next) = (Vec::<Range<usize>>::new(), Vec::new(), group_from(0));
    while let Some(group) = next {
        next = group_from(group.end);
        let goes_on = next.as_ref().is_some_and(|next| is_spacing(&text[group.end..next.start]));
        groups.push(group);
        if goes_on {
            continue;
        }
        let is_other = match &groups[..] {
            [only] => bytes.get(only.end).is_some_and(u8::is_ascii_alphabetic),
            [whole, fraction] => &text[whole.end..fraction.start] == "." && !text[..whole.start].ends_with('+'),
            _ => false,
        };
        for (index, group) in groups.iter().enumerate().filter(|_| !is_other) {
            digits.extend_from_slice(&bytes[group.clone()]);
            if let Some(from) = digits.len().checked_sub(ENDING_DIGITS) {
                each(&groups[..=index], &digits[from..]);
            }
        }
        groups.clear();
        digits.clear();
    }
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
