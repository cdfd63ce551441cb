//! What single words say of a street. A weight of [`SURE`] needs nothing more than a house number.

use std::ops::Range;

use super::tags::Tags;
use super::tags_of;
use super::words::{Gap, Shape, Words};

pub const SURE: i32 = 4;

/// Whether the word continues a street's name from the one before it.
pub fn is_joined(words: &Words, at: usize) -> bool {
    match words.gap(at) {
        Gap::Space | Gap::Hyphen | Gap::Apostrophe => true,
        Gap::Dot if words.shape(at - 1) == Shape::Number => words.has(at, Tags::CALENDAR),
        Gap::Dot => words.word(at - 1).len() <= 5,
        _ => at > 0 && matches!(words.between(at), "/ " | "/" | ".-") && words.word(at - 1).len() <= 2,
    }
}

/// Whether a street whose number is yet to come could start with this word.
pub fn might_start_street(words: &Words, at: usize) -> bool {
    let opens = Tags::STREET_FIRST | Tags::LIKELY_STREET_FIRST | Tags::STREET_LEAD | Tags::DIRECTION | Tags::UNIT;
    let is_named = words.is_capitalised(at)
        && !words.has(at, Tags::FUNCTION)
        && (words.gap(at) == Gap::Space || words.is_capitalised(at + 1));
    is_named
        || compound(words, at) > 0
        || (words.has(at, opens) && words.word(at).len() > 1 && !words.has(at, Tags::ENGLISH_FUNCTION))
}

pub fn is_year(words: &Words, at: usize) -> bool {
    words.word(at).len() == 4 && ("1900".."2100").contains(&words.word(at))
}

/// Whether one of these words is a name or a place, as most streets' names are.
pub fn has_name(words: &Words, range: Range<usize>) -> bool {
    range.into_iter().any(|at| {
        let is_unlisted = !words.has(at, Tags::ORDINARY) && (words.is_capitalised(at) || words.is_caseless);
        (is_unlisted || words.has(at, Tags::COMMON_NAME | Tags::PLACE))
            && words.word(at).len() > 1
            && !matches!(words.shape(at), Shape::Number | Shape::Code)
            && !words.has(at, Tags::BRAND | Tags::NEVER_NAME | Tags::FUNCTION | Tags::MEASURE)
    })
}

/// `u`, `av` and `alle`, but not `u.`, `Av` and `allé`.
fn is_function_word(words: &Words, at: usize) -> bool {
    words.has(at, Tags::FUNCTION)
        && words.shape(at) != Shape::Title
        && words.word(at).is_ascii()
        && !words.between(at + 1).starts_with('.')
}

/// The weight of a word like `Street`, which follows the street's name.
pub fn trailing_type(words: &Words, at: usize) -> i32 {
    if is_function_word(words, at) {
        return 0;
    }
    let weights = [(Tags::STREET, SURE), (Tags::LIKELY_STREET, 3), (Tags::POSSIBLE_STREET, 2)];
    weights.into_iter().find(|(tag, _)| words.has(at, *tag)).map_or(0, |(_, weight)| weight)
}

/// The first word and the weight of a `rue` or `p.zza` that ends here, which precedes the street's name.
pub fn leading_type(words: &Words, at: usize) -> Option<(usize, i32)> {
    let (first, weight) = match words.phrase_start(at, Tags::LIKELY_STREET_FIRST) {
        _ if is_function_word(words, at) && words.has_unlisted_words => return None,
        _ if words.has(at, Tags::STREET_FIRST) => (at, SURE),
        first => (first?, 3),
    };
    let is_abbreviation = weight < SURE && first == at && words.word(at).len() <= 2;
    if is_abbreviation && !matches!(words.between(at + 1), ". " | "/ " | "/") {
        return None;
    }
    let is_english_word = weight < SURE && words.is_english() && words.shape(at) == Shape::Lower;
    Some((first, if is_english_word { 1 } else { weight }))
}

/// The weight of a word that is a street's whole name, like `Hauptstraße`.
pub fn compound(words: &Words, at: usize) -> i32 {
    let is_cased = words.is_capitalised(at) || (words.shape(at) == Shape::Lower && words.is_caseless);
    if words.word(at).len() < 6 || words.has(at, Tags::ENGLISH | Tags::COMMON_NAME | Tags::PLACE | Tags::BRAND) {
        return 0;
    }
    let Some((stem, tags)) = words.ending(at, Tags::STREET_ENDING | Tags::LIKELY_STREET_ENDING) else { return 0 };
    // `Arbeitsplatz`, `partie` and `substr` are no streets.
    let is_short = words.word(at).len() - stem.len() <= 3;
    let is_word = words.has(at, Tags::ORDINARY);
    if tags.contains(Tags::STREET_ENDING) {
        let is_doubtful = is_word && (is_short || words.word(at).ends_with("platz"));
        return SURE
            - i32::from(is_doubtful)
            - i32::from(is_short && words.shape(at) == Shape::Lower) * if is_cased { 1 } else { 3 };
    }
    let is_named =
        [stem, stem.trim_end_matches('s')].into_iter().any(|stem| tags_of(stem).intersects(Tags::COMMON_NAME));
    if is_cased {
        3 + i32::from(is_named) - i32::from(is_word || words.has(at, Tags::NAME | Tags::TOWN)) * 2
    } else {
        0
    }
}
