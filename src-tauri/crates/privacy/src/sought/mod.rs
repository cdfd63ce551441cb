//! Recognises one value in any of its spellings, and tells it from a stranger's that only looks like it.

mod fields;
mod phone;
mod words;

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use watchdesk_model::marked::{self, Piece};

use crate::detect::escapes::Decoded;
use crate::detect::people;
pub use fields::{MaskedWords, Sighting};
use phone::International;
use words::{Word, squeezed};

/// With fewer letters or digits, a word or a number in a sentence is as likely to mean something else.
const SHORTEST_WORD: usize = 6;
const SHORTEST_NUMBER: usize = 7;
/// Digits beside a number this long, such as a card's expiry date, are not more of it.
const LONG_NUMBER: usize = 13;
/// Every form of a phone number ends in the same digits.
const PHONE_TAIL: usize = 6;
const TITLES: [&str; 16] =
    ["mr", "mrs", "ms", "miss", "mx", "dr", "prof", "herr", "frau", "m", "mme", "sr", "sra", "sig", "dhr", "mevr"];

/// How sure it is that a text holds the value, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Likeness {
    /// It may be somebody else's: part of a longer name or number, or with other accents.
    Similar,
    /// The national phone number that was sought, under this calling code. Another country may have it too.
    Abroad(u16),
    Same,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Words without digits.
    Name,
    Email,
    /// A phone number, a card or an id, whose separators say nothing.
    Code,
    Other,
}

/// A value that is looked for.
pub struct Sought {
    text: String,
    words: Vec<Word>,
    shape: Shape,
    /// Its letters and digits.
    bare: String,
    phone: Option<International>,
}

/// Plain text, cut into words.
struct Text {
    text: String,
    words: Vec<Word>,
}

impl Text {
    fn new(text: &str) -> Self {
        let text: String = text.nfkc().collect();
        Self { words: words::of(&text), text }
    }

    /// What stands before the word at `at`, or after the last one.
    fn gap(&self, at: usize) -> &str {
        words::gap(&self.text, &self.words, at)
    }

    fn is_number(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(Word::is_number)
    }
}

impl Sought {
    /// `None` for a value without a letter or a digit.
    pub fn new(value: &str) -> Option<Self> {
        let Text { text, words } = Text::new(value.trim());
        let bare = squeezed(&text);
        let digits = bare.bytes().filter(u8::is_ascii_digit).count();
        let is_spaced_out = (0..=words.len()).all(|at| words::is_separator(words::gap(&text, &words, at), at == 0));
        let shape = match digits {
            _ if text.contains('@') && !text.contains(char::is_whitespace) => Shape::Email,
            0 => Shape::Name,
            4.. if is_spaced_out && bare.len() >= 6 && digits * 3 >= bare.len() && !is_dotted(&text) => Shape::Code,
            _ => Shape::Other,
        };
        let phone = International::read(&bare, text.trim_start_matches('(').starts_with('+'));
        (!words.is_empty()).then_some(Self { phone: phone.filter(|_| shape == Shape::Code), text, words, shape, bare })
    }

    /// False only if `text`, which may be JSON, holds nothing like the value. It is much quicker than a search.
    pub fn may_be_in(&self, text: &str) -> bool {
        let is_number = self.shape == Shape::Code && self.bare.bytes().all(|b| b.is_ascii_digit());
        let core = &self.bare[if is_number { self.bare.len() - PHONE_TAIL } else { 0 }..];
        let has_it = |text: &str| match squeezed(text) {
            bare if self.shape == Shape::Name => self.words.iter().all(|word| bare.contains(&word.bare)),
            bare => bare.contains(core),
        };
        has_it(text) || Decoded::of(text).is_some_and(|plain| has_it(&plain.text))
    }

    /// How it stands in what marked text leaves in clear.
    pub fn in_clear(&self, text: &str) -> Option<Likeness> {
        let is_alone = !text.contains(marked::OPEN);
        let plain =
            marked::pieces(text).filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        let stretches = plain.flat_map(marked::outside_media).map(|(_, stretch)| stretch);
        let found = stretches.flat_map(|stretch| self.search(stretch, None));
        let sure = |(likeness, is_all): (Likeness, bool)| match self.words[..] {
            // A figure may have these digits by chance.
            [ref one] if one.is_number() && self.bare.len() < SHORTEST_NUMBER => Likeness::Similar,
            [_] if self.bare.chars().count() < SHORTEST_WORD && !(is_all && is_alone) => Likeness::Similar,
            _ => likeness,
        };
        found.map(sure).max()
    }

