//! Gathers the words that might be one name, and weighs what the lists say of each.

use super::tags::Tags;
use super::tags_of;
use super::words::{Gap, Shape, Words};

const MOST_PARTS: usize = 6;

/// One word of a name, or several that hyphens or an apostrophe join.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub first: usize,
    pub last: usize,
    pub tags: Tags,
    pub shape: Shape,
    /// From 0 for no name to 5 for a common given name that means nothing else.
    pub weight: i32,
    /// It is an ordinary word, a place or a product too.
    pub is_ambiguous: bool,
}

impl Part {
    pub fn has(&self, any_of: Tags) -> bool {
        self.tags.intersects(any_of)
    }

    pub fn is_initial(&self) -> bool {
        self.shape == Shape::Initial
    }

    fn is_clearly_given(&self) -> bool {
        self.has(Tags::ANY_GIVEN) && !self.is_ambiguous
    }
}

/// The word's tags, or for an unlisted word those that its stem or its ending suggests.
fn guess_tags(words: &Words, at: usize) -> Tags {
    let (tags, word) = (words.tags(at), words.word(at));
    if word.len() < 5 || tags.intersects(Tags::NAME | Tags::ORDINARY | Tags::BRAND | Tags::ANY_PLACE) {
        return tags;
    }
    // The German and Nordic genitive.
    let stem = word.strip_suffix('s').filter(|_| !words.is_english()).map(tags_of).unwrap_or_default();
    if stem.intersects(Tags::COMMON_NAME) && !stem.intersects(Tags::ORDINARY | Tags::BRAND | Tags::PLACE) {
        return stem;
    }
    // German makes new nouns by joining old ones.
    let compound = if word.len() > 9 { words.ordinary & Tags::GERMAN_NOUN } else { Tags::empty() };
    match words.ending(at, Tags::FAMILY_ENDING | compound) {
        Some((_, ending)) if ending.contains(Tags::FAMILY_ENDING) => tags | Tags::FAMILY,
        Some(_) => tags | Tags::GERMAN_NOUN,
        None => tags,
    }
}

fn weigh(words: &Words, at: usize, beside_title_case: bool) -> Part {
    let (shape, length) = (words.shape(at), words.word(at).len());
    let has_case = shape == Shape::Title || (shape == Shape::Upper && beside_title_case && length > 3);
    let tags = if has_case { guess_tags(words, at) } else { words.tags(at) };
    let has = |any_of| tags.intersects(any_of);
    // Only English and German give ordinary words a capital inside a sentence, apart from a few such as `Dieu`.
    let is_inside =
        matches!(words.gap(at), Gap::Space | Gap::Comma) || words.shape(at.wrapping_sub(1)) == Shape::Initial;
    let is_set_off = has_case && is_inside && (has(Tags::COMMON_GIVEN) || (has(Tags::NAME) && !has(Tags::FREQUENT)));
    let ordinary = if is_set_off { words.ordinary - Tags::FOREIGN } else { words.ordinary };
    let has_other_name = has(Tags::BRAND | Tags::PLACE | Tags::CALENDAR | Tags::NEVER_NAME);
    // `Brook` and `Glen` are words too, though they are mostly written with a capital.
    let is_ambiguous = has_other_name || has(ordinary | Tags::POSSIBLE_STREET);
    let capital = i32::from(has_case);
    let weight = match shape {
        Shape::Number | Shape::Code => 0,
        _ if length == 1 || shape == Shape::Initial => i32::from(words.between(at + 1).starts_with('.')),
        _ if has(Tags::NEVER_NAME) => 0,
        _ if is_ambiguous && has(Tags::COMMON_GIVEN) => match () {
            _ if has_other_name || has(words.function | (words.ordinary & Tags::GERMAN_NOUN)) => 2,
            _ if has(Tags::FREQUENT) && has(Tags::ENGLISH) => 2 + capital,
            _ => 2 + 2 * capital,
        },
        _ if is_ambiguous && has(Tags::COMMON_FAMILY) => 1 + i32::from(has_case && !has(words.function)),
        _ if has(Tags::ENGLISH_FUNCTION) && words.is_english() => 0,
        _ if is_ambiguous => i32::from(has_case && has(Tags::NAME | Tags::PARTICLE)),
        _ if has(Tags::COMMON_GIVEN) => 4 + capital - i32::from(length < 3) * 2,
        _ if has(Tags::COMMON_FAMILY) => 3 + capital - i32::from(length < 3),
        _ if has(Tags::NAME) => 2 + capital - i32::from(length < 4),
        _ if length < 4 || has(Tags::ORDINARY) => capital,
        // English words have no accents.
        _ => 1 + capital + i32::from(words.is_english() && !words.word(at).is_ascii()),
    };
    Part { first: at, last: at, tags, shape, weight, is_ambiguous }
}

