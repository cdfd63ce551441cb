//! National and tax ids that their shape and their check digits give away, with no word to mark them.

use std::ops::Range;
use std::sync::LazyLock;

use super::cues::Cue;
use super::digits::Digits;
use crate::detect::labels::{Label, Term};

struct Scheme {
    /// How it is written: `9` is a digit, `A` a letter and `X` either.
    shapes: &'static [&'static str],
    /// It is given the letters and digits alone, in capitals.
    is_valid: fn(&str) -> bool,
}

const fn scheme(shapes: &'static [&'static str], is_valid: fn(&str) -> bool) -> Scheme {
    Scheme { shapes, is_valid }
}

const SCHEMES: &[Scheme] = &[
    // United States: social security and individual taxpayer numbers.
    scheme(&["999-99-9999", "999 99 9999", "999.99.9999"], |id| !id.starts_with("000") && !id.ends_with("0000")),
    // Canada
    scheme(&["999-999-999", "999 999 999"], |id| passes_luhn(id) && !id.ends_with("000")),
    // United Kingdom: national insurance and NHS numbers.
    scheme(&["AA999999A", "AA 99 99 99 A", "AA 999999 A", "AA-99-99-99-A"], |id| {
        id.ends_with(['A', 'B', 'C', 'D']) || id.starts_with("ZZ")
    }),
    scheme(&["999 999 9999"], |id| {
        id.starts_with(['4', '6', '9']) && weighted(id, &[10, 9, 8, 7, 6, 5, 4, 3, 2, 1]).is_multiple_of(11)
    }),
    // Ireland
    scheme(&["9999999A", "9999999AA"], |id| {
        let second = id.as_bytes().get(8).copied().filter(|b| *b != b'W').map_or(0, |b| u32::from(b - b'@'));
        b"WABCDEFGHIJKLMNOPQRSTUV"[(weighted(id, &[8, 7, 6, 5, 4, 3, 2]) + 9 * second) as usize % 23]
            == id.as_bytes()[7]
    }),
    // Germany: tax id and pension insurance number.
    scheme(&["99999999999", "99 999 999 999"], is_german_tax_id),
    scheme(&["99999999A999", "99 999999 A 999", "99 999999 A 99 9"], |id| is_day_and_month(&id[2..4], &id[4..6])),
    // Austria
    scheme(&["9999 999999"], |id| {
        is_day_and_month(&id[4..6], &id[6..8])
            && weighted(id, &[3, 7, 9, 0, 5, 8, 4, 2, 1, 6]) % 11 == number(&id[3..4]) as u32
    }),
    // Switzerland
    scheme(&["999.9999.9999.99"], |id| id.starts_with("756")),
    scheme(&["9999999999999"], |id| id.starts_with("756") && weighted(id, &[1, 3].repeat(7)).is_multiple_of(10)),
    // France
    scheme(&["9 99 99 9X 999 999 99", "999999X99999999", "999999X999999 99"], |id| {
        let body = id[..13].replace("2A", "19").replace("2B", "18");
        id.starts_with(['1', '2']) && 97 - number(&body) % 97 == number(&id[13..])
    }),
    // Belgium
    scheme(&["99.99.99-999.99", "99.99.99-999-99", "999999-999-99", "999999 999 99"], |_| true),
    scheme(&["99999999999"], |id| {
        let checks = |century: u64| 97 - (century + number(&id[..9])) % 97 == number(&id[9..]);
        is_day_and_month(&id[4..6], &id[2..4]) && (checks(0) || checks(2_000_000_000))
    }),
    // Netherlands
    scheme(&["9999.99.999"], |id| weighted(id, &[9, 8, 7, 6, 5, 4, 3, 2, 10]).is_multiple_of(11)),
    // Spain
    scheme(
        &["99999999A", "99999999-A", "99999999 A", "99.999.999-A", "A9999999A", "A-9999999-A", "A9999999-A"],
        |id| {
            let body = id[..8].replace('X', "0").replace('Y', "1").replace('Z', "2");
            body.parse().is_ok_and(|body: usize| b"TRWAGMYFPDXBNJZSQVHLCKE"[body % 23] == id.as_bytes()[8])
        },
    ),
    // Italy
    scheme(&["AAAAAA99A99A99XA", "AAA AAA 99A99 A999A", "AAAAAA 99A99 A999A"], |id| {
        id[8..].starts_with(|month| "ABCDEHLMPRST".contains(month))
    }),
    // Poland
    scheme(&["99999999999"], |id| {
        let month = format!("{}", number(&id[2..4]) % 20);
        is_day_and_month(&id[4..6], &month) && weighted(id, &[1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1]).is_multiple_of(10)
    }),
    // Czechia and Slovakia
    scheme(&["999999/9999"], |id| number(&id[..9]) % 11 % 10 == number(&id[9..])),
    // Romania
    scheme(&["9999999999999"], |id| {
        let check = weighted(id, &[2, 7, 9, 1, 4, 6, 3, 5, 8, 2, 7, 9]) % 11;
        // Times in milliseconds start with 16 to 18 in these years.
        !("16".."19").contains(&&id[..2])
            && id.starts_with(['1', '2', '5', '6'])
            && is_day_and_month(&id[5..7], &id[3..5])
            && u64::from(if check == 10 { 1 } else { check }) == number(&id[12..])
    }),
    // Sweden
    scheme(&["999999-9999", "999999+9999", "99999999-9999", "999999999999"], |id| {
        let (century, id) = id.split_at(id.len() - 10);
        matches!(century, "" | "19" | "20") && is_day_and_month(&id[4..6], &id[2..4]) && passes_luhn(id)
    }),
    // Denmark, whose numbers have had no check digit since 2007.
    scheme(&["999999-9999"], |id| is_day_and_month(&id[..2], &id[2..4])),
    // Norway
    scheme(&["99999999999", "999999 99999"], |id| {
        weighted(id, &[3, 7, 6, 1, 8, 9, 4, 5, 2, 1]).is_multiple_of(11)
            && weighted(id, &[5, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1]).is_multiple_of(11)
    }),
    // Finland
    scheme(&["999999-999X", "999999+999X", "999999A999X"], |id| {
        let body = number(&format!("{}{}", &id[..6], &id[id.len() - 4..id.len() - 1]));
        id.as_bytes().last() == b"0123456789ABCDEFHJKLMNPRSTUVWXY".get(body as usize % 31)
    }),
    // Turkey
    scheme(&["99999999999"], |id| {
        weighted(id, &[7, 9, 7, 9, 7, 9, 7, 9, 7, 9]).is_multiple_of(10)
            && weighted(id, &[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 9]).is_multiple_of(10)
    }),
    // Brazil, Chile and Mexico
    scheme(&["99999999999"], |id| {
        let weights = [11, 10, 9, 8, 7, 6, 5, 4, 3, 2];
        let checks = |at: usize| u64::from(weighted(id, &weights[10 - at..]) * 10 % 11 % 10) == number(&id[at..=at]);
        checks(9) && checks(10)
    }),
    scheme(&["AAAA999999XXX"], |id| {
        is_day_and_month(&id[8..10], &id[6..8]) && !id[10..].bytes().all(|b| b.is_ascii_digit())
    }),
    scheme(&["999.999.999-99", "99.999.999-X"], |_| true),
    scheme(&["AAAA999999AAAAAAX9"], |id| is_day_and_month(&id[8..10], &id[6..8])),
    // China, India, Singapore and South Korea
    scheme(&["99999999999999999X"], |id| {
        let check = weighted(id, &[7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]) as usize % 11;
        matches!(&id[6..8], "19" | "20")
            && is_day_and_month(&id[12..14], &id[10..12])
            && b"10X98765432"[check] == id.as_bytes()[17]
    }),
    scheme(&["AAAAA9999A"], |id| id[3..].starts_with('P')),
    scheme(&["A9999999A"], |id| id.starts_with(['S', 'T'])),
    scheme(&["999999-9999999"], |id| {
        is_day_and_month(&id[4..6], &id[2..4]) && id[6..].starts_with(['1', '2', '3', '4'])
    }),
];

