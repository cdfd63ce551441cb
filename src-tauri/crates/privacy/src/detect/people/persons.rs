//! Finds people's names.

use std::collections::HashSet;
use std::ops::Range;

use super::name_cues::{self, ANNOUNCES, TITLE};
use super::name_parts::{Part, gather, given_after_comma};
use super::name_score::{ENOUGH, own_weight, score};
use super::tags::Tags;
use super::words::{Gap, Shape, Words};
use super::{contacts, namesakes};

pub fn persons(words: &Words) -> Vec<Range<usize>> {
    let (mut found, mut agents) = (Vec::new(), HashSet::new());
    let (mut at, mut last_name_end) = (0, None);
    while let Some(next) = next_candidate(words, at) {
        at = next;
        if matches!(words.shape(at), Shape::Number | Shape::Code) {
            at += 1;
            continue;
        }
        if let Some(last) = contacts::name_beside_contact(words, at)
            && !namesakes::is_thing(words, at, last)
            && !namesakes::is_agent(words, at, last)
            && gather(words, at, false).last().is_none_or(|part| part.last <= last)
        {
            found.push(words.range(at, last));
            (at, last_name_end) = (last + 1, Some(last));
            continue;
        }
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
        let score = score(words, &parts, cue);
        // No identifier has a space inside.
        let is_plainly_name = score >= 8 && parts.len() > 1 && words.gap(parts[1].first) == Gap::Space;
        if score >= ENOUGH && (is_plainly_name || !words.is_in_code(at, last)) {
            let mut range = words.range(at, last);
            if cue < TITLE && namesakes::is_agent(words, at, last) {
                agents.insert(&words.text[range]);
            } else if cue >= ANNOUNCES
                || !(namesakes::is_thing(words, at, last) || (cue < 3 && namesakes::opens_goods(words, at, last)))
            {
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

/// A word in lower case that is in no list of names starts one only after a cue.
fn next_candidate(words: &Words, from: usize) -> Option<usize> {
    let cue = Tags::CUE | Tags::ENDS_CUE;
    match from < words.count() && words.has(from.wrapping_sub(1), cue) {
        true => Some(from),
        false => words.next_notable(from, cue | Tags::ANY_GIVEN | Tags::COMMON_FAMILY),
    }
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
        && !namesakes::is_thing(words, start, last)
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
            // A capital says nothing at the start of a sentence.
            let opens_sentence =
                !tags.intersects(Tags::NAME) && words.gap(at) == Gap::Dot && words.gap(at + 1) == Gap::Space;
            if opens_sentence && !words.has(at + 1, Tags::ENGLISH | Tags::AFTER_NAME) {
                return follows_cue() || is_continued();
            }
            !is_word || follows_cue() || (tags.intersects(Tags::NAME | Tags::PARTICLE) && is_continued())
        }
        Shape::Lower if tags.intersects(words.ordinary) && !tags.intersects(Tags::COMMON_NAME | Tags::PARTICLE) => {
            false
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
    // `Don` and `Mari` are cues, and given names too.
    let is_given = first.has(Tags::COMMON_GIVEN) && !first.has(words.function) && rest.len() == 1;
    if first.has(Tags::CUE) && !first.is_initial() && !is_given {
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
