//! Dates, in figures or with the month's name in any language of the vocabulary.

use std::ops::Range;
use std::sync::LazyLock;

use crate::detect::labels::{Term, is_letter, meaning};

/// In letters.
const LONGEST_WORD: usize = 14;
/// What may follow a day's number, or stand between the parts of a date.
const SMALL_WORDS: [&str; 13] = ["st", "nd", "rd", "th", "er", "e", "º", "of", "the", "day", "de", "del", "di"];
static ORDINALS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let all = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth \
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth twenty thirty";
    all.split(' ').collect()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    /// A day, a month or a year in two digits.
    Short(u8),
    Year,
    Month,
    Small,
}

fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '-' | '.' | '/' | ',' | '\'' | '\u{a0}' | '年' | '月' | '년' | '월')
}

/// The part with which `text` starts, and its length.
fn part(text: &str) -> Option<(Part, usize)> {
    let digits = text.bytes().take(5).take_while(u8::is_ascii_digit).count();
    match digits {
        1 | 2 => Some((Part::Short(text.bytes().take(digits).fold(0, |sum, b| sum * 10 + (b - b'0'))), digits)),
        4 => (text.starts_with("19") || text.starts_with("20")).then_some((Part::Year, digits)),
        0 => {
            let plain = text.bytes().take(LONGEST_WORD).take_while(u8::is_ascii_alphabetic).count();
            let rest = text[plain..].chars().take(LONGEST_WORD - plain).take_while(|c| is_letter(*c) || *c == 'º');
            let length = plain + rest.map(char::len_utf8).sum::<usize>();
            word(&text[..length]).map(|part| (part, length))
        }
        _ => None,
    }
}

fn word(word: &str) -> Option<Part> {
    let is_ordinal = || {
        let may_be_one = word.len() >= 5 && matches!(word.as_bytes()[word.len() - 1] | 0x20, b't' | b'd' | b'h' | b'y');
        may_be_one && ORDINALS.iter().any(|ordinal| word.eq_ignore_ascii_case(ordinal))
    };
    match () {
        () if word.is_empty() => None,
        () if word.len() <= 3 && SMALL_WORDS.iter().any(|small| word.eq_ignore_ascii_case(small)) => Some(Part::Small),
        () if meaning(word).has(Term::Month) => Some(Part::Month),
        () => is_ordinal().then_some(Part::Short(1)),
    }
}

/// The length of the date with which `text` starts.
pub fn at_start(text: &str) -> Option<usize> {
    use Part::{Month, Short, Year};
    let (mut parts, mut count, mut at, mut longest) = ([Part::Small; 4], 0, 0, None);
    for _ in 0..8 {
        let Some((part, length)) = part(&text[at..]).filter(|_| count < parts.len()) else { break };
        let is_suffix = part == Part::Small && text[..at].ends_with(|c: char| c.is_ascii_digit());
        at += length;
        if part != Part::Small {
            (parts[count], count) = (part, count + 1);
        }
        let is_date = match parts[..count] {
            [Year, Short(1..=12) | Month, Short(1..=31)] => true,
            [Short(day @ 1..=31), Short(month @ 1..=31), Year | Short(_)] => day.min(month) <= 12,
            [Short(_), Short(1..=12), Short(1..=31)] => true,
            [Short(1..=31), Month] | [Month, Short(1..=31) | Year] | [Month, Short(1..=31), Year] => true,
            // The day may be "twenty-first".
            [Short(1..=31), Month, Year | Short(_)]
            | [Short(1), Short(1), Month, Year]
            | [Month, Short(1), Short(1), Year] => true,
            _ => false,
        };
        if is_date && (part != Part::Small || is_suffix) {
            longest =
                Some(at + text[at..].chars().next().filter(|c| matches!(c, '日' | '일')).map_or(0, char::len_utf8));
        }
        at += text[at..].chars().take(3).take_while(|c| is_gap(*c)).map(char::len_utf8).sum::<usize>();
    }
    longest
}

/// The date whose first figure is at `start`.
pub fn around(text: &str, start: usize) -> Option<Range<usize>> {
    let digits = text[start..].bytes().take(9).take_while(u8::is_ascii_digit).count();
    if digits == 8 {
        return (is_compact(&text[start..start + 8]) && is_after_birth(text, start)).then_some(start..start + 8);
    }
    // Four digits that are no year end any date before them, and start none.
    if !matches!(digits, 1 | 2 | 4) || part(&text[start..]).is_none() {
        return None;
    }
    // Back over the words that a date may start with.
    let (mut before, mut first) = (&text[..start], start);
    for _ in 0..4 {
        let gap: usize = before.chars().rev().take(2).take_while(|c| is_gap(*c)).map(char::len_utf8).sum();
        let end = before.len() - gap;
        let length: usize =
            before[..end].chars().rev().take(LONGEST_WORD).take_while(|c| is_letter(*c)).map(char::len_utf8).sum();
        match (length > 0).then(|| word(&before[end - length..end])).flatten() {
            Some(Part::Small) => {}
            Some(_) => first = end - length,
            None => break,
        }
        before = &before[..end - length];
    }
    let from =
        |first: usize| at_start(&text[first..]).map(|length| first..first + length).filter(|date| date.end > start);
    (first < start).then(|| from(first)).flatten().or_else(|| from(start))
}

/// Eight digits are an id or a phone number as often as a date.
fn is_after_birth(text: &str, start: usize) -> bool {
    super::cues::Cue::of(text, &(start..start + 8), Default::default()).marks_birth(false)
}

/// `19850304` or `04031985`.
fn is_compact(digits: &str) -> bool {
    let spaced =
        |first: usize, second: usize| format!("{} {} {}", &digits[..first], &digits[first..second], &digits[second..]);
    [spaced(4, 6), spaced(2, 4)].iter().any(|date| at_start(date) == Some(date.len()))
}

pub fn has_year(date: &str) -> bool {
    let numbers = || date.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    numbers().any(|number| number.len() >= 4)
}

pub fn starts_with_iso_date(text: &str) -> bool {
    text.as_bytes().get(4) == Some(&b'-') && at_start(text) == Some(10) && !text[10..].starts_with(['-', '.'])
}

/// Whether a field's value can be a date. It may have a weekday or a time, or be a count of seconds.
pub fn is_date(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_number = digits == value.trim_start_matches('-').len();
    let is_short = value.split(' ').count() <= 7 && value.len() <= 48;
    let letters = value.chars().filter(|c| c.is_alphabetic()).count();
    if is_number {
        (6..=13).contains(&digits)
    } else {
        at_start(value).is_some() || (is_short && digits >= 5 && letters <= 16)
    }
}
