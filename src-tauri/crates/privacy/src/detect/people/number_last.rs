//! Streets before their house number: `Hauptstraße 5`, `Berliner Straße 5`, `Calle Mayor, 12`, `Am Markt 3`.

use super::addresses::Street;
use super::street_words::{SURE, compound, has_name, is_joined, is_year, leading_type, trailing_type};
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

pub fn street(words: &Words, number: usize, last: usize) -> Option<Street> {
    let end = name_end(words, number)?;
    let is_followed = words.gap(last + 1) == Gap::Space;
    if is_followed && words.has(last + 1, Tags::MEASURE) && words.word(last + 1).len() > 2 {
        return None;
    }
    // In `Hauptstraße, 5 minutes away` the number belongs to what follows.
    let is_cut_off = words.gap(number) == Gap::Comma && is_followed && words.shape(last + 1) != Shape::Number;
    let (first, weight) = type_then_name(words, end)
        .or_else(|| name_then_type(words, end).or_else(|| untyped(words, end)).filter(|_| !is_cut_off))?;
    let first = lead(words, first).unwrap_or(first);
    Some(Street { first, last, weight: weight - i32::from(is_year(words, number)) })
}

/// The word before the number, or before its `nº`.
fn name_end(words: &Words, number: usize) -> Option<usize> {
    let is_signed = words.has(number.checked_sub(1)?, Tags::NUMBER_SIGN) && words.between(number).len() <= 4;
    let end = number.checked_sub(1 + usize::from(is_signed))?;
    let is_next = match words.gap(end + 1) {
        Gap::Space | Gap::Comma => true,
        Gap::Dot => words.word(end).len() <= 3 || words.folded(end).ends_with("str"),
        _ => words.between(end + 1) == " #",
    };
    (is_next && !matches!(words.shape(end), Shape::Code | Shape::Number)).then_some(end)
}

/// Looks back from the last word of a street's name for the `Calle` or `ul.` that opens it.
fn type_then_name(words: &Words, end: usize) -> Option<(usize, i32)> {
    let mut lower_words = 0;
    for at in (end.saturating_sub(6)..end).rev().take_while(|&at| is_joined(words, at + 1)) {
        let inner = at + 1;
        let is_link = inner < end && (words.has(inner, Tags::LINK) || words.gap(inner + 1) == Gap::Dot);
        if !is_link
            && words.shape(inner) != Shape::Title
            && words.word(inner).len() > 1
            && words.has(inner, words.function)
        {
            return None;
        }
        lower_words += i32::from(words.shape(inner) == Shape::Lower && !is_link);
        if let Some((first, weight)) = leading_type(words, at).filter(|_| lower_words <= 3) {
            let is_product = weight < SURE && words.has(end, Tags::BRAND) && !words.has(end, Tags::NAME);
            let doubt = if words.is_caseless { i32::from(lower_words > 0 && weight < 3) } else { lower_words * 2 };
            return Some((
                first,
                weight + i32::from(has_name(words, inner..end + 1)) - doubt - 2 * i32::from(is_product),
            ));
        }
    }
    None
}

fn name_then_type(words: &Words, end: usize) -> Option<(usize, i32)> {
    let weight = trailing_type(words, end);
    let is_named = weight >= 2 && is_joined(words, end) && !words.has(end - 1, words.function);
    if is_named && (words.is_capitalised(end - 1) || (words.is_caseless && weight >= 3)) {
        let first = name_start(words, end - 1);
        // English puts the number first, so this is rather `Wall Street 2` or `Hard Drive 3`.
        let doubt = i32::from(
            words.has(end, Tags::ENGLISH)
                && words.word(end).len() > 1
                && words.gap(end) != Gap::Hyphen
                && words.is_english(),
        );
        return Some((first, weight + i32::from(has_name(words, first..end)) - doubt));
    }
    let weight = compound(words, end);
    (weight > 0).then(|| (name_start(words, end), weight))
}

/// The first word of an `Am` or `An der` before this word.
fn lead(words: &Words, start: usize) -> Option<usize> {
    let first = words.phrase_start(start.checked_sub(1)?, Tags::STREET_LEAD)?;
    (words.gap(start) == Gap::Space && words.shape(first) == Shape::Title).then_some(first)
}

fn untyped(words: &Words, end: usize) -> Option<(usize, i32)> {
    let never = Tags::CALENDAR | Tags::NEVER_NAME | Tags::UNIT | Tags::BRAND | Tags::FUNCTION | Tags::BEFORE_ADDRESS;
    let is_name = words.is_capitalised(end) || (words.is_caseless && !words.has(end, Tags::ORDINARY));
    if !is_name || words.has(end, never) {
        return None;
    }
    let starts =
        (end.saturating_sub(1)..=end).filter(|&at| words.is_capitalised(at) && (at == end || is_joined(words, end)));
    if let Some(lead) = starts.filter_map(|start| lead(words, start)).min() {
        // Its capital says something only inside a sentence.
        return Some((lead, if words.gap(lead) == Gap::Space { SURE } else { 2 }));
    }
    let first = name_start(words, end);
    let is_foreign =
        words.is_english() && !words.word(end).is_ascii() && !words.has(end, Tags::COMMON_NAME | Tags::ANY_PLACE);
    let weight = i32::from(has_name(words, first..end + 1)) + 2 * i32::from(is_foreign);
    Some((first, weight - i32::from(words.has(end, Tags::FREQUENT))))
}

/// The first word of a street's name that ends here: `Karl-Marx-Allee`, `Oude Kerkstraat`, `Van Baerlestraat`.
pub fn name_start(words: &Words, end: usize) -> usize {
    let before = (end.saturating_sub(4)..end).rev();
    before.take_while(|&at| is_joined(words, at + 1) && belongs_to_name(words, at)).last().unwrap_or(end)
}

fn belongs_to_name(words: &Words, at: usize) -> bool {
    match words.gap(at + 1) {
        Gap::Space => {}
        Gap::Dot => return words.is_capitalised(at) && (words.word(at).len() <= 2 || words.has(at, Tags::TITLE)),
        _ => return true,
    }
    let is_inside = words.gap(at) == Gap::Space;
    if words.has(at, Tags::PARTICLE) {
        let follows_name =
            is_inside && words.is_capitalised(at - 1) && words.has(at - 1, Tags::ANY_GIVEN | Tags::PARTICLE);
        return words.shape(at) == Shape::Title || follows_name;
    }
    let is_name = words.has(at, Tags::COMMON_NAME | Tags::PLACE)
        || !words.has(at, Tags::ORDINARY)
        || (is_inside && words.shape(at) == Shape::Title && !words.has(at, Tags::GERMAN_NOUN));
    (words.has(at, Tags::DIRECTION) && words.word(at).len() > 2)
        || (words.is_capitalised(at)
            && is_name
            && !words.has(at, Tags::BEFORE_ADDRESS | Tags::BEFORE_NAME | Tags::FUNCTION))
}