    /// How it stands in a value that was masked as `kind`, and whether it is all of that value.
    pub fn in_value(&self, value: &str, kind: &str) -> Option<(Likeness, bool)> {
        let is_common = self.words.len() == 1 && self.bare.chars().count() < SHORTEST_WORD;
        let sure = |(likeness, is_all): (Likeness, bool)| match is_common && !is_all {
            true => (Likeness::Similar, false),
            false => (likeness, is_all),
        };
        self.search(value, Some(kind)).map(sure).max()
    }

    /// The words of a name, which a record may keep in fields of their own. Empty for any other value.
    pub fn name_parts(&self) -> impl ExactSizeIterator<Item = &str> {
        let parts = if self.shape == Shape::Name && self.words.len() > 1 { &self.words[..] } else { &[] };
        parts.iter().map(|word| word.folded.as_str())
    }

    /// Which of [`Self::name_parts`] a short text is, if it is nothing but neighbouring ones.
    pub fn name_parts_in(&self, text: &str) -> Option<Range<usize>> {
        let count = self.name_parts().len();
        if count == 0 || text.len() > 2 * self.text.len() || !self.bare.contains(&squeezed(text)) {
            return None;
        }
        let Text { words, .. } = Text::new(text);
        let is_at =
            |start: &usize| self.name_parts().skip(*start).take(words.len()).eq(words.iter().map(|w| &w.folded));
        (0..count).find(is_at).map(|start| start..start + words.len()).filter(|range| !range.is_empty())
    }

    /// Each match, and whether it is all of the text.
    fn search(&self, text: &str, kind: Option<&str>) -> impl Iterator<Item = (Likeness, bool)> {
        let mut found = Vec::new();
        if self.may_be_in(text) {
            let decoded = Decoded::of(text);
            // As written too, since `C:\tom` has no tab.
            for text in decoded.iter().map(|plain| &*plain.text).chain([text]).map(Text::new) {
                for start in 0..text.words.len() {
                    let at = |(end, likeness): (usize, Likeness)| {
                        let is_all = start == 0 && end == text.words.len();
                        Some((self.delimited(&text, start..end, kind)?.min(likeness), is_all))
                    };
                    let hit = if self.shape == Shape::Code {
                        self.code_at(&text, start)
                    } else {
                        self.words_at(&text, start).or_else(|| self.inverted_at(&text, start))
                    };
                    found.extend(hit.and_then(at));
                }
            }
        }
        found.into_iter()
    }

    /// Where the same words end.
    fn words_at(&self, text: &Text, start: usize) -> Option<(usize, Likeness)> {
        let theirs = text.words.get(start..start + self.words.len())?;
        let pairs = || self.words.iter().zip(theirs);
        let joins_alike = |at: usize| {
            let (own, other) = (words::gap(&self.text, &self.words, at), text.gap(start + at));
            let (own_marks, other_marks) = (words::punctuation(own), words::punctuation(other));
            match self.shape {
                Shape::Email => own == other,
                // `Lee, Zoë` is also written without its comma, but `Zoë, Lee` may be two people.
                Shape::Name => own_marks == other_marks || other_marks.is_empty(),
                _ => {
                    own_marks.trim_matches(',') == other_marks.trim_matches(',')
                        || other_marks.is_empty() && own.contains(' ')
                }
            }
        };
        if !pairs().all(|(own, other)| own.bare == other.bare) || !(1..self.words.len()).all(joins_alike) {
            return None;
        }
        let is_same = pairs().all(|(own, other)| own.folded == other.folded);
        Some((start + theirs.len(), if is_same { Likeness::Same } else { Likeness::Similar }))
    }

    /// `Lee, Zoë`. Within a sentence, that may be two people.
    fn inverted_at(&self, text: &Text, start: usize) -> Option<(usize, Likeness)> {
        let (family, given) = self.words.split_last().filter(|_| self.name_parts().len() > 1)?;
        let theirs = text.words.get(start..start + self.words.len()).filter(|_| text.gap(start + 1).trim() == ",")?;
        let is_same = [family].into_iter().chain(given).zip(theirs).all(|(own, other)| own.folded == other.folded);
        let likeness = if theirs.len() == text.words.len() { Likeness::Same } else { Likeness::Similar };
        is_same.then_some((start + theirs.len(), likeness))
    }