/// The part that starts at this word: `Maria`, `Jean-Luc`, `O'Brien`, `al-Hassan`, `Min-jun`.
fn part(words: &Words, at: usize, beside_title_case: bool) -> Part {
    let mut part = weigh(words, at, beside_title_case);
    while part.last - at < 3 {
        let (next, gap) = (part.last + 1, words.gap(part.last + 1));
        let is_prefix = part.last == at
            && match gap {
                Gap::Apostrophe => words.word(at).len() <= 4 && words.word(next).len() > 2,
                Gap::Hyphen => part.has(Tags::PARTICLE),
                _ => false,
            };
        if !is_prefix && gap != Gap::Hyphen {
            break;
        }
        let other = weigh(words, next, beside_title_case);
        if is_prefix {
            // In lower case, `d'Anne` and `l'Espagne` are two words.
            if gap == Gap::Apostrophe && part.shape == Shape::Lower && words.word(at) != "o" && !beside_title_case {
                break;
            }
            let joined = tags_of(&[words.word(at), words.word(next)].concat());
            part = if joined.contains(Tags::COMMON_FAMILY) {
                Part { first: at, tags: Tags::COMMON_FAMILY, weight: 4, is_ambiguous: false, ..other }
            } else {
                Part { first: at, ..other }
            };
            continue;
        }
        let is_syllable = other.shape == Shape::Lower && words.word(next).len() <= 5 && !other.has(Tags::FREQUENT);
        let is_name = |piece: &Part| piece.weight > 1 || (piece.weight == 1 && !piece.has(Tags::FREQUENT));
        let fits = (is_name(&other) && other.shape == part.shape) || (is_syllable && part.shape == Shape::Title);
        let is_double =
            (is_name(&part) || other.weight >= 4) && (fits || (part.weight >= 4 && other.shape == Shape::Title));
        // `Min-jun`
        if is_syllable && part.shape == Shape::Title && part.has(Tags::ANY_GIVEN) && other.has(Tags::ANY_GIVEN) {
            part = Part {
                last: next,
                tags: part.tags & Tags::NAME,
                weight: part.weight.max(3),
                is_ambiguous: false,
                ..part
            };
            continue;
        }
        let is_unlisted_half = !other.is_ambiguous && !part.is_ambiguous;
        part = Part {
            last: next,
            tags: part.tags | (other.tags & Tags::NAME),
            weight: match is_double && !other.has(Tags::STREET | Tags::ORGANISATION | Tags::NEVER_NAME) {
                true => part.weight.max(other.weight).max(2 * i32::from(is_unlisted_half)),
                false => 0,
            },
            is_ambiguous: part.is_ambiguous && other.is_ambiguous,
            ..part
        };
    }
    part
}

