//! Streets after their house number: `12 Baker Street`, `3 rue Oberkampf`.

use super::addresses::Street;
use super::street_words::{SURE, compound, has_name, is_joined, is_year, leading_type, trailing_type};
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

pub fn street(words: &Words, first: usize, number_end: usize) -> Option<Street> {
    let start = number_end + 1;
    let is_unit = words.has(first.wrapping_sub(1), Tags::UNIT) && words.gap(first) == Gap::Space;
    let is_next = matches!(words.gap(start), Gap::Space | Gap::Comma) || (is_unit && words.gap(start) == Gap::Line);
    if !is_next || (words.has(start, Tags::MEASURE) && !words.is_capitalised(start)) {
        return None;
    }
    let (last, weight) = type_then_name(words, start).or_else(|| name_then_type(words, start))?;
    let is_direction = words.has(last + 1, Tags::DIRECTION)
        && words.is_capitalised(last + 1)
        && is_joined(words, last + 1)
        && (words.word(last + 1).len() <= 2 || words.gap(last + 2) != Gap::Space);
    let weight = weight - i32::from(weight < SURE && is_year(words, first));
    Some(Street { first, last: last + usize::from(is_direction), weight })
}

fn type_then_name(words: &Words, start: usize) -> Option<(usize, i32)> {
    // `77 Highway 101`
    if matches!(words.word(start), "Highway" | "Hwy" | "Route") && words.shape(start + 1) == Shape::Number {
        return Some((start + 1, 3));
    }
    let (_, weight) = leading_type(words, start)?;
    let last = name_after_type(words, start)?;
    let is_cased = words.is_capitalised(last) || words.is_caseless || weight == SURE;
    Some((last, weight + i32::from(has_name(words, start + 1..last + 1)) - 2 * i32::from(!is_cased)))
}

/// The last word of the name after `rue` or `Calle`.
pub fn name_after_type(words: &Words, street_type: usize) -> Option<usize> {
    let mut last = None;
    for at in (street_type + 1..street_type + 8).take_while(|&at| is_joined(words, at)) {
        let is_more = last.is_none() || words.gap(at) == Gap::Hyphen;
        let is_name = match words.shape(at) {
            _ if words.has(at, Tags::UNIT) && words.shape(at + 1) == Shape::Number => break,
            _ if last.is_some() && words.gap(at) == Gap::Space && matches!(words.word(at), "en" | "e" | "y") => break,
            _ if words.has(at, Tags::LINK) => continue,
            // `rue du 8 Mai 1945`
            Shape::Number if last.is_none() && words.word(at).len() <= 2 => continue,
            Shape::Number => words.word(at).len() == 4 && words.has(at - 1, Tags::CALENDAR | Tags::NEVER_NAME),
            Shape::Title | Shape::Initial => true,
            Shape::Code => false,
            _ if words.has(at, words.function) => false,
            Shape::Upper => true,
            Shape::Lower => is_more || (words.is_caseless && words.has(at, Tags::COMMON_NAME)),
        };
        if !is_name {
            break;
        }
        last = Some(at);
    }
    last
}

/// With no word for a street, the capitalised words are a street of hardly any weight.
fn name_then_type(words: &Words, start: usize) -> Option<(usize, i32)> {
    let (mut typed, mut untyped, mut is_lower) = (None::<(usize, i32)>, None, false);
    for at in (start..start + 6).take_while(|&at| at == start || is_joined(words, at)) {
        let type_weight = match at == start {
            true => compound(words, at).min(3).max(
                3 * i32::from(words.word(at).ends_with("way") && words.word(at).len() > 6 && words.is_capitalised(at)),
            ),
            false => trailing_type(words, at).max(if is_lower { 0 } else { compound(words, at).min(3) }),
        };
        // In `Park Lane` and `Green Acres Road`, the later word is the type.
        if type_weight > 0
            && typed.is_none_or(|(last, _)| (last + 1 == at && words.gap(at) == Gap::Space) || type_weight >= 3)
        {
            typed = Some((at, type_weight + name_weight(words, start, at, is_lower)));
            if type_weight == SURE {
                break;
            }
        }
        let is_no_name =
            words.has(at, Tags::UNIT | Tags::NEVER_NAME) && trailing_type(words, at + 1) < 3 && words.word(at) != "St";
        match words.shape(at) {
            _ if words.gap(at) == Gap::Apostrophe || is_ordinal(words, at) => {}
            Shape::Upper if words.has(at, words.function) => break,
            Shape::Title | Shape::Upper | Shape::Initial if !is_no_name => untyped = (!is_lower).then_some(at),
            Shape::Lower if words.has(at, Tags::LINK) && untyped.is_some() => {}
            Shape::Lower if !words.has(at, words.function | Tags::MEASURE) && at < start + 3 && untyped.is_none() => {
                is_lower = true;
            }
            _ => break,
        }
    }
    typed.or_else(|| untyped.map(|last| (last, i32::from(has_name(words, start..last + 1)))))
}

/// What the words from `start` add to the weight of the street type after them.
fn name_weight(words: &Words, start: usize, street_type: usize, is_lower: bool) -> i32 {
    let is_product = (start..street_type).any(|at| words.has(at, Tags::BRAND) && !words.has(at, Tags::COMMON_NAME));
    let is_numbered = is_ordinal(words, street_type.saturating_sub(1).max(start));
    let is_named = is_numbered || has_name(words, start..street_type);
    match words.shape(street_type) {
        Shape::Lower if words.has(street_type, Tags::STREET) => i32::from(is_named) - i32::from(is_lower),
        Shape::Lower => i32::from(is_named) - i32::from(is_lower && !(words.is_caseless && is_named)),
        _ if is_product => -i32::from(!words.has(street_type, Tags::STREET)),
        _ if words.has(start, Tags::FREQUENT) && start + 1 == street_type => i32::from(is_named) - i32::from(is_lower),
        _ => 2 * i32::from(is_named) - i32::from(is_lower),
    }
}

fn is_ordinal(words: &Words, at: usize) -> bool {
    let letters = words.word(at).trim_start_matches(|c: char| c.is_ascii_digit());
    words.shape(at) == Shape::Number && ["st", "nd", "rd", "th"].iter().any(|end| letters.eq_ignore_ascii_case(end))
}