    /// Where the same letters and digits end, or those of another form of the same phone number.
    fn code_at(&self, text: &Text, start: usize) -> Option<(usize, Likeness)> {
        let (mut bare, has_plus) = (String::new(), text.gap(start).trim_end_matches([' ', '(']).ends_with('+'));
        for (at, word) in text.words.iter().enumerate().skip(start) {
            if bare.len() > self.bare.len() + PHONE_TAIL || (at > start && !words::is_separator(text.gap(at), false)) {
                break;
            }
            bare += &word.bare;
            let likeness = match (&self.phone, International::read(&bare, has_plus)) {
                _ if bare == self.bare => Some(Likeness::Same),
                (Some(own), Some(other)) => (*own == other).then_some(Likeness::Same),
                (Some(own), None) => own.likeness_of(&bare),
                (None, Some(other)) => other.likeness_of(&self.bare).map(|one| one.min(Likeness::Abroad(other.code))),
                (None, None) => None,
            };
            if let Some(likeness) = likeness {
                let written = &text.text[text.words[start].range.start..word.range.end];
                return (has_plus || !is_dotted(written)).then_some((at + 1, likeness));
            }
        }
        None
    }

    /// What the neighbours of a match make of it. `None` if it is plainly part of something else.
    fn delimited(&self, text: &Text, found: Range<usize>, kind: Option<&str>) -> Option<Likeness> {
        let before = found.start.checked_sub(1).map(|at| (at, text.gap(found.start)));
        let after = (found.end < text.words.len()).then(|| (found.end, text.gap(found.end)));
        let is_joined = |(at, gap): (usize, &str), own: usize| match (self.shape, gap) {
            (_, "" | "-") | (Shape::Email, "." | "_" | "+" | "'") => true,
            (Shape::Name, "'" | "’") => at < own,
            (_, "." | "/" | ",") if text.is_number(at) && text.is_number(own) => {
                gap != "," || self.shape != Shape::Code
            }
            (Shape::Code, _) if text.is_number(at) && text.is_number(own) && words::is_separator(gap, false) => {
                found.len() > 1 && self.bare.len() < LONG_NUMBER && !gap.contains('\n')
            }
            _ => false,
        };
        let follows_calling_code = |(at, gap): (usize, &str)| {
            let is_code = text.is_number(at) && text.words[at].bare.len() <= 3 && text.gap(at).ends_with('+');
            self.shape == Shape::Code && is_code && words::is_separator(gap, false)
        };
        if before.is_some_and(follows_calling_code) {
            return None;
        }
        let starts_with_plus = self.shape == Shape::Code && text.gap(found.start).ends_with('+');
        let is_part = before.is_some_and(|one| !starts_with_plus && is_joined(one, found.start))
            || after.is_some_and(|one| is_joined(one, found.end - 1))
            || (self.shape == Shape::Name && is_in_longer_name(text, &found, kind));
        Some(if is_part { Likeness::Similar } else { Likeness::Same })
    }
}

/// `Ann Lee` is not `Mary Ann Lee`, nor `Ann Lee Smith`.
fn is_in_longer_name(text: &Text, found: &Range<usize>, kind: Option<&str>) -> bool {
    let word = |at: usize| &text.text[text.words[at].range.clone()];
    let is_title = |at: usize| TITLES.contains(&text.words[at].folded.as_str());
    let mut others = (0..text.words.len()).filter(|at| !found.contains(at) && !is_title(*at));
    if kind == Some("person") {
        return others.next().is_some();
    }
    let may_be_name = |at: &usize| words::is_capitalised(word(*at)) && !is_title(*at);
    let after = Some(found.end).filter(|at| *at < text.words.len() && text.gap(*at) == " ").filter(may_be_name);
    let before = found.start.checked_sub(1).filter(|_| text.gap(found.start) == " ").filter(may_be_name);
    // A sentence starts with a capital too, so the word before must be known as a name, or fill a field with the rest.
    after.is_some_and(|at| people::is_family_name(word(at)) || !people::is_ordinary_word(word(at)))
        || before.is_some_and(|at| {
            !people::is_ordinary_word(word(at))
                && (people::is_given_name(word(at)) || (kind.is_some() && others.all(|other| may_be_name(&other))))
        })
}

/// A decimal, a date or an IP address: its digits mean something else when they are grouped in another way.
fn is_dotted(text: &str) -> bool {
    let lengths: Vec<_> = text.split(['.', '/', '-']).map(str::len).collect();
    let is_figure = text.bytes().all(|b| b.is_ascii_digit() || b"./-".contains(&b));
    let is_date = matches!(lengths[..], [1 | 2, 1 | 2, 2 | 4] | [4, 1 | 2, 1 | 2]);
    is_figure && (is_date || (lengths.len() == 2 && text.contains('.')) || text.parse::<std::net::Ipv4Addr>().is_ok())
}
