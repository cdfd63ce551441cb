//! Phone numbers.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::cues::{self, Cue};
use super::digits::{Digits, Extent};
use crate::detect::Kind;
use crate::detect::labels::Term;

const MOST_DIGITS: usize = 15;

/// By the lengths of its groups, the ranges in which a number's first three digits lie in some country.
static LAYOUTS: LazyLock<HashMap<Vec<u8>, &str>> = LazyLock::new(|| {
    let rows = include_str!("phone_layouts.txt").lines().filter(|line| !line.starts_with('#'));
    let layout = |lengths: &str| lengths.split(' ').filter_map(|length| length.parse().ok()).collect();
    rows.filter_map(|row| row.split_once(": ")).map(|(lengths, starts)| (layout(lengths), starts)).collect()
});

/// How much a number looks like a phone's by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// Only digits, or groups as figures have them too.
    Slight,
    Grouped,
    Likely,
    Clear,
}

/// A plus and 8 to 15 digits.
pub fn international(text: &str, number: &Extent) -> Option<Range<usize>> {
    let before = &text[..number.range.start];
    let number = (before.ends_with('+') || before.ends_with("+ ")).then(|| number.digits(text))?;
    // With a space after it, the plus may be a sum's.
    let spaced = || {
        before
            .strip_suffix("+ ")
            .filter(|sum| number.layout.len() > 2 && !sum.trim_end().ends_with(|c: char| c.is_ascii_digit()))
    };
    let before = before.strip_suffix('+').or_else(spaced)?;
    let number = number.shortened(text, MOST_DIGITS);
    let written = &text[number.range.clone()];
    let is_decimal =
        number.layout.len() == 2 && written.contains('.') && !(number.layout[0] <= 3 && number.layout[1] >= 9);
    let start = before.len() - usize::from(before.ends_with('(') && written.contains(')') && !written.contains('('));
    let is_number = number.count() >= 8 && !number.digits.starts_with('0') && !is_decimal;
    let stands_alone = !before.ends_with(|c: char| c.is_ascii_alphanumeric());
    let end = end(text, number.range.end)?;
    (is_number && stands_alone && !cues::is_quantity("", &text[end..])).then_some(start..end)
}

pub fn national(text: &str, number: &Digits, cue: &Cue) -> Option<Range<usize>> {
    let count = number.count();
    let written = &text[number.range.clone()];
    let is_hopeless = cue.is_attached && cue.kind != Some(Kind::Phone);
    if !(6..=MOST_DIGITS).contains(&count) || cue.is_denied || is_hopeless || is_other_figure(written, number) {
        return None;
    }
    let likeness = likeness(written, number, cue);
    let is_cued = |distance| cue.is_for(Kind::Phone, distance) && !cue.is_contested;
    let is_named = !cue.label.has(Term::InProse) && !cue.label.has(Term::Purpose);
    let is_time = number.digits.starts_with('1') && matches!(count, 10 | 13);
    let is_phone = match likeness {
        _ if is_named && is_cued(0) => true,
        _ if cue.is_attached => false,
        Likeness::Clear => true,
        Likeness::Likely => {
            cue.is_in_sentence || (cue.is_whole && number.layout.len() > 1) || cue.is_for(Kind::Phone, 6)
        }
        Likeness::Grouped => count >= 7 && is_cued(if is_named || count >= 8 { 5 } else { 2 }),
        Likeness::Slight => {
            (8..=12).contains(&count)
                && !is_time
                && !number.digits.ends_with("000")
                && is_cued(if is_named { 4 } else { 3 })
        }
    };
    is_phone.then_some(number.range.start..end(text, number.range.end)?)
}

