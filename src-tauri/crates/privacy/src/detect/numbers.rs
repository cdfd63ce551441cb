//! Card numbers and IBANs: each has a check that keeps ids and timestamps out.

use std::ops::Range;

use iban_validation_rs::{ValidationError, validate_iban_str};

use super::figures::{passes_luhn, passes_mod_97};
use super::names;

const SPACES: [char; 4] = [' ', '\u{a0}', '\u{2009}', '\u{202f}'];

/// A number or an IBAN without its spacing.
pub fn compact(value: &str) -> Option<String> {
    if value.len() > 64 {
        return None;
    }
    let bare: String = value.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase()).collect();
    let is_decimal = value.matches('.').count() == 1;
    let is_spacing = |c: char| SPACES.contains(&c) || "+-()".contains(c) || (c == '.' && !is_decimal);
    let is_number = bare.len() >= 7 && bare.bytes().all(|b| b.is_ascii_digit());
    (value.chars().all(|c| c.is_ascii_alphanumeric() || is_spacing(c)) && (is_number || is_iban(&bare))).then_some(bare)
}

/// Whether the range is not part of a longer word or number.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let joined = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    !joined(text[..range.start].chars().next_back()) && !joined(text[range.end..].chars().next())
}

/// A capital after a small letter, as in a random token and in nothing that a person types.
pub fn has_mixed_case(code: &str) -> bool {
    code.bytes().skip_while(|b| !b.is_ascii_lowercase()).any(|b| b.is_ascii_uppercase())
}

/// The runs of digits within `found`.
fn groups(text: &str, found: Range<usize>) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    for at in found.filter(|at| text.as_bytes()[*at].is_ascii_digit()) {
        match groups.last_mut().filter(|last| last.end == at) {
            Some(last) => last.end += 1,
            None => groups.push(at..at + 1),
        }
    }
    groups
}

/// The card numbers within a run of digit groups, which may also hold an amount or an expiry date.
pub fn cards(text: &str, found: Range<usize>, is_id: bool) -> Vec<Range<usize>> {
    let groups = groups(text, found);
    let is_card = |window: &[Range<usize>]| {
        let range = window[0].start..window[window.len() - 1].end;
        let lengths: Vec<_> = window.iter().map(Range::len).collect();
        let laid_out = match lengths[..] {
            [12..=19] => !is_id && !looks_like_another_number(text, &range),
            [4, 4, 4, 4] | [4, 4, 4, 4, 3] | [4, 6, 4 | 5] => true,
            // Among other groups, too many of these would pass the check by chance.
            [4, 4, 4..=7] | [4, 4, 4, 1..=7] | [4, 4, 4, 4, 1 | 2] | [4, 3, 3, 3] | [8, 8] | [6, 13] => {
                window.len() == groups.len() && !looks_like_another_number(text, &range)
            }
            _ => false,
        };
        let digits = || window.iter().map(|group| &text[group.clone()]).collect::<String>();
        (laid_out && stands_alone(text, &range) && is_card_number(&digits())).then_some(range)
    };
    let windows = (0..groups.len()).flat_map(|start| [5, 4, 3, 2, 1].map(|count| groups.get(start..start + count)));
    let mut cards: Vec<Range<usize>> = Vec::new();
    for card in windows.flatten().filter_map(is_card) {
        if cards.last().is_none_or(|last| last.end <= card.start) {
            cards.push(card);
        }
    }
    cards
}

/// Part of a decimal, or labelled as an id or a time.
fn looks_like_another_number(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let is_digit = |c: char| c.is_ascii_digit();
    let label = before.trim_end_matches([' ', '"', '\'', ':', '=', '#', '-', '_']);
    before.strip_suffix('.').is_some_and(|whole| whole.ends_with(is_digit))
        || after.strip_prefix('.').is_some_and(|fraction| fraction.starts_with(is_digit))
        || (label.ends_with(|c: char| c.is_ascii_alphabetic()) && names::names_an_id(label))
}

fn is_card_number(digits: &str) -> bool {
    let Ok(start) = digits[..4].parse::<u32>() else { return false };
    let is_maestro = matches!(start, 604 | 5000..=5099 | 5600..=6999);
    let issued = match digits.len() {
        12..=19 if is_maestro => true,
        13 => matches!(start, 4000..=4999),
        14 => matches!(start, 3000..=3059 | 3095 | 3600..=3699 | 3800..=3999),
        15 => matches!(start, 1800 | 2131 | 3400..=3499 | 3700..=3799),
        16 => matches!(start, 2200..=2720 | 3000..=6999 | 8100..=8299 | 8600 | 9792 | 9860),
        17..=19 => matches!(start, 2200..=2204 | 3528..=3589 | 3600..=3699 | 4000..=4999 | 8100..=8171),
        _ => false,
    };
    issued && passes_luhn(digits)
}

/// By its country's length and its checksum. A letter where that country has digits does not make it harmless.
fn is_iban(bare: &str) -> bool {
    match validate_iban_str(bare) {
        Err(ValidationError::StructureIncorrectForCountry) => passes_mod_97(bare),
        outcome => outcome.is_ok(),
    }
}

/// The IBAN whose country and check digits are at `found`.
pub fn iban(text: &str, found: Range<usize>, is_id: bool) -> Option<Range<usize>> {
    let (mut bare, mut end) = (String::new(), found.start);
    for c in text[found.start..].chars() {
        // It ends at its country's length.
        if bare.len() >= 4 && validate_iban_str(&bare) != Err(ValidationError::InvalidSizeForCountry) {
            break;
        } else if c.is_ascii_alphanumeric() {
            bare.push(c.to_ascii_uppercase());
        } else if bare.len() % 4 != 0 || !(SPACES.contains(&c) || c == '-') {
            return None;
        }
        end += c.len_utf8();
    }
    let range = found.start..end;
    // A span id is sixteen lower-case hex digits, and so is a Belgian IBAN in lower case.
    let is_hex_id =
        (is_id || bare.len() == 16) && text[range.clone()].bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let is_token = has_mixed_case(&text[range.clone()]) && validate_iban_str(&bare).is_err();
    (is_iban(&bare) && stands_alone(text, &range) && !is_hex_id && !is_token).then_some(range)
}
