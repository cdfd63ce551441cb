//! Finds people's names: a name's own weight and that of the cues around it must add up to [`ENOUGH`].

use std::collections::HashSet;
use std::ops::Range;

use super::name_cues::{self, ANNOUNCES, TITLE};
use super::name_parts::{Part, gather, given_after_comma};
use super::tags::Tags;
use super::words::{Gap, Shape, Words};

const ENOUGH: i32 = 5;

pub fn persons(words: &Words) -> Vec<Range<usize>> {
    let (mut found, mut agents) = (Vec::new(), HashSet::new());
    let (mut at, mut last_name_end) = (0, None);
    while at < words.count() {
        if !might_start_name(words, at) {
            at += 1;
            continue;
        }
        // `Ngozi, Tariq and Oyelaran`
        let is_in_list = last_name_end.is_some_and(|end| continues_list(words, end, at));
        let cue = name_cues::before(words, at).max(2 * i32::from(is_in_list));
        let mut parts =
            gather(words, at, cue >= ANNOUNCES || (cue == 3 && matches!(words.gap(at), Gap::Colon | Gap::Line)));
        if parts.is_empty() || starts_before_name(words, &parts, cue) {
            at += 1;
            continue;
        }
        if !is_in_list && (cue == 0 || words.gap(at) == Gap::Colon) {
            parts.extend(given_after_comma(words, &parts, cue >= 3));
        }
        let last = parts[parts.len() - 1].last;
        if score(words, &parts, cue) >= ENOUGH && !words.is_in_code(at, last) {
            let mut range = words.range(at, last);
            if cue < TITLE && name_cues::is_agent(words, at, last) {
                agents.insert(&words.text[range]);
            } else if cue >= ANNOUNCES || !name_cues::is_thing(words, at, last) {
                range.end +=
                    usize::from(words.shape(last) == Shape::Initial && words.between(last + 1).starts_with('.'));
                found.push(range);
                last_name_end = Some(last);
            }
        }
        at = last + 1;
    }
    found.retain(|range| !agents.contains(&words.text[range.clone()]));
    found
}

pub fn is_one_name(words: &Words) -> bool {
    let start = (0..3).take_while(|&at| words.has(at, Tags::TITLE) && at + 1 < words.count()).count();
    let mut parts = gather(words, start, start > 0);
    parts.extend(given_after_comma(words, &parts, false));
    let Some(last) = parts.last().map(|part| part.last) else { return false };
    let is_whole = last + 1 == words.count() || (last + 2 == words.count() && words.has(last + 1, Tags::AFTER_NAME));
    let cue = if start > 0 { TITLE } else { 0 };
    is_whole
        && own_weight(words, &parts) + cue >= ENOUGH
        && !(parts.len() == 1 && parts[0].has(Tags::MODEL))
        && !words.is_in_code(start, last)
        && !name_cues::is_thing(words, start, last)
}

/// The cheap test that most words fail.
pub fn might_start_name(words: &Words, at: usize) -> bool {
    let tags = words.tags(at);
    let follows_cue = || words.has(at.wrapping_sub(1), Tags::CUE | Tags::ENDS_CUE);
    match words.shape(at) {
        Shape::Number | Shape::Code => false,
        Shape::Initial => matches!(words.gap(at + 1), Gap::Dot | Gap::Apostrophe),
        Shape::Title | Shape::Upper => {
            let is_word = tags.intersects(words.ordinary | Tags::BRAND) && !tags.intersects(Tags::COMMON_NAME);
            let is_continued = || {
                words.is_capitalised(at + 1) || words.has(at + 1, Tags::PARTICLE) || words.gap(at + 1) == Gap::Hyphen
            };
            !is_word || follows_cue() || (tags.intersects(Tags::NAME | Tags::PARTICLE) && is_continued())
        }
        Shape::Lower if tags.contains(Tags::PARTICLE) && !tags.contains(Tags::COMMON_GIVEN) => follows_cue(),
        Shape::Lower if !words.is_caseless && !tags.contains(Tags::COMMON_GIVEN) => {
            !tags.intersects(words.ordinary) && follows_cue()
        }
        Shape::Lower if tags.intersects(words.ordinary) => {
            (tags.contains(Tags::COMMON_GIVEN) && words.has(at + 1, Tags::COMMON_FAMILY))
                || (tags.intersects(Tags::COMMON_NAME) && follows_cue())
        }
        Shape::Lower => tags.intersects(Tags::ANY_GIVEN | Tags::COMMON_FAMILY) || follows_cue(),
    }
}