/// A way to write a scheme's numbers.
#[derive(Clone)]
struct Shape {
    text: &'static str,
    /// A bit for each place that has a digit, and for each that has none. These rule out most shapes at once.
    digits: u32,
    others: u32,
    scheme: &'static Scheme,
}

static BY_LENGTH: LazyLock<Vec<Vec<Shape>>> = LazyLock::new(|| {
    let mut shapes = vec![Vec::new(); u32::BITS as usize];
    for scheme in SCHEMES {
        for &text in scheme.shapes {
            let (digits, others) = (places(text, |b| b == b'9'), places(text, |b| b != b'9' && b != b'X'));
            shapes[text.len()].push(Shape { text, digits, others, scheme });
        }
    }
    shapes
});

fn places(text: &str, is_wanted: impl Fn(u8) -> bool) -> u32 {
    text.bytes().fold(0, |bits, byte| bits << 1 | u32::from(is_wanted(byte)))
}

/// Whether [`by_shape`] could take a code that starts with no long number, whatever the words around it say.
/// `word` is its first with a digit.
pub fn may_be_one(text: &str, code: &Range<usize>, word: &Range<usize>) -> bool {
    is_valid(&text[code.clone()])
        || (code != word && is_valid(&text[code.start..super::ids::end_of_word(text, code.start)]))
}

