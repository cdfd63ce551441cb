//! Numbers of documents, accounts and cards that the words before them mark. A mistyped one is personal data too,
//! so no check digit is asked for.

use std::ops::Range;

use super::cues::Cue;
use super::digits::Digits;
use super::national_ids::passes_luhn;
use crate::detect::Kind;
use crate::detect::labels::{Label, Term};
use crate::detect::numbers::has_mixed_case;

const LONGEST: usize = 48;

fn has_digit(word: &str) -> bool {
    word.bytes().any(|b| b.is_ascii_digit())
}

/// Letters that may be part of a code: not "SSN", "IS" or "I".
fn is_series(word: &str, longest: usize) -> bool {
    let is_word = || {
        let label = Label::ending(word);
        label.kind().is_some()
            || label.names_a_figure()
            || label.has(Term::Number)
            || ["I", "IS", "IST", "EST", "AND", "OR", "FOR"].contains(&word)
    };
    (1..=longest).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_uppercase()) && !is_word()
}

fn letters_and_digits(text: &str) -> &str {
    &text[..text.bytes().take(LONGEST).take_while(u8::is_ascii_alphanumeric).count()]
}

/// The end of the parts that dashes, dots and slashes join, as in a UUID.
pub fn end_of_word(text: &str, start: usize) -> usize {
    end_of_joined(text, start..start + letters_and_digits(&text[start..]).len())
}

/// The same after a first part that has been read.
#[inline]
pub fn end_of_joined(text: &str, Range { start, mut end }: Range<usize>) -> usize {
    while matches!(text.as_bytes().get(end), Some(b'-' | b'.' | b'/' | b'+' | b'*')) && end - start < LONGEST {
        let part = letters_and_digits(&text[end + 1..]);
        let is_check_letter = part.len() == 1 && !text[end..].starts_with('.');
        if !has_digit(part) && !is_check_letter && !is_series(part, 4) {
            break;
        }
        end += 1 + part.len();
    }
    end
}

/// The code whose first word with a digit is this one: `AB 12 34 56 C`, `X-1234567-L`, `756.1234.5678.97`.
pub fn code(text: &str, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    // A long word is complete, but for its check letter or digits.
    let is_long = end - start >= 9;
    while text[end..].starts_with([' ', '\u{a0}']) && end - start < LONGEST {
        let next = end + text[end..].chars().next().map_or(1, char::len_utf8);
        // No part has a small letter, and what follows a code is usually a word that does.
        let mut letters = text[next..].bytes().take(LONGEST).take_while(u8::is_ascii_alphanumeric);
        if letters.any(|b| b.is_ascii_lowercase()) {
            break;
        }
        let word = &text[next..end_of_word(text, next)];
        let after = &text[next + word.len()..];
        let is_whole_word = !after.starts_with(|c: char| c.is_alphabetic() || c == ':' || c == '\'');
        let is_group =
            has_digit(word) && !word.contains(|c: char| c.is_ascii_lowercase()) && !super::cues::is_quantity("", after);
        let is_part =
            if is_long { word.len() <= 2 && is_group } else { is_group && word.len() <= 12 || is_series(word, 2) };
        if !is_part || !is_whole_word || super::dates::at_start(&text[next..]).is_some_and(|length| length > 8) {
            break;
        }
        end = next + word.len();
    }
    for _ in 0..2 {
        let Some(before) = text[..start].strip_suffix([' ', '-']) else { break };
        if !before.ends_with(|c: char| c.is_ascii_uppercase()) {
            break;
        }
        let series = before.len() - before.bytes().rev().take(6).take_while(u8::is_ascii_alphanumeric).count();
        let is_word = is_long && Label::ending(&before[series..]).has(Term::Filler);
        if is_word
            || !is_series(&before[series..], 3)
            || before[..series].ends_with(|c: char| c.is_alphabetic() || c == '\'')
        {
            break;
        }
        start = series;
    }
    start..end
}

/// Whether a code has the digits that [`marked`] asks of a document's or an account's number, of any kind.
pub fn may_be_marked(written: &str) -> bool {
    let (mut digits, mut capitals, mut small) = (0, 0, 0);
    for byte in written.bytes() {
        match byte {
            b'0'..=b'9' => digits += 1,
            b'a'..=b'z' => small += 1,
            b'A'..=b'Z' => capitals += 1,
            _ => {}
        }
    }
    let length: usize = digits + capitals + small;
    length >= 6 && (digits >= 5 || digits * 2 > length || (digits >= 2 && length >= 8 && small == 0))
}

