//! Finds street addresses: a street with its house number, or a post box, and then what stands at either end.

use std::ops::Range;

use super::address_ends::{head, tail};
use super::street_words::SURE;
use super::tags::Tags;
use super::words::{Gap, Shape, Words};
use super::{number_first, number_last};

const STREET_WORDS: Tags = Tags::STREET.union(Tags::STREET_FIRST).union(Tags::MILITARY_POST);

/// The words from `first` to `last`, and how surely they are a street.
#[derive(Debug, Clone, Copy)]
pub struct Street {
    pub first: usize,
    pub last: usize,
    pub weight: i32,
}

pub fn addresses(words: &Words) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut from = 0;
    while let Some(at) = words.next_notable(from, STREET_WORDS) {
        from = at + 1;
        if let Some(Street { first, last, .. }) = around(words, at) {
            let mut range = words.range(first, last);
            let inside = &words.text[range.clone()];
            range.end += usize::from(inside.rfind('(') > inside.rfind(')') && words.between(last + 1).starts_with(')'));
            if let Some(earlier) = found.pop_if(|earlier| earlier.end > range.start) {
                range.start = range.start.min(earlier.start);
            }
            found.push(range);
            from = from.max(last + 1);
        }
    }
    found
}

/// Whether an address starts with this word.
pub fn starts_at(words: &Words, start: usize) -> bool {
    (start..start + 6).any(|at| around(words, at).is_some_and(|address| address.first == start))
}

/// The address whose number, or word for a street, this is.
#[inline]
fn around(words: &Words, at: usize) -> Option<Street> {
    let streets = match words.shape(at) {
        Shape::Number => numbered(words, at),
        Shape::Title if words.has(at, Tags::ENGLISH) && words.word(at) == "One" && words.gap(at) == Gap::Space => {
            [number_first::street(words, at, at), None]
        }
        _ if words.has(at, STREET_WORDS) => [military(words, at), unnumbered(words, at)],
        _ => return None,
    };
    let addresses = streets.into_iter().flatten().filter_map(|street| complete(words, street));
    addresses.max_by_key(|address| (address.weight, address.last))
}

/// `Ale Barrio at`, which says where somebody is.
fn follows_name(words: &Words, start: usize) -> bool {
    let is_name = |at| words.shape(at) == Shape::Title && !words.has(at, Tags::FUNCTION | Tags::NEVER_NAME);
    start >= 3 && words.word(start - 1) == "at" && is_name(start - 2) && is_name(start - 3)
}

/// The whole address around a street, if there is enough to say that it is one.
fn complete(words: &Words, street: Street) -> Option<Street> {
    let (first, head_weight) = head(words, street.first);
    let (last, tail_weight) = tail(words, street.last, street.weight >= SURE);
    let previous = first.wrapping_sub(1);
    let cue = match words.gap(first) {
        Gap::Space | Gap::Colon | Gap::Line if words.ending_at(previous).contains(Tags::BEFORE_ADDRESS) => 3,
        Gap::Space if street.weight >= 2 && words.is_capitalised(street.last) && follows_name(words, first) => 2,
        Gap::Space if street.weight == 3 => {
            // Not `2 Hard Drive upgrades`.
            let ends_phrase =
                words.gap(last + 1) != Gap::Space || words.has(last + 1, Tags::FUNCTION) || !words.is_english();
            i32::from(ends_phrase && words.has(previous, Tags::FUNCTION) && !words.has(previous, Tags::ARTICLE))
        }
        // A line or a value of its own.
        Gap::Comma => 0,
        _ if street.weight == 3 => i32::from(words.gap(last + 1) != Gap::Space),
        _ => 0,
    };
    let weight = street.weight + head_weight + tail_weight + cue;
    (weight >= SURE).then_some(Street { first, last, weight })
}

fn numbered(words: &Words, at: usize) -> [Option<Street>; 2] {
    if let Some(first) = post_box(words, at) {
        let groups = (at + 1..at + 3).take_while(|&next| {
            words.gap(next) == Gap::Space && words.shape(next) == Shape::Number && words.word(next).len() == 2
        });
        // Two letters may mean anything.
        let weight = if words.range(first, at - 1).len() > 3 { SURE } else { 1 };
        return [Some(Street { first, last: at + groups.count(), weight }), None];
    }
    match house_number(words, at) {
        Some(last) => [number_last::street(words, at, last), number_first::street(words, at, last)],
        None => [None, None],
    }
}

