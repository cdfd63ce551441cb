//! What is kept of a value so that its copies can be found without it: keyed hashes, and how to compare.

use std::ops::Range;

use watchdesk_model::{Class, Word, search};
use zeroize::Zeroizing;

use super::words::{self, Anchor, WIDEST, WordKey};
use crate::{Fingerprint, FingerprintKey};

/// A value of an execution, or a part of one, whose copies must be masked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    /// With a shape, of the value in its [`Form`].
    pub fingerprint: Fingerprint,
    pub class: Class,
    pub kind: String,
    /// The whole value's, in bytes.
    pub length: usize,
    /// Without one, every stretch of whole words with that length is compared, which is slow.
    pub shape: Option<Shape>,
    /// Its copies are masked in a record's own ids and names too.
    pub in_names: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub anchor: Anchor,
    pub form: Form,
    /// How many words it has, or for a number how many digits.
    pub count: u32,
    /// A hash of all its words, since the anchor may cover only the first.
    pub check: u32,
    /// How many characters stand before its first word, and after its last.
    pub margins: (u32, u32),
}

/// What counts as a copy. Letter case and accents never matter, except to tell a name from a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// The same words and punctuation, in any spacing.
    Text,
    /// The same words, however they are joined.
    Name,
    /// One name of several, which ids and labels may hold by chance.
    NamePart,
    /// Such a name that is also an ordinary word.
    OrdinaryWord,
    /// A few digits, which mean the address only beside a town.
    Postcode,
    /// The same digits in any spacing.
    Number,
    /// The same, after any country code or trunk prefix.
    Phone,
}

impl Word for Form {
    const ALL: &'static [Self] =
        &[Self::Text, Self::Name, Self::NamePart, Self::OrdinaryWord, Self::Postcode, Self::Number, Self::Phone];

    fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Name => "name",
            Self::NamePart => "part",
            Self::OrdinaryWord => "word",
            Self::Postcode => "postcode",
            Self::Number => "number",
            Self::Phone => "phone",
        }
    }
}

impl Form {
    pub(super) fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::Phone)
    }

    /// Stored, so what it hashes must never change. For a number, `text` is its digits.
    pub(super) fn fingerprint(self, key: &FingerprintKey, text: &str) -> Fingerprint {
        let plain: Zeroizing<String> = Zeroizing::new(match self {
            Self::Number | Self::Phone => text.to_owned(),
            Self::Text => search::fold(text).chars().filter(|c| !c.is_whitespace() && *c != '+').collect(),
            _ => words::split(text).into_iter().map(|word| search::fold(&text[word]) + " ").collect(),
        });
        Fingerprint(key.hash(&["copy", self.as_str(), &plain]))
    }
}

impl Shape {
    /// `None` for a text without words.
    pub(super) fn of(text: &str, form: Form, key: WordKey) -> Option<Self> {
        if form.is_number() {
            let anchor = key.of_number(&text.as_bytes()[text.len().checked_sub(search::ENDING_DIGITS)?..]);
            return Some(Self { anchor, form, count: text.len() as u32, check: 0, margins: (0, 0) });
        }
        let words = key.words(text);
        let (start, end, count) = (words.ranges.first()?.start, words.ranges.last()?.end, words.ranges.len() as u32);
        let margin = |text: &str| if form == Form::Text { text.chars().count() as u32 } else { 0 };
        Some(Self {
            anchor: words.anchor(0, count.min(WIDEST))?,
            form,
            count,
            check: words.hash(0, count)?,
            margins: (margin(&text[..start]), margin(&text[end..])),
        })
    }

    /// The range of some words, with as much around them as the value has.
    pub(super) fn with_margins(&self, text: &str, words: Range<usize>) -> Range<usize> {
        let before = text[..words.start].chars().rev().take(self.margins.0 as usize).map(char::len_utf8);
        let after = text[words.end..].chars().take(self.margins.1 as usize).map(char::len_utf8);
        words.start - before.sum::<usize>()..words.end + after.sum::<usize>()
    }
}

impl Held {
    pub fn anchor(&self) -> Anchor {
        self.shape.map_or(Anchor::NONE, |shape| shape.anchor)
    }

    /// Equal for two that find the same copies, and mask them as strictly.
    pub(crate) fn identity(&self) -> (Anchor, Fingerprint, Class, bool) {
        (self.anchor(), self.fingerprint, self.class, self.in_names)
    }
}
