//! What a key, a column's heading or the words before a value say about that value.

mod phrases;
mod recent;
mod vocabulary;

pub use phrases::{Terms, is_letter, meaning};
pub use vocabulary::Term;

use super::Kind;
use Term::*;

/// The label with which a text ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Label {
    pub terms: Terms,
    /// What the word before it means: `customer` in `customer_name`.
    pub owner: Terms,
    /// Some word is joined to its front, known or not.
    pub has_owner: bool,
    /// It ends in a word such as "number".
    pub is_numbered: bool,
    pub is_upper_case: bool,
    /// Where it starts in the text.
    pub start: usize,
}

const KINDS: [(Term, Kind); 7] = [
    (Phone, Kind::Phone),
    (Birth, Kind::BirthDate),
    (NationalId, Kind::NationalId),
    (Passport, Kind::Passport),
    (Licence, Kind::DrivingLicence),
    (Bank, Kind::BankAccount),
    (Card, Kind::Card),
];

pub const SOMEBODY: Terms = Terms::of(&[Person, Party]);
/// What somebody can have.
pub const DETAILS: Terms =
    Terms::of(&[Phone, Birth, NationalId, Passport, Licence, Bank, PersonName, Name, Address, Street, Postcode, Town]);

impl Label {
    /// Reads a key, which may end in a counter as `address_line_2` and `phones.0` do.
    pub fn of_key(key: &str) -> Self {
        // Anything else may be somebody's data, which must not linger.
        let is_plain = key.bytes().all(|b| b.is_ascii_lowercase() || b == b'_' || b == b'.');
        if is_plain { recent::label(key, Self::read_key) } else { Self::read_key(key) }
    }

    fn read_key(key: &str) -> Self {
        let counter = key.bytes().rev().take(4).take_while(|b| b.is_ascii_digit() || b"_-. ]#)".contains(b)).count();
        let whole = Self::ending(key);
        if counter == 0 || !whole.terms.is_empty() {
            return whole;
        }
        let label = Self::ending(&key[..key.len() - counter]);
        Self { is_numbered: label.is_numbered || key.ends_with('#'), ..label }
    }

    pub fn ending(text: &str) -> Self {
        let Some(mut label) = Self::last_phrase(text) else { return Self { start: text.len(), ..Self::default() } };
        let before = |label: &Self| Self::last_phrase(without_separator(&text[..label.start]));
        let mut owner = before(&label);
        if label.terms.has(Number)
            && let Some(numbered) = owner.filter(|owner| !owner.terms.has(Filler) || owner.terms.has(Bank))
        {
            label = Self { is_numbered: true, ..numbered };
            owner = before(&label);
        }
        // `customer_details` are the customer's.
        if label.has(Wrapper)
            && let Some(wrapped) = owner.filter(|owner| {
                owner.terms.has_any(const { Terms::of(&[Person, Party, Address, Passport, Purpose, Thing]) })
            })
        {
            label = wrapped;
            owner = before(&label);
        }
        // In `phone_home` and `nom_du_client` the owner comes last.
        if label.terms.has_any(const { Terms::of(&[Person, Party, Purpose]) }) && !label.terms.has_any(DETAILS) {
            let detail = owner.and_then(|word| if word.terms.has(Of) { before(&word) } else { Some(word) });
            if let Some(detail) = detail.filter(|detail| detail.terms.has_any(DETAILS) && !detail.terms.has(InProse)) {
                return Self { owner: label.terms, has_owner: true, ..detail };
            }
        }
        let front = &text[..label.start];
        let is_joined = front.strip_suffix(['_', '-', '.']).unwrap_or(front).ends_with(is_letter);
        let owner = owner.map(|owner| owner.terms).unwrap_or_default();
        Self { owner, has_owner: is_joined, ..label }
    }

    fn last_phrase(text: &str) -> Option<Self> {
        let (start, terms) = phrases::last(text)?;
        let is_upper_case = !text[start..].contains(char::is_lowercase);
        Some(Self { terms, start, is_upper_case, ..Self::default() })
    }

    pub fn has(&self, term: Term) -> bool {
        self.terms.has(term)
    }

    /// The kind of number or date that it names.
    pub fn kind(&self) -> Option<Kind> {
        let kind = KINDS.iter().find(|(term, _)| self.has(*term))?.1;
        // An "order id number" and a "software license number" are nobody's.
        let is_anothers =
            self.owner.has_any(const { Terms::of(&[Thing, Figure]) }) || (self.has(Id) && self.owner.has_any(SOMEBODY));
        (!self.has(Vague) || !is_anothers || self.owner.has(Bank)).then_some(kind)
    }

    /// Whether it is the `value` or the `number` that a caption beside it describes.
    pub fn takes_caption(&self) -> bool {
        self.has(Value) || (self.has(Number) && !self.has_owner)
    }

    /// Whether it names an id or a figure, and no personal data.
    pub fn names_a_figure(&self) -> bool {
        self.terms.has_any(const { Terms::of(&[Figure, Id]) })
    }
}

/// In a text that is still being written, the first label whose value may not be complete yet.
pub fn unsettled_from(text: &str) -> Option<usize> {
    const REACH: usize = 200;
    let line = text.trim_end().rfind('\n').map_or(0, |at| at + 1);
    let from = (line.max(text.len().saturating_sub(REACH))..text.len()).find(|at| text.is_char_boundary(*at))?;
    let mut word_ends = text[from..].match_indices(|c| !is_letter(c)).map(|(at, _)| from + at);
    word_ends.find(|end| {
        let label = Label::ending(&text[..*end]);
        let is_key = text[*end..].trim_start_matches(['"', '\'', '*']).starts_with([':', '=', '>']);
        // These values may start with letters. Digits are held back anyway.
        let has_letters = label.terms.has_any(const { Terms::of(&[Birth, NationalId, Passport, Licence]) });
        let is_clear = !label.has(Vague) && (!label.has(Acronym) || label.is_upper_case);
        (has_letters && is_clear) || (is_key && label.terms.has_any(DETAILS.with(const { Terms::of(&[Person]) })))
    })
}

/// Without what joins two words: a separator, the dot of an abbreviation, an index or a possessive.
fn without_separator(text: &str) -> &str {
    let text = text.strip_suffix(phrases::is_separator).unwrap_or(text);
    let index = text.bytes().rev().take(5).take_while(|b| b.is_ascii_digit() || b"[]".contains(b)).count();
    let indexed = &text[..text.len() - index];
    let text = if index > 0 { indexed.strip_suffix(['.', '_']).unwrap_or(indexed) } else { text };
    text.strip_suffix("'s").or(text.strip_suffix("’s")).unwrap_or(text)
}
