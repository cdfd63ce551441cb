//! People's names and street addresses in prose, found with word lists and the words around them.

mod address_ends;
mod addresses;
mod contacts;
mod key;
mod lexicon;
mod name_cues;
mod name_parts;
mod name_score;
mod namesakes;
mod number_first;
mod number_last;
mod persons;
mod street_words;
mod tags;
mod words;

pub(crate) use addresses::addresses;
use key::Key;
pub(crate) use persons::persons;
use tags::Tags;
pub(crate) use words::Words;

fn tags_of(word: &str) -> Tags {
    lexicon::tags(Key::of(word))
}

/// In a text that is still being written, where the first name or address could begin that more words may yet complete.
pub(crate) fn unsettled_from(text: &str) -> Option<usize> {
    const LONGEST: usize = 8;
    let words = Words::of_any(text);
    let could_start =
        |&at: &usize| persons::might_start_name(&words, at) || street_words::might_start_street(&words, at);
    (words.count().saturating_sub(LONGEST)..words.count()).find(could_start).map(|at| words.range(at, at).start)
}

/// Whether some people have this given name, whatever its case and accents. It may be an ordinary word too.
pub fn is_given_name(word: &str) -> bool {
    word.split('-').all(|part| tags_of(part).intersects(Tags::ANY_GIVEN))
}

/// Likewise for a family name.
pub fn is_family_name(word: &str) -> bool {
    word.split('-').all(|part| tags_of(&part.replace(['\'', '’'], "")).intersects(Tags::ANY_FAMILY))
}

/// Whether the word often means something other than a person, whatever its case: `will`, `May`, `brown`, `van`, `Claude`.
pub fn is_ordinary_word(word: &str) -> bool {
    let tags = tags_of(word);
    let always = Tags::ENGLISH | Tags::FUNCTION | Tags::CALENDAR | Tags::PARTICLE | Tags::NEVER_NAME | Tags::MODEL;
    tags.intersects(always | Tags::GERMAN_NOUN)
        || (tags.contains(Tags::FOREIGN) && (tags.contains(Tags::FREQUENT) || !tags.intersects(Tags::COMMON_NAME)))
}

/// Whether the whole text reads as a person's name on its own evidence: `Maria`, `Will Brown`, `Okafor, Chidi`,
/// but not `Research Agent`, `Claude`, `get_weather` or `Blue Widget`.
pub fn looks_like_name(text: &str) -> bool {
    text.len() <= 100 && persons::is_one_name(&Words::of_any(text))
}
