//! Adds up the evidence for a possible name: its words, the cue before it and its place in the sentence.

use super::name_cues::{self, ANNOUNCES, TITLE};
use super::name_parts::Part;
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

/// The score at which it is a name. A common given name that means nothing else has that by itself.
pub const ENOUGH: i32 = 5;

pub fn own_weight(words: &Words, parts: &[Part]) -> i32 {
    let [first, .., last] = parts else { return parts.first().map_or(0, |only| only.weight) };
    let named = || parts.iter().filter(|part| !part.is_initial());
    let has_initial = parts.iter().any(|part| part.is_initial() && part.weight > 0);
    let is_usual_order = first.has(Tags::COMMON_GIVEN)
        && (last.has(Tags::COMMON_FAMILY) || (last.shape == Shape::Title && !last.is_ambiguous));
    // `Wang Fang`
    let are_rare_words = first.has(Tags::COMMON_NAME)
        && named().all(|part| {
            part.shape == Shape::Title && part.has(Tags::NAME) && !part.has(Tags::FREQUENT | Tags::BRAND | Tags::PLACE)
        });
    // `Jan van der Meer`
    let has_particles =
        first.has(Tags::COMMON_GIVEN) && last.last - last.first > 1 && words.has(last.first, Tags::PARTICLE);
    let is_usual_order = is_usual_order || are_rare_words || has_particles;
    let is_shouted = first.shape == Shape::Upper && named().filter(|part| !part.is_ambiguous).count() > 1;
    let bonus =
        2 * i32::from(has_initial) + 3 * i32::from(has_particles) + i32::from(is_usual_order) + i32::from(is_shouted);
    let total = named().map(|part| part.weight).sum::<i32>() + bonus;

    // Many words that are hardly names do not add up to one.
    let is_weak = named().all(|part| part.is_ambiguous || part.weight < 2) && !is_usual_order;
    let is_unled = first.shape == Shape::Lower && !first.has(Tags::COMMON_GIVEN) && !last.has(Tags::COMMON_FAMILY);
    if words.has_unlisted_words && named().all(|part| !part.has(Tags::ANY_GIVEN | Tags::COMMON_FAMILY)) && !has_initial
    {
        total.min(ENOUGH - 2)
    } else if is_weak || is_unled {
        total.min(ENOUGH - 1)
    } else {
        total
    }
}

pub fn score(words: &Words, parts: &[Part], cue: i32) -> i32 {
    let (first, last) = (&parts[0], &parts[parts.len() - 1]);
    let (previous, next) = (first.first.wrapping_sub(1), last.last + 1);
    let (is_single, own) = (parts.len() == 1, own_weight(words, parts));
    if parts.iter().all(Part::is_initial) || (words.gap(next) == Gap::Apostrophe && words.word(next) == "t") {
        return 0;
    }
    if cue == TITLE {
        return own + cue;
    }
    if is_single && is_no_name_alone(words, first, cue) {
        return 0;
    }
    // Whoever writes capitals writes them in names too.
    let is_unmistakable =
        parts.iter().all(|part| part.has(Tags::COMMON_NAME)) && (cue > 0 || words.function == Tags::ENGLISH_FUNCTION);
    let lacks_capital = first.shape == Shape::Lower && !words.is_caseless && !is_unmistakable;
    let mut score = own + cue + name_cues::after(words, last.last)
        - i32::from(lacks_capital) * if cue >= ANNOUNCES { 1 } else { 4 };
    if cue >= 3 || own >= 8 {
        return score;
    }
    score += position(words, parts, cue);

    // A heading in Title Case, or a longer name of something else.
    if (first.shape == Shape::Title && !words.ordinary.contains(Tags::GERMAN_NOUN)) || own < ENOUGH || is_single {
        let is_titled = |at| words.shape(at) == Shape::Title && !words.has(at, Tags::CUE | Tags::FUNCTION);
        let is_led = words.gap(first.first) == Gap::Space
            && is_titled(previous)
            && (words.gap(previous) == Gap::Space || words.has(previous, Tags::BRAND));
        score -= 2 * i32::from(is_led) + 2 * i32::from(words.gap(next) == Gap::Space && is_titled(next));
    }
    score
}