/// The parts of the name that would start at this word. `is_announced`: a title or the like says that one does.
pub fn gather(words: &Words, start: usize, is_announced: bool) -> Vec<Part> {
    let after_particles = if is_announced { skip_particles(words, start) } else { start };
    let beside_title_case = words.gap(start + 1) == Gap::Space && words.shape(start + 1) == Shape::Title;
    let first = Part { first: start, ..part(words, after_particles, beside_title_case) };
    let is_cased = first.shape == Shape::Title || (first.shape == Shape::Upper && first.has(Tags::NAME));
    let is_any_word = is_announced && is_cased && could_be_name(words, first.tags);
    if first.weight == 0 && !is_any_word {
        return Vec::new();
    }
    let mut parts = vec![first];
    while parts.len() < MOST_PARTS
        && let Some(next) = next_part(words, &parts, is_announced)
    {
        parts.push(next);
    }
    parts
}

/// The word after any `van der` or `de la` that starts here.
pub fn skip_particles(words: &Words, start: usize) -> usize {
    let is_particle = |&at: &usize| {
        words.has(at, Tags::PARTICLE)
            && !(words.shape(at) == Shape::Title && words.has(at, Tags::COMMON_GIVEN) && words.word(at) != "Van")
            && words.shape(at) != Shape::Initial
            && (words.gap(at + 1) == Gap::Space || words.between(at + 1) == " '")
    };
    let after = start + (start..start + 3).take_while(is_particle).count();
    let is_followed = words.is_capitalised(after) || (words.is_caseless && words.has(after, Tags::COMMON_FAMILY));
    if is_followed { after } else { start }
}

/// Nearly any word is somebody's family name.
pub fn could_be_name(words: &Words, tags: Tags) -> bool {
    let never = Tags::NEVER_NAME | Tags::CUE | Tags::ORGANISATION | Tags::STREET | Tags::STREET_FIRST | Tags::MODEL;
    !tags.intersects(words.function | never)
        && (tags.intersects(Tags::NAME) || !tags.intersects(Tags::FREQUENT | Tags::BRAND))
}

