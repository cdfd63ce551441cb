//! A text as a row of words, each with its shape and its tags. This is the only pass over all of its bytes.

use std::ops::Range;

use super::key::{Key, fold};
use super::lexicon;
use super::tags::Tags;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lower,
    /// `Maria`, and `McLeod`.
    Title,
    Upper,
    /// One capital.
    Initial,
    /// It starts with a digit: `12`, `12b`, `5th`.
    Number,
    /// `userName`, `sha256`.
    Code,
}

/// What stands between two words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Space,
    Hyphen,
    Apostrophe,
    Slash,
    Dot,
    Comma,
    /// Also `=`, and with quotes or Markdown around it.
    Colon,
    Line,
    Other,
}

#[derive(Debug, Clone, Copy)]
struct Word {
    start: usize,
    end: usize,
    key: Key,
    tags: Tags,
    shape: Shape,
}

/// Its methods take a word's position, and answer for one past the end as for a word that is nothing.
pub struct Words<'a> {
    pub text: &'a str,
    words: Vec<Word>,
    /// The tags that make a word an ordinary one in the languages that the text seems to be in.
    pub ordinary: Tags,
    /// Likewise for function words: articles, pronouns, prepositions.
    pub function: Tags,
    /// It is prose in one case throughout, so a word's case says nothing.
    pub is_caseless: bool,
    is_english: bool,
    /// It is in a language of which the lists hold few words, so an unlisted word need be no name.
    pub has_unlisted_words: bool,
}

impl<'a> Words<'a> {
    /// Most strings are keys and ids. With nothing between words, they are not worth splitting.
    pub fn of(text: &'a str) -> Self {
        let may_be_prose = text.contains(' ') || text.contains(',') || text.contains('\n') || !text.is_ascii();
        Self::with(text, if may_be_prose { split(text) } else { Vec::new() })
    }

    pub(super) fn of_any(text: &'a str) -> Self {
        Self::with(text, split(text))
    }

    fn with(text: &'a str, words: Vec<Word>) -> Self {
        let (mut english, mut german, mut foreign, mut titles, mut seen) = (0, 0, 0, 0, Tags::empty());
        for word in &words {
            let is_title = word.shape == Shape::Title;
            titles += usize::from(is_title);
            if !word.tags.intersects(Tags::FUNCTION | Tags::UNLISTED_LANGUAGE) {
                continue;
            }
            // `Dan`, `Ben` and `y` say nothing of the language.
            let says_nothing = word.end - word.start == 1 || (is_title && word.tags.intersects(Tags::ANY_GIVEN));
            let tags = if says_nothing { Tags::empty() } else { word.tags };
            english += usize::from(tags & Tags::FUNCTION == Tags::ENGLISH_FUNCTION);
            german += usize::from(tags & Tags::FUNCTION == Tags::GERMAN_FUNCTION);
            foreign += usize::from(tags & Tags::FUNCTION == Tags::FOREIGN_FUNCTION);
            seen |= tags;
        }
        // With no sign of any language, it may be in each.
        let mut ordinary = Tags::ENGLISH | Tags::ENGLISH_FUNCTION;
        if german * 4 >= english.max(foreign) {
            ordinary |= Tags::GERMAN_NOUN | Tags::FOREIGN | Tags::GERMAN_FUNCTION;
        }
        if foreign * 4 >= english {
            ordinary |= Tags::FOREIGN | Tags::FOREIGN_FUNCTION;
        }
        let has_unlisted_words = ordinary.contains(Tags::FOREIGN) && seen.contains(Tags::UNLISTED_LANGUAGE);
        let is_english = !has_unlisted_words && (!ordinary.contains(Tags::FOREIGN) || german + foreign == 0);
        // A phone's keyboard gives the first word a capital.
        let has_opener = words.len() > 3 && words[0].shape == Shape::Title && words[0].tags.contains(Tags::FREQUENT);
        let is_caseless = titles == usize::from(has_opener && is_english) && seen.intersects(Tags::FUNCTION);
        Self { text, words, ordinary, function: ordinary & Tags::FUNCTION, is_caseless, is_english, has_unlisted_words }
    }

    pub(super) fn count(&self) -> usize {
        self.words.len()
    }

    /// Skips the words in lower case that have none of these tags.
    pub(super) fn next_notable(&self, from: usize, any_of: Tags) -> Option<usize> {
        let is_notable = |word: &Word| word.shape != Shape::Lower || word.tags.intersects(any_of);
        self.words.get(from..)?.iter().position(is_notable).map(|at| from + at)
    }

    pub(super) fn is_english(&self) -> bool {
        self.is_english
    }

    pub(super) fn range(&self, first: usize, last: usize) -> Range<usize> {
        self.words[first].start..self.words[last].end
    }