/// What its place in the sentence says.
fn position(words: &Words, parts: &[Part], cue: i32) -> i32 {
    let (first, is_single) = (&parts[0], parts.len() == 1);
    let (previous, next) = (first.first.wrapping_sub(1), parts[parts.len() - 1].last + 1);
    let is_clear = parts.iter().all(|part| !part.is_ambiguous);
    let is_inside = words.gap(first.first) == Gap::Space;
    let before = if is_inside && cue == 0 { words.ending_at(previous) } else { Tags::empty() };
    // In other languages `a` is a preposition.
    if before.contains(Tags::ARTICLE) && (words.word(previous).len() > 1 || words.is_english()) {
        return if is_single { -4 } else { -2 };
    }
    let is_counted = is_inside && words.shape(previous) == Shape::Number && words.gap(previous) == Gap::Space;
    if is_counted && words.word(previous).len() <= 2 && !name_cues::precedes_verb(words, next - 1) {
        return -1;
    }
    if before.contains(Tags::LOCATIVE) {
        let is_place = if is_single { first.has(Tags::ANY_PLACE) } else { !first.has(Tags::COMMON_GIVEN) };
        return if is_place { -2 } else { 0 };
    }
    let is_set_off =
        is_inside && (words.shape(previous) == Shape::Lower || words.has(previous, words.function) || cue > 0);
    if !is_single {
        let is_likely = parts.iter().any(|part| part.has(Tags::NAME)) || words.gap(next) == Gap::Space;
        return i32::from(first.shape == Shape::Title && is_clear && (is_set_off || (is_likely && words.is_english())));
    }
    let is_given = first.has(Tags::COMMON_GIVEN) || (first.has(Tags::GIVEN) && is_clear);
    let is_addressed = words.gap(first.first) == Gap::Comma && words.between(next).starts_with(['.', '!', '?']);
    let is_mentioned = words.between(first.first).ends_with('@');
    if is_given && (is_addressed || is_mentioned || name_cues::is_speaker(words, first.first, first.last)) {
        return 2;
    }
    let is_subject = name_cues::precedes_verb(words, first.last);
    if first.shape != Shape::Title {
        let is_plain = is_clear && first.has(Tags::COMMON_NAME) && words.word(first.first).len() > 3;
        return i32::from(words.is_caseless && words.is_english() && is_plain && (is_inside || is_subject));
    }
    let may_be_town = first.has(Tags::TOWN) && !first.has(Tags::COMMON_NAME) && cue == 0;
    // Before a noun it would be the name of a thing.
    let is_whole_phrase = words.gap(next) != Gap::Space || words.has(next, words.function) || is_subject;
    let is_plain = is_clear && first.has(Tags::NAME) && !may_be_town && words.is_english();
    i32::from((is_set_off && !may_be_town) || (is_subject && is_plain))
        + i32::from(is_plain && is_whole_phrase && (is_set_off || is_subject))
}

/// What rules out a name of one word: it is a model, a key, a version or a date, or stands in no sentence.
fn is_no_name_alone(words: &Words, only: &Part, cue: i32) -> bool {
    let (before, after, next) = (words.between(only.first), words.between(only.last + 1), only.last + 1);
    let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'', '\\']);
    let is_key = is_quoted && after.trim_start_matches(['"', '\'', '\\']).starts_with(':');
    let is_numbered = words.shape(next) == Shape::Number && words.gap(next) == Gap::Space;
    let is_version = is_numbered && words.between(next + 1) == ".";
    // `holder: Holder`
    let is_declared = before == ": " && words.shape(only.first.wrapping_sub(1)) == Shape::Lower && cue < ANNOUNCES;
    let is_type = is_declared && !only.has(Tags::COMMON_GIVEN) && (only.is_ambiguous || !only.has(Tags::NAME));
    let is_uncased_word = only.is_ambiguous && only.shape != Shape::Title;
    (only.has(Tags::MODEL) && cue < ANNOUNCES)
        || (only.has(Tags::PRODUCT | Tags::PLACE | Tags::CALENDAR) && cue < 2 && !only.has(Tags::COMMON_GIVEN))
        || (only.has(Tags::PLACE) && words.gap(only.first) == Gap::Colon && words.word(only.first - 1).len() <= 4)
        || (only.has(Tags::CALENDAR) && is_numbered)
        || is_type
        || is_key
        || is_version
        || (cue == 0 && (is_quoted || !name_cues::is_in_prose(words, only.first, only.last)))
        || (is_uncased_word && (cue < 3 || only.has(words.function)))
        || (only.is_ambiguous && only.has(Tags::FREQUENT) && !only.has(Tags::COMMON_GIVEN) && cue < 3)
}