pub fn by_shape(text: &str, code: &Range<usize>, number: Option<&Digits>, cue: &Cue) -> Option<Range<usize>> {
    // None is shorter, with its letters.
    if code.len() < 8 {
        return None;
    }
    let first_word = code.start..super::ids::end_of_word(text, code.start);
    // With the letters around it in lower case.
    let spelt_out = number.filter(|number| number.count() == 6).and_then(|number| {
        let range = number.range.start.checked_sub(3)?..number.range.end + 2;
        text.get(range.clone())
            .filter(|_| {
                !text[..range.start].ends_with(char::is_alphabetic)
                    && text[range.clone()].ends_with(['a', 'b', 'c', 'd'])
                    && (cue.kind.is_some() || !Label::ending(text[..number.range.start].trim_end()).has(Term::Filler))
            })
            .map(|_| range)
    });
    let ranges = [spelt_out, Some(code.clone()), number.map(|number| number.range.clone()), Some(first_word)];
    let mut tried = None;
    ranges.into_iter().flatten().filter(|range| tried.replace(range.clone()).as_ref() != Some(range)).find(|range| {
        let written = &text[range.clone()];
        let is_bare = written.bytes().all(|b| b.is_ascii_digit());
        let is_cut = text[range.end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let is_doubtful = is_bare || written.contains(' ');
        // One bare number in some hundreds passes one of the checks by chance, and so does a short hash.
        let is_ruled_out = cue.is_denied && (!cue.is_called_id || is_bare)
            || (cue.is_attached && (is_doubtful || !text[..range.start].ends_with(['/', '#'])))
            || (is_bare && !cue.is_in_sentence)
            || (cue.is_among_figures && cue.kind.is_none() && number.is_some_and(Digits::is_in_thousands))
            || (is_doubtful && cue.is_for(crate::detect::Kind::Phone, 3))
            || (written.contains(|c: char| c.is_ascii_lowercase()) && written.bytes().all(|b| b.is_ascii_hexdigit()));
        !is_cut && !is_ruled_out && is_valid(written)
    })
}

fn is_valid(written: &str) -> bool {
    let fits = |(wanted, found): (u8, u8)| match wanted {
        b'9' => found.is_ascii_digit(),
        b'A' => found.is_ascii_alphabetic(),
        b'X' => found.is_ascii_alphanumeric(),
        _ => found == wanted,
    };
    let has_shape = |shape: &str| shape.bytes().zip(written.bytes()).all(fits);
    let bare = || written.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_uppercase();
    let Some(shapes) = BY_LENGTH.get(written.len()) else { return false };
    let digits = places(written, |b| b.is_ascii_digit());
    let mut likely = shapes.iter().filter(|shape| digits & (shape.digits | shape.others) == shape.digits);
    likely.any(|shape| has_shape(shape.text) && (shape.scheme.is_valid)(&bare()))
}

fn number(digits: &str) -> u64 {
    digits.parse().unwrap_or_default()
}

fn weighted(digits: &str, weights: &[u32]) -> u32 {
    digits.chars().zip(weights).map(|(digit, weight)| digit.to_digit(10).unwrap_or_default() * weight).sum()
}

fn is_day_and_month(day: &str, month: &str) -> bool {
    (1..=31).contains(&number(day)) && (1..=12).contains(&number(month))
}

pub fn passes_luhn(digits: &str) -> bool {
    let values = digits.chars().rev().enumerate().map(|(at, digit)| digit.to_digit(10).unwrap_or_default() << (at % 2));
    values.map(|value| value / 10 + value % 10).sum::<u32>().is_multiple_of(10)
}

/// Exactly one of its first ten digits repeats, and the last is a check by ISO 7064, MOD 11,10.
fn is_german_tax_id(id: &str) -> bool {
    let repeated = ('0'..='9').filter(|digit| id[..10].matches(*digit).count() > 1).count();
    let digits = id.chars().filter_map(|digit| digit.to_digit(10));
    let check = digits.fold(5, |sum, digit| (if sum == 0 { 10 } else { sum } * 2 % 11 + digit) % 10);
    !id.starts_with('0') && repeated == 1 && check == 1
}
