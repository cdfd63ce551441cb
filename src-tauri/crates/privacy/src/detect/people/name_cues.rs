//! What the words around a possible name say of it.

use super::name_parts::skip_particles;
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

/// A cue of this weight says outright that a name follows.
pub const ANNOUNCES: i32 = 4;
pub const TITLE: i32 = 5;

/// How strongly the words before this one announce a person.
pub fn before(words: &Words, start: usize) -> i32 {
    let Some(at) = start.checked_sub(1) else { return 0 };
    let (gap, between) = (words.gap(start), words.between(start));
    if !words.has(at, Tags::CUE | Tags::ENDS_CUE) {
        return 0;
    }
    let tags = words.ending_at(at);
    let is_plain = matches!(between, " \"" | " '" | " “" | " **" | " (" | " @") || gap == Gap::Space;
    if tags.contains(Tags::TITLE) && (gap == Gap::Space || (gap == Gap::Dot && words.word(at).len() <= 4)) {
        return title(words, at);
    }
    if tags.contains(Tags::INTRODUCTION) && (is_plain || gap == Gap::Colon) {
        return if words.word(at) == "of" { 2 } else { ANNOUNCES };
    }
    let is_form = (gap == Gap::Colon && (between != ":" || words.is_capitalised(start))) || between == " | ";
    if is_form && tags.intersects(Tags::LABEL | Tags::BEFORE_NAME) {
        // Anything has a name, and in JSON or YAML it is mostly a thing.
        let is_bare_name = matches!(words.word(at), "name" | "Name") && !tags.contains(Tags::LABEL);
        let names_the_part = words.folded(at).contains("nam") && tags.contains(Tags::LABEL);
        return if is_bare_name { i32::from(words.shape(at) == Shape::Title) } else { 3 + i32::from(names_the_part) };
    }
    let ends_line = between.len() < 12 && between.contains('\n');
    if tags.contains(Tags::GREETING) && (matches!(gap, Gap::Space | Gap::Comma | Gap::Line) || ends_line) {
        return if words.word(at).eq_ignore_ascii_case("best") && gap == Gap::Space { 0 } else { 3 };
    }
    if tags.contains(Tags::BEFORE_NAME) && (is_plain || gap == Gap::Comma) { 2 } else { 0 }
}

/// Not `200 ms`, `MS Word` or `we miss you`.
fn title(words: &Words, at: usize) -> i32 {
    match words.shape(at) {
        _ if words.shape(at.wrapping_sub(1)) == Shape::Number && words.gap(at) == Gap::Space => 0,
        Shape::Title => TITLE,
        Shape::Upper if words.shape(at + 1) == Shape::Title => 1,
        _ if !words.is_english() && words.shape(skip_particles(words, at + 1)) == Shape::Title => ANNOUNCES,
        _ if words.has(at, Tags::NEVER_NAME) => ANNOUNCES,
        _ => 2,
    }
}

/// How strongly the words after this one speak of a person.
pub fn after(words: &Words, last: usize) -> i32 {
    let (next, between) = (last + 1, words.between(last + 1));
    let has_email = || (next + 1..next + 4).any(|at| words.between(at) == "@");
    if matches!(between, " <" | " (" | ", " | "\" <") && has_email() {
        return 2;
    }
    match words.gap(next) {
        Gap::Apostrophe => i32::from(words.word(next) == "s"),
        Gap::Space | Gap::Comma => {
            let tags = words.tags(next) | words.phrase(next, next + 1);
            2 * i32::from(tags.contains(Tags::AFTER_NAME))
        }
        _ => 0,
    }
}

/// Whether what follows reads like an English verb.
pub fn precedes_verb(words: &Words, last: usize) -> bool {
    let next = words.folded(last + 1);
    let is_auxiliary = matches!(
        next.as_str(),
        "is" | "was" | "has" | "had" | "will" | "would" | "can" | "could" | "did" | "does" | "should"
    );
    let is_inflected = next.len() > 3
        && (next.ends_with("ed") || next.ends_with('s'))
        && words.gap(last + 2) == Gap::Space
        && words.has(last + 2, Tags::ENGLISH_FUNCTION);
    let is_past = next.len() > 4 && next.ends_with("ed");
    words.gap(last + 1) == Gap::Space
        && words.shape(last + 1) != Shape::Title
        && words.has(last + 1, Tags::ENGLISH)
        && (is_auxiliary || is_inflected || is_past)
}

/// `Maria: did you see it?`
pub fn is_speaker(words: &Words, first: usize, last: usize) -> bool {
    let opens_line = first == 0 || words.between(first).ends_with(['\n', ' ']) && words.gap(first) != Gap::Space;
    let is_sentence = (last + 1..last + 5)
        .any(|at| words.has(at, words.function) && !words.between(at + 1).starts_with(['\n', '_', ':']));
    opens_line
        && words.between(last + 1) == ": "
        && is_sentence
        && !words.has(first, Tags::PLACE | Tags::CALENDAR | Tags::BRAND)
}

/// Whether these words stand in a sentence, a list or a signature, and not in code or by themselves.
pub fn is_in_prose(words: &Words, first: usize, last: usize) -> bool {
    let is_word = |at| {
        words.has(at, Tags::ORDINARY)
            || (words.shape(at) == Shape::Lower
                && (words.has_unlisted_words || words.has(at, Tags::AFTER_NAME) || !words.word(at).is_ascii()))
    };
    let (before, after) = (words.gap(first), words.gap(last + 1));
    let is_beside_word = (before == Gap::Space && is_word(first - 1))
        || (after == Gap::Space && (is_word(last + 1) || words.shape(last + 1) == Shape::Number))
        || (after == Gap::Apostrophe && words.word(last + 1) == "s")
        || (before == Gap::Comma
            && words.gap(first - 1) == Gap::Space
            && words.has(first - 1, words.ordinary)
            && after != Gap::Comma)
        || (after == Gap::Comma
            && words.gap(last + 2) == Gap::Space
            && words.has(last + 1, words.ordinary | Tags::COMMON_GIVEN))
        || (after == Gap::Comma && words.gap(last + 2) == Gap::Comma && words.has(last + 1, Tags::COMMON_GIVEN));
    let is_item = ["- ", "– ", "— ", "| ", "• "].iter().any(|mark| words.between(first).ends_with(mark));
    let is_signature = first > 1 && last + 1 == words.count() && words.between(first).contains(['\n', '!', '.']);
    let is_salutation = first == 0 && words.between(last + 1).starts_with(",\n");
    is_beside_word || (is_item && words.count() > 2) || is_signature || is_salutation || is_speaker(words, first, last)
}