fn continues_list(words: &Words, end: usize, start: usize) -> bool {
    let is_and =
        |at| matches!(words.word(at), "and" | "or" | "und" | "et" | "y" | "e" | "en" | "och" | "og" | "i" | "ja");
    words.is_capitalised(start)
        && ((start == end + 1 && words.gap(start) == Gap::Comma && !words.has(start, Tags::ANY_PLACE))
            || (start == end + 2 && is_and(end + 1) && words.gap(start) == Gap::Space))
}

/// Whether the first part is rather a word before the name, with the capital that starts a sentence.
fn starts_before_name(words: &Words, parts: &[Part], cue: i32) -> bool {
    let [first, rest @ ..] = parts else { return false };
    let Some(second) = rest.first() else { return false };
    let is_family_after_one = rest.len() == 1 && !second.has(Tags::COMMON_GIVEN);
    if first.has(Tags::CUE) && !first.is_initial() && !(first.has(Tags::COMMON_GIVEN) && is_family_after_one) {
        return cue < ANNOUNCES;
    }
    if cue >= 3 || first.is_initial() || first.has(Tags::BEFORE_PLACE) {
        return false;
    }
    let is_whole_without = rest.len() > 1 && second.has(Tags::COMMON_GIVEN);
    if first.has(Tags::COMMON_GIVEN) {
        return first.has(words.function) && is_whole_without;
    }
    // `Ville de Lyon`
    let is_linked = second.first < second.last
        && words.has(second.first, Tags::PARTICLE)
        && words.gap(second.first + 1) == Gap::Space;
    if !first.is_ambiguous {
        let is_uncased =
            first.shape != Shape::Title && second.shape == first.shape && (is_linked || second.has(Tags::COMMON_GIVEN));
        return (is_whole_without || is_uncased) && !first.has(Tags::NAME) && !words.is_english();
    }
    let is_particle = first.has(Tags::PARTICLE) && !second.has(Tags::COMMON_GIVEN);
    let is_family_first = first.weight >= 2 && (!first.has(Tags::FREQUENT | Tags::PLACE) || second.first < second.last);
    // `Per Larsson`
    let precedes_family = second.has(Tags::COMMON_FAMILY)
        && !second.has(Tags::COMMON_GIVEN)
        && !second.is_ambiguous
        && first.has(Tags::FOREIGN);
    let is_rare_given = first.has(Tags::GIVEN) && (!first.has(Tags::FREQUENT) || precedes_family);
    is_whole_without || is_linked || !(is_particle || is_family_first || is_rare_given || first.shape == Shape::Upper)
}

fn own_weight(words: &Words, parts: &[Part]) -> i32 {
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

fn score(words: &Words, parts: &[Part], cue: i32) -> i32 {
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
    let lacks_capital =
        first.shape == Shape::Lower && !words.is_caseless && !parts.iter().all(|part| part.has(Tags::COMMON_NAME));
    let mut score = own + cue + name_cues::after(words, last.last) - 2 * i32::from(lacks_capital);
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
    if before.contains(Tags::LOCATIVE) {
        let is_place = if is_single { first.has(Tags::ANY_PLACE) } else { !first.has(Tags::COMMON_GIVEN) };
        return if is_place { -2 } else { 0 };
    }
    let is_set_off =
        is_inside && (words.shape(previous) == Shape::Lower || words.has(previous, words.function) || cue > 0);
    if !is_single {
        return i32::from(first.shape == Shape::Title && is_clear && (is_set_off || words.is_english()));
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
    let is_uncased_word = only.is_ambiguous && only.shape != Shape::Title;
    (only.has(Tags::MODEL) && cue < ANNOUNCES)
        || (only.has(Tags::PRODUCT | Tags::PLACE | Tags::CALENDAR) && cue < 2 && !only.has(Tags::COMMON_GIVEN))
        || (only.has(Tags::PLACE) && words.gap(only.first) == Gap::Colon && words.word(only.first - 1).len() <= 4)
        || (only.has(Tags::CALENDAR) && is_numbered)
        || is_key
        || is_version
        || (cue == 0 && (is_quoted || !name_cues::is_in_prose(words, only.first, only.last)))
        || (is_uncased_word && (cue < 3 || only.has(words.function)))
        || (only.is_ambiguous && only.has(Tags::FREQUENT) && !only.has(Tags::COMMON_GIVEN) && cue < 3)
}