    pub(super) fn word(&self, at: usize) -> &'a str {
        self.words.get(at).map_or("", |word| &self.text[word.start..word.end])
    }

    /// In lower case and without accents.
    pub(super) fn folded(&self, at: usize) -> String {
        let mut folded = String::with_capacity(self.word(at).len());
        fold(self.word(at), |letter| folded.push(letter));
        folded
    }

    pub(super) fn shape(&self, at: usize) -> Shape {
        self.words.get(at).map_or(Shape::Code, |word| word.shape)
    }

    pub(super) fn is_capitalised(&self, at: usize) -> bool {
        matches!(self.shape(at), Shape::Title | Shape::Upper | Shape::Initial)
    }

    pub(super) fn tags(&self, at: usize) -> Tags {
        self.words.get(at).map_or(Tags::empty(), |word| word.tags)
    }

    pub(super) fn has(&self, at: usize, any_of: Tags) -> bool {
        self.tags(at).intersects(any_of)
    }

    /// The tags of these words as one entry of the lists.
    pub(super) fn phrase(&self, first: usize, last: usize) -> Tags {
        if first == last {
            return self.tags(first);
        }
        if first > last || last - first > 2 || !self.has(last, Tags::ENDS_PHRASE) {
            return Tags::empty();
        }
        let keys = (first..=last).rev().map(|at| self.words[at].key);
        keys.reduce(|rest, word| word.before(rest)).map_or(Tags::empty(), lexicon::tags)
    }

    /// The tags of the word and of the phrases that end with it.
    pub(super) fn ending_at(&self, last: usize) -> Tags {
        let mut tags = self.tags(last);
        if tags.contains(Tags::ENDS_PHRASE) {
            let mut key = self.words[last].key;
            for at in (last.saturating_sub(2)..last).rev() {
                key = self.words[at].key.before(key);
                tags |= lexicon::tags(key);
            }
        }
        tags
    }

    /// The first word of the longest phrase that ends at `last` and has one of these tags.
    pub(super) fn phrase_start(&self, last: usize, any_of: Tags) -> Option<usize> {
        if !self.has(last, Tags::ENDS_PHRASE) {
            return self.has(last, any_of).then_some(last);
        }
        (last.saturating_sub(2)..=last).find(|&first| self.phrase(first, last).intersects(any_of))
    }

    /// The word's stem before its longest ending that has one of these tags, and that ending's tags.
    pub(super) fn ending(&self, at: usize, any_of: Tags) -> Option<(&'a str, Tags)> {
        let word = self.word(at);
        let cuts = (word.len().saturating_sub(10).max(2)..word.len().saturating_sub(2))
            .filter_map(|cut| word.split_at_checked(cut));
        cuts.map(|(stem, ending)| (stem, lexicon::tags(Key::of(ending)))).find(|(_, tags)| tags.intersects(any_of))
    }

    /// The text between the word and the one before it.
    pub(super) fn between(&self, at: usize) -> &'a str {
        let end = |word: &Word| word.end;
        let from = if at == 0 { 0 } else { self.words.get(at - 1).map_or(self.text.len(), end) };
        &self.text[from..self.words.get(at).map_or(self.text.len(), |word| word.start)]
    }

    /// What stands before the word.
    #[inline]
    pub(super) fn gap(&self, at: usize) -> Gap {
        if at == 0 || at >= self.words.len() {
            return Gap::Other;
        }
        match &self.text.as_bytes()[self.words[at - 1].end..self.words[at].start] {
            b" " => Gap::Space,
            other => other_gap(other),
        }
    }

    /// Whether these words are part of an identifier, a path, an address on the net or a call.
    pub(super) fn is_in_code(&self, first: usize, last: usize) -> bool {
        let (before, after) = (self.between(first), self.between(last + 1));
        let (has_before, has_after) = (first > 0, last + 1 < self.count());
        before.ends_with(['_', '/', '\\', '$', '#', '%', '`', '+', '<', '&'])
            || before.ends_with("::")
            || before.ends_with("--")
            || (has_before && matches!(before, "." | "@" | "-" | "->") && self.word(first - 1).len() > 2)
            || after.starts_with(['_', '@', '(', '[', '=', '`', '+', '{'])
            || after.starts_with("::")
            || after.starts_with(" = ")
            || after.starts_with(" {")
            || (has_after && matches!(after, "." | "/" | "\\" | "-"))
    }
}

fn other_gap(between: &[u8]) -> Gap {
    match between {
        b"  " | b"\xc2\xa0" => Gap::Space,
        // The long ones are the hyphen that does not break, and the curly apostrophe.
        b"-" | b"\xe2\x80\x91" => Gap::Hyphen,
        b"'" | b"\xe2\x80\x99" | b"\\'" => Gap::Apostrophe,
        b"/" => Gap::Slash,
        b"." | b". " => Gap::Dot,
        b"," | b", " | b"., " | b" , " | b",  " => Gap::Comma,
        b"\n" | b".\n" => Gap::Line,
        b": " => Gap::Colon,
        long if long.len() > 40 => Gap::Other,
        other => {
            let is_layout = |b: &u8| matches!(b, b' ' | b'\t' | b'\r' | b'\n' | b'\\' | b'n' | b'r');
            let is_sign = |b: &u8| matches!(b, b':' | b'=');
            let is_around_sign = |b: &u8| is_layout(b) || is_sign(b) || matches!(b, b'"' | b'\'' | b'*' | b'[');
            let breaks = || other.contains(&b'\n') || other.windows(2).any(|pair| pair == b"\\n");
            if other.iter().any(is_sign) && other.iter().all(is_around_sign) {
                Gap::Colon
            } else if other.iter().all(|b| is_layout(b) || matches!(b, b',' | b'.' | b'>')) && breaks() {
                Gap::Line
            } else {
                Gap::Other
            }
        }
    }
}