fn next_part(words: &Words, parts: &[Part], is_announced: bool) -> Option<Part> {
    let previous = parts.last()?;
    let start = previous.last + 1;
    let is_letter = |part: &Part| part.is_initial() || words.word(part.last).len() == 1;
    match words.gap(start) {
        Gap::Space => {}
        // After a whole name, the dot rather ends the sentence.
        Gap::Dot
            if is_letter(previous)
                && parts.iter().filter(|part| !is_letter(part)).skip(1).all(Part::is_clearly_given) => {}
        _ => return None,
    }
    let at = skip_particles(words, start);
    let beside_title_case = parts.iter().any(|part| part.shape == Shape::Title)
        || (words.gap(at + 1) == Gap::Space && words.shape(at + 1) == Shape::Title && previous.shape == Shape::Upper);
    let next = Part { first: start, ..part(words, at, beside_title_case) };
    let is_last = words.gap(next.last + 1) != Gap::Space || !words.is_capitalised(next.last + 1);
    let is_label =
        (words.between(next.last + 1).starts_with(':') && next.is_ambiguous && !next.has(Tags::COMMON_FAMILY))
            || (next.has(Tags::UNIT) && !next.has(Tags::COMMON_NAME));
    let ends_names = next.has(Tags::STREET | Tags::STREET_FIRST | Tags::ORGANISATION) && !next.has(Tags::COMMON_NAME);
    let is_conjunction = at > start && matches!(words.word(start), "y" | "e");
    if !next.is_initial() && (is_label || ends_names)
        || (is_conjunction && (parts.len() < 2 || next.has(Tags::COMMON_GIVEN)))
        || (at > start && next.has(Tags::PLACE | Tags::BRAND) && !next.has(Tags::COMMON_FAMILY))
    {
        return None;
    }
    let only_given = parts.iter().all(|part| part.has(Tags::ANY_GIVEN) || part.is_initial());
    let wants_family = (only_given && parts.iter().any(Part::is_clearly_given))
        || (is_announced && parts.len() == 1)
        || (only_given && previous.is_initial());
    let is_middle_name =
        || wants_family && !is_last && next.weight > 0 && weigh(words, next.last + 1, true).weight >= 3;
    let fits = match next.shape {
        Shape::Number | Shape::Code => false,
        Shape::Initial => {
            let is_company = words.phrase(at, at + 1).contains(Tags::ORGANISATION) && words.gap(at + 1) != Gap::Space;
            let is_word = next.has(words.function) && (is_last || previous.shape != Shape::Title);
            !is_company && previous.shape != Shape::Lower && (next.weight > 0 || !is_word)
        }
        Shape::Lower if previous.shape != Shape::Lower => {
            only_given && next.has(Tags::COMMON_FAMILY) && !next.has(Tags::ORDINARY) && words.is_english()
        }
        Shape::Lower if words.word(at).len() == 1 => next.weight > 0 && words.between(at + 1) == ". " && only_given,
        Shape::Lower => {
            let ends_clause =
                words.gap(next.last + 1) != Gap::Space || words.has(next.last + 1, words.function | Tags::AFTER_NAME);
            // Where the lists lack the language's words, an unlisted word says little.
            let is_likely = next.has(Tags::NAME) || words.is_english() || is_announced;
            let may_follow = wants_family || only_given || is_letter(previous);
            !next.has(words.function | Tags::AFTER_NAME)
                && (next.weight >= 3
                    || (next.weight >= 1 && may_follow && is_likely && (ends_clause || !next.is_ambiguous)))
        }
        Shape::Upper if !beside_title_case && at > start => !next.has(words.function),
        Shape::Upper if !beside_title_case => {
            !next.has(words.function | Tags::AFTER_NAME)
                && (next.weight >= 2 || (next.weight == 1 && (only_given || wants_family)))
        }
        Shape::Upper if words.word(at).len() <= 3 => next.has(Tags::COMMON_FAMILY) && !next.has(Tags::ORGANISATION),
        _ if previous.shape == Shape::Lower => false,
        _ if next.has(Tags::CALENDAR) && words.shape(next.last + 1) == Shape::Number => {
            parts.len() == 1 && wants_family
        }
        _ if next.has(words.function) => next.has(Tags::COMMON_NAME) && (is_last || next.has(Tags::COMMON_GIVEN)),
        _ => {
            next.weight >= 2
                || (could_be_name(words, next.tags)
                    && (!next.is_ambiguous || is_middle_name() || (is_last && (wants_family || next.weight == 1))))
        }
    };
    fits.then_some(next)
}

/// The given name after the comma of `Okafor, Chidi`, or the initials of `Okafor, C.`.
pub fn given_after_comma(words: &Words, family: &[Part], is_announced: bool) -> Vec<Part> {
    let [only] = family else { return Vec::new() };
    let is_unlisted = !only.has(Tags::NAME) && words.is_english() && only.shape == Shape::Title;
    let is_family =
        (only.has(Tags::ANY_FAMILY) || is_unlisted) && only.weight >= 2 && !only.has(Tags::PLACE | Tags::GREETING);
    let is_family = is_announced || (is_family && (!only.has(Tags::COMMON_GIVEN) || only.has(Tags::COMMON_FAMILY)));
    if !is_family
        || (only.shape == Shape::Lower && (only.is_ambiguous || !words.is_caseless))
        || !matches!(words.gap(only.last + 1), Gap::Comma | Gap::Slash)
    {
        return Vec::new();
    }
    let mut given = gather(words, only.last + 1, false);
    let is_given = |part: &Part| {
        part.is_initial()
            || ((part.shape == Shape::Title || (!part.is_ambiguous && part.shape == only.shape))
                && !part.has(Tags::PLACE | Tags::CALENDAR)
                && (part.has(Tags::COMMON_GIVEN) || part.is_clearly_given() || (is_announced && !part.is_ambiguous)))
    };
    let is_list = given
        .get(1)
        .is_some_and(|second| !second.is_initial() && (only.has(Tags::ANY_GIVEN) || !second.has(Tags::COMMON_GIVEN)));
    if is_list || given.len() > 2 || !given.iter().all(is_given) {
        given.clear();
    }
    given
}