pub fn marked(text: &str, code: &Range<usize>, number: Option<&Digits>, cue: &Cue) -> Option<(Range<usize>, Kind)> {
    let kind = cue.kind.filter(|_| !cue.is_denied)?;
    if kind == Kind::Card {
        // An expiry date may follow.
        let usual = Some(number?.shortened(text, 16)).filter(|usual| usual.count() >= 14 && passes_luhn(&usual.digits));
        let number = usual.unwrap_or(number?.shortened(text, 19));
        let is_card =
            passes_luhn(&number.digits) || (cue.distance == 0 && number.count() >= 13 && !cue.label.has(Term::Acronym));
        let stands_alone = !text[number.range.end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        return (number.count() >= 12 && is_card && stands_alone && !cue.is_attached).then_some((number.range, kind));
    }
    let written = &text[code.clone()];
    let digits = written.bytes().filter(u8::is_ascii_digit).count();
    let length = written.bytes().filter(u8::is_ascii_alphanumeric).count();
    let lower_case = written.bytes().filter(u8::is_ascii_lowercase).count();
    let is_decimal = written.matches('.').count() == 1 && written.len() == digits + 1;
    let is_decimal = is_decimal
        || written.matches('.').count() > 3
        || written.split('/').next().is_some_and(|host| host.parse::<std::net::Ipv4Addr>().is_ok());
    let is_named = !cue.label.has(Term::InProse);
    let is_near = cue.distance <= usize::from(is_named) && !cue.is_contested;
    let is_within_reach = is_near || (is_named || cue.distance <= 2) && length >= 8 && digits >= 5 && !cue.is_attached;
    let is_code = match kind {
        Kind::BankAccount => (6..=34).contains(&length) && digits * 2 > length && (is_named || digits >= 7),
        Kind::NationalId | Kind::Passport | Kind::DrivingLicence => {
            (6..=20).contains(&length) && (digits >= 5 || (digits >= 2 && lower_case == 0 && length >= 8))
        }
        _ => false,
    };
    (is_code && is_within_reach && !is_decimal && !has_mixed_case(written)).then(|| (code.clone(), kind))
}

/// An IBAN of a country that is not in the registry, or one that is spaced or wrapped in an unusual way.
pub fn unlisted_iban(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let start = word.start + if text[word.clone()].starts_with("IBAN") { 4 } else { 0 };
    let [first, second, b'0'..=b'9', b'0'..=b'9', ..] = text.as_bytes()[start..] else { return None };
    if !first.is_ascii_alphabetic() || !second.is_ascii_alphabetic() {
        return None;
    }
    let is_hex = first.is_ascii_hexdigit() && second.is_ascii_hexdigit();
    let (mut bare, mut at, mut found) = (String::new(), start, None);
    while bare.len() < 34 {
        let group = letters_and_digits(&text[at..]);
        if !has_digit(group) && group.len() != 4 {
            break;
        }
        bare += group;
        at += group.len();
        // One in 97 of all ids passes, so they must be written as only an IBAN is.
        let is_in_groups = at - start > bare.len();
        let is_likely = is_in_groups || (!is_hex && !bare.contains(char::is_lowercase));
        if (15..=34).contains(&bare.len())
            && is_likely
            && bare.bytes().filter(u8::is_ascii_digit).count() >= 12
            && passes_mod_97(&bare)
        {
            found = Some(start..at);
        }
        let gap: usize =
            text[at..].chars().take(2).take_while(|c| c.is_whitespace() || *c == '.').map(char::len_utf8).sum();
        if gap == 0 || (bare.len() > 4 && !is_in_groups) {
            break;
        }
        at += gap;
    }
    found.filter(|range| !Cue::of(text, range, Label::default()).is_denied)
}

pub fn passes_mod_97(iban: &str) -> bool {
    let values = iban[4..].chars().chain(iban[..4].chars()).filter_map(|c| c.to_digit(36));
    values.fold(0, |sum, value| (sum * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}