/// The length of the letter at this byte, if it is of a script that has capitals, and whether it is one.
fn wide_letter(text: &str, at: usize) -> Option<(usize, bool)> {
    let letter = text.get(at..)?.chars().next()?;
    let is_cased =
        matches!(letter, 'ª' | 'º' | 'À'..='ɏ' | '\u{300}'..='\u{52f}' | 'Ḁ'..='ỿ') && !matches!(letter, '×' | '÷');
    is_cased.then(|| (letter.len_utf8(), letter.is_uppercase()))
}

/// Nearly every word is of small ASCII letters, after at most one capital.
fn plain_word(bytes: &[u8], start: usize) -> Option<Word> {
    let first = bytes[start];
    if !first.is_ascii_alphabetic() {
        return None;
    }
    let (mut key, mut end) = (Key::EMPTY.with((first | 0x20).into()), start + 1);
    while let Some(&byte) = bytes.get(end) {
        if !byte.is_ascii_lowercase() {
            if byte != b' ' && (byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
                return None;
            }
            break;
        }
        (key, end) = (key.with(byte.into()), end + 1);
    }
    let shape = match end - start {
        33.. => Shape::Code,
        _ if first.is_ascii_lowercase() => Shape::Lower,
        1 => Shape::Initial,
        _ => Shape::Title,
    };
    Some(Word { start, end, key, tags: Tags::empty(), shape })
}

fn split(text: &str) -> Vec<Word> {
    let bytes = text.as_bytes();
    let mut words = Vec::with_capacity(bytes.len().min(1 << 16) / 5);
    let mut at = 0;
    while at < bytes.len() {
        if let Some(word) = plain_word(bytes, at) {
            at = word.end + usize::from(bytes.get(word.end) == Some(&b' '));
            words.push(word);
            continue;
        }
        let start = at;
        let (mut key, mut capitals, mut digits, mut wide_bytes, mut starts_capital) = (Key::EMPTY, 0, 0, 0, false);
        while at < bytes.len() {
            let byte = bytes[at];
            let (length, is_capital) = match byte {
                b'a'..=b'z' => {
                    (key, at) = (key.with(byte as u64), at + 1);
                    continue;
                }
                b'0'..=b'9' => {
                    (key, at, digits) = (key.with(byte as u64), at + 1, digits + 1);
                    continue;
                }
                b'A'..=b'Z' => (1, true),
                0xc2.. => match wide_letter(text, at) {
                    Some(letter) => letter,
                    None => break,
                },
                _ => break,
            };
            key = key.with((byte | 0x20) as u64);
            starts_capital |= is_capital && at == start;
            capitals += is_capital as usize;
            wide_bytes += length - 1;
            at += length;
        }
        if at == start {
            // The letter of `\n` belongs to no word.
            at += if bytes[at] == b'\\' && matches!(bytes.get(at + 1), Some(b'n' | b'r' | b't')) { 2 } else { 1 };
            continue;
        }
        let letters = at - start - wide_bytes;
        let shape = match capitals {
            _ if bytes[start] <= b'9' => Shape::Number,
            _ if digits > 0 || letters > 32 => Shape::Code,
            0 => Shape::Lower,
            1 if letters == 1 => Shape::Initial,
            1 if starts_capital => Shape::Title,
            _ if capitals == letters || (wide_bytes > 0 && capitals + 1 == letters) => Shape::Upper,
            2 if has_name_prefix(&text[start..at]) => Shape::Title,
            _ => Shape::Code,
        };
        let key = if wide_bytes == 0 { key } else { Key::of(&text[start..at]) };
        words.push(Word { start, end: at, key, tags: Tags::empty(), shape });
        at += usize::from(bytes.get(at) == Some(&b' '));
    }
    // Of the words with mixed case or digits, only a few such as `GmbH` are listed.
    for word in words.iter_mut().filter(|word| word.shape != Shape::Code || word.end - word.start <= 5) {
        word.tags = lexicon::tags(word.key);
    }
    words
}

fn has_name_prefix(word: &str) -> bool {
    let rest = |prefix| word.strip_prefix(prefix).filter(|rest| rest.starts_with(char::is_uppercase));
    rest("Mc").is_some()
        || (["Mac", "De", "Di", "Du", "La", "Le", "Van", "Fitz", "Jo"].into_iter().any(|prefix| rest(prefix).is_some())
            && lexicon::tags(Key::of(word)).intersects(Tags::NAME))
}