/// A decimal, an IP address, or a span of years or of hours.
fn is_other_figure(written: &str, number: &Digits) -> bool {
    let dots = written.matches('.').count();
    let is_year = |part: &str| part.len() == 4 && (part.starts_with("19") || part.starts_with("20"));
    (dots == 1 && number.layout != [3, 4] && !(written.starts_with(['0', '(']) && number.layout[0] > 1))
        || written.split(['/', ' ']).next().is_some_and(|host| host.parse::<std::net::Ipv4Addr>().is_ok())
        || written.split(['-', '–', '/']).all(is_year)
        || (number.layout.len() == 4 && dots == 2 && number.count() <= 8)
}

fn likeness(written: &str, number: &Digits, cue: &Cue) -> Likeness {
    let (digits, count, layout) = (number.digits.as_str(), number.count(), &number.layout[..]);
    let is_listed = LAYOUTS.get(layout).is_some_and(|starts| {
        starts
            .split(' ')
            .any(|range| range.split_once('-').is_some_and(|(from, to)| (from..=to).contains(&&digits[..3])))
    });
    let has_trunk_prefix = digits.starts_with('0') && !digits[1..].starts_with('0') && (9..=13).contains(&count);
    let has_exit_code = digits.starts_with("00") && !digits[2..].starts_with('0') && count >= 11;
    let is_north_american = matches!(layout, [3, 3, 4]) || (matches!(layout, [1, 3, 3, 4]) && digits.starts_with('1'));
    let is_spaced = written.contains(char::is_whitespace);
    match layout {
        [_] if (has_trunk_prefix && (10..=12).contains(&count)) || (has_exit_code && count >= 12) => Likeness::Likely,
        [_] => Likeness::Slight,
        _ if written.contains('(') && count >= 8 && !(layout[0] == 4 && digits.starts_with(['1', '2'])) => {
            Likeness::Clear
        }
        _ if is_north_american && (is_listed || !is_spaced) => Likeness::Clear,
        _ if (has_trunk_prefix && is_listed) || (has_exit_code && layout.len() > 2 && layout[0] <= 5) => {
            Likeness::Clear
        }
        _ if is_north_american || has_exit_code || (has_trunk_prefix && layout[0] > 1 && layout[0] <= 6) => {
            Likeness::Likely
        }
        _ if number.is_in_thousands() && (written.contains('.') || digits.ends_with("000") || count < 9) => {
            Likeness::Slight
        }
        _ if number.is_in_thousands() && (digits < "5" || cue.is_among_figures) => Likeness::Grouped,
        // India's mobiles without their zero, and Brazil's without their brackets.
        [5, 5] if digits >= "6" && is_spaced => Likeness::Likely,
        [2, 4 | 5, 4] if is_spaced && written.contains('-') => Likeness::Likely,
        [1, 3, 3, 4] if digits.starts_with('8') => Likeness::Likely,
        // A row of small numbers is usually in order.
        _ if is_listed
            && layout.len() > 2
            && (count >= 9 || !is_spaced || !(cue.is_among_figures || written.split(' ').is_sorted())) =>
        {
            Likeness::Likely
        }
        _ => Likeness::Grouped,
    }
}

/// The end of a number with its extension. `None` if it runs on into a word.
fn end(text: &str, digits_end: usize) -> Option<usize> {
    const WORDS: [&str; 9] = ["extension", "ext", "x", "durchwahl", "dw", "poste", "interno", "int", "ramal"];
    let rest = text[digits_end..].strip_prefix([',', ';']).unwrap_or(&text[digits_end..]);
    let rest = rest.strip_prefix(' ').unwrap_or(rest);
    let word = rest.bytes().take(10).take_while(u8::is_ascii_alphabetic).count();
    let extension = rest[word..].trim_start_matches(['.', ':', '=']);
    let extension = extension.strip_prefix(' ').unwrap_or(extension);
    let digits = extension.bytes().take(7).take_while(u8::is_ascii_digit).count();
    let has_extension = (1..=6).contains(&digits) && WORDS.iter().any(|known| rest[..word].eq_ignore_ascii_case(known));
    let end = if has_extension { text.len() - extension.len() + digits } else { digits_end };
    (!text[end..].starts_with(|c: char| c.is_ascii_alphanumeric())).then_some(end)
}