fn post_box(words: &Words, number: usize) -> Option<usize> {
    let at = number.checked_sub(1 + usize::from(words.has(number.wrapping_sub(1), Tags::NUMBER_SIGN)))?;
    words.phrase_start(at, Tags::POST_BOX).filter(|_| matches!(words.between(number), " " | " #" | ". " | ": "))
}

/// The last word of the house number that starts here: `12`, `12b`, `12 B`, `12-14`, `5/3`, `3 bis`.
fn house_number(words: &Words, at: usize) -> Option<usize> {
    let is_short = |at| {
        let word = words.word(at);
        let digits = || word.bytes().take_while(u8::is_ascii_digit).count();
        word.len() <= 6 && (word.len().saturating_sub(1).max(1)..=5).contains(&digits())
    };
    if !is_short(at) {
        return None;
    }
    let before = words.between(at);
    let is_in_figure =
        before.len() == 1 && before != " " && before != "\n" && words.shape(at.wrapping_sub(1)) == Shape::Number;
    if is_in_figure || before.ends_with(['$', '€', '£', '_', '-', '+', '/']) {
        return None;
    }
    let mut last = at;
    while last - at < 3
        && matches!(words.gap(last + 1), Gap::Hyphen | Gap::Slash)
        && (is_short(last + 1) || words.word(last + 1).len() == 1)
    {
        last += 1;
    }
    let (next, after) = (words.word(last + 1), words.between(last + 1));
    if after == " " && (is_house_letter(words, last + 1) || matches!(next, "bis" | "ter")) {
        return Some(last + 1);
    }
    let goes_on = after.starts_with(['%', '_']) || (matches!(after, "." | ":" | "-") && !next.is_empty());
    (!goes_on).then_some(last)
}

/// A letter that starts nothing else, as `N` does in `12 N. Main St`.
fn is_house_letter(words: &Words, at: usize) -> bool {
    let is_last = !matches!(words.gap(at + 1), Gap::Space | Gap::Apostrophe) || words.shape(at + 1) == Shape::Number;
    let has_meaning =
        words.gap(at + 1) == Gap::Dot && words.has(at, Tags::UNIT | Tags::DIRECTION | Tags::LIKELY_STREET_FIRST);
    words.word(at).len() == 1
        && words.shape(at) != Shape::Number
        && is_last
        && !has_meaning
        && !words.has(at, Tags::UNIT)
}

/// A street with no number is an address only where somebody lives, or with a postcode.
fn unnumbered(words: &Words, kind: usize) -> Option<Street> {
    let is_named = kind > 0
        && words.gap(kind) == Gap::Space
        && words.is_capitalised(kind - 1)
        && !words.has(kind - 1, Tags::FUNCTION);
    let (first, last) = match is_named && words.has(kind, Tags::STREET) {
        true => (number_last::name_start(words, kind - 1), kind),
        false if words.has(kind, Tags::STREET_FIRST) => (kind, number_first::name_after_type(words, kind)?),
        false => return None,
    };
    let has_number = (last + 1..last + 3).any(|at| words.shape(at) == Shape::Number && words.word(at).len() < 4);
    let without_number = words.word(last + 1).eq_ignore_ascii_case("s") && words.gap(last + 2) == Gap::Slash;
    match without_number {
        true => Some(Street { first, last: last + 2, weight: SURE }),
        false => (!has_number).then_some(Street { first, last, weight: 1 }),
    }
}

/// `PSC 1234, Box 5678, APO AE 09012` and `USS Hopper, FPO AP 96667`.
fn military(words: &Words, post: usize) -> Option<Street> {
    if !words.has(post, Tags::MILITARY_POST) || words.word(post + 1).len() != 2 || words.word(post + 2).len() != 5 {
        return None;
    }
    let opens =
        |&at: &usize| matches!(words.folded(at).as_str(), "psc" | "cmr" | "unit" | "uss" | "usns" | "usnv" | "uscgc");
    let first = (post.saturating_sub(5)..post).find(opens).unwrap_or(post);
    (words.shape(post + 2) == Shape::Number).then_some(Street { first, last: post + 2, weight: SURE })
}
