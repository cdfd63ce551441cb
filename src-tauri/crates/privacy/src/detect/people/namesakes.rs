//! What has a person's name and is no person: agents, companies, products, streets and towns.

use super::tags::Tags;
use super::words::{Gap, Shape, Words};

/// `You are Ada`, `agent: Ada`, `I'm Ada, your virtual assistant`.
pub fn is_agent(words: &Words, first: usize, last: usize) -> bool {
    let (before, after) = (words.ending_at(first.wrapping_sub(1)), words.gap(last + 1));
    let is_announced = match words.gap(first) {
        // In `You are Maria's assistant`, and in `Agent: Maria, it has shipped`, she is the customer.
        _ if after == Gap::Apostrophe => false,
        Gap::Colon if matches!(after, Gap::Space | Gap::Comma) || words.between(last + 1).starts_with(['!', '?']) => {
            false
        }
        Gap::Space | Gap::Colon => true,
        _ => matches!(words.between(first), " \"" | " **"),
    };
    // A person with a full name may well be an assistant or an agent.
    if is_announced && (before.contains(Tags::BEFORE_AGENT) || (before.contains(Tags::AGENT) && first == last)) {
        return true;
    }
    let introduces_itself = before.contains(Tags::SELF_INTRODUCTION) && first == last && after == Gap::Comma;
    let mut description = (last + 2..last + 7).take_while(|&at| matches!(words.gap(at), Gap::Space | Gap::Hyphen));
    introduces_itself
        && words.has(last + 1, Tags::ARTICLE | Tags::GERMAN_FUNCTION | Tags::FOREIGN_FUNCTION)
        && description.any(|at| words.has(at, Tags::AGENT))
}

/// Whether these words are, or are part of, the name of a company, a product, a street or a town.
pub fn is_thing(words: &Words, first: usize, last: usize) -> bool {
    is_listed(words, first, last) || is_opened_as_thing(words, first, last) || is_closed_as_thing(words, first, last)
}

/// `Dakota Canoe Paddle`: one name, and then English nouns with capitals.
pub fn opens_goods(words: &Words, first: usize, last: usize) -> bool {
    let is_noun = |at| {
        words.gap(at) == Gap::Space
            && words.shape(at) == Shape::Title
            && words.has(at, Tags::ENGLISH)
            && !words.has(at, Tags::COMMON_NAME | Tags::FUNCTION | Tags::CUE | Tags::AFTER_NAME | Tags::NEVER_NAME)
    };
    // In a heading, every word has a capital.
    let is_in_heading = words.gap(first) == Gap::Space
        && words.shape(first - 1) == Shape::Title
        && !words.has(first - 1, Tags::ARTICLE);
    first == last && is_noun(last + 1) && is_noun(last + 2) && !is_in_heading
}

/// `Ralph Lauren`, and the `Jose` of `San Jose`.
fn is_listed(words: &Words, first: usize, last: usize) -> bool {
    let is_known = |first, last| words.phrase(first, last).intersects(Tags::PLACE | Tags::BRAND);
    (first < last && is_known(first, last))
        || (words.gap(last + 1) == Gap::Space && words.is_capitalised(last + 1) && is_known(first, last + 1))
        || (words.gap(first) == Gap::Space && words.is_capitalised(first - 1) && is_known(first - 1, last))
}

/// `Lake Louise`, `rue Victor Hugo`, `city: Charlotte`.
fn is_opened_as_thing(words: &Words, first: usize, last: usize) -> bool {
    let opens_place = |at| {
        let is_cased = words.is_capitalised(at) || words.is_caseless;
        (is_cased && words.has(at, Tags::BEFORE_PLACE))
            || (words.has(at, Tags::STREET_FIRST) && !words.has(at, Tags::FUNCTION))
    };
    let is_after_opener = match words.gap(first) {
        Gap::Space | Gap::Hyphen => opens_place(first - 1),
        Gap::Dot => opens_place(first - 1) && words.word(first - 1).len() <= 2,
        Gap::Colon => words.ending_at(first - 1).contains(Tags::THING_LABEL),
        _ => words.between(first) == " & " && first == last && !words.has(first, Tags::COMMON_GIVEN),
    };
    is_after_opener || (first < last && opens_place(first) && !words.has(first, Tags::COMMON_GIVEN))
}

/// `Keller GmbH`, `Baker Street`, `Adam optimizer`, `Redmond, WA 98052`.
fn is_closed_as_thing(words: &Words, first: usize, last: usize) -> bool {
    let next = last + 1;
    match words.gap(next) {
        Gap::Space => {
            let is_cased = words.shape(next) != Shape::Lower || (words.is_caseless && !words.has(next, Tags::FREQUENT));
            // `S.A.`
            let is_dotted =
                words.gap(next + 1) != Gap::Space && words.phrase(next, next + 1).contains(Tags::ORGANISATION);
            let is_label = words.gap(next + 1) == Gap::Colon;
            (is_cased && !is_label && (is_dotted || words.has(next, Tags::ORGANISATION | Tags::STREET)))
                || (first == last && words.has(next, Tags::NAMED_AFTER))
                || (words.has(next, Tags::FUNCTION) && words.word(next + 1) == "Sons")
        }
        Gap::Comma => {
            let is_state = words.shape(next) == Shape::Upper && words.word(next).len() == 2;
            let has_zip = words.shape(next + 1) == Shape::Number && words.word(next + 1).len() == 5;
            (is_state && has_zip) || matches!(words.word(next), "Inc" | "LLC" | "Ltd" | "LLP")
        }
        _ => words.between(next) == " & " && first == last && !words.has(first, Tags::COMMON_GIVEN),
    }
}
