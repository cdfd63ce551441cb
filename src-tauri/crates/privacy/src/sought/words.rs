//! Words as they are compared: without letter case, and with and without accents.

use std::ops::Range;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const DASHES: [char; 5] = ['-', '\u{2010}', '\u{2012}', '\u{2013}', '\u{2212}'];

pub struct Word {
    pub range: Range<usize>,
    /// Without letter case.
    pub folded: String,
    /// Without accents either.
    pub bare: String,
}

impl Word {
    pub fn is_number(&self) -> bool {
        self.bare.bytes().all(|b| b.is_ascii_digit())
    }
}

/// In a script without spaces, each character is a word.
pub fn of(text: &str) -> Vec<Word> {
    let is_unspaced = |c: char| ('\u{2e80}'..='\u{9fff}').contains(&c);
    let (mut ranges, mut goes_on) = (Vec::<Range<usize>>::new(), false);
    for (at, c) in text.char_indices().filter(|(_, c)| c.is_alphanumeric() || is_combining_mark(*c)) {
        match ranges.last_mut().filter(|last| last.end == at && goes_on && !is_unspaced(c)) {
            Some(last) => last.end += c.len_utf8(),
            None => ranges.push(at..at + c.len_utf8()),
        }
        goes_on = !is_unspaced(c);
    }
    let word = |range: Range<usize>| {
        // Turkish has two kinds of i, and a change of case outside Turkey mixes them up.
        let folded: String = text[range.clone()].nfd().default_case_fold().collect();
        Word { folded: folded.replace("i\u{307}", "i").replace('ı', "i"), bare: squeezed(&text[range.clone()]), range }
    };
    ranges.into_iter().map(word).collect()
}

/// What stands before the word at `at`, or after the last one.
pub fn gap<'a>(text: &'a str, words: &[Word], at: usize) -> &'a str {
    let start = at.checked_sub(1).map_or(0, |before| words[before].range.end);
    &text[start..words.get(at).map_or(text.len(), |word| word.range.start)]
}

/// Only the letters and digits, without case or accents.
pub fn squeezed(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_alphanumeric() {
            bare.push(c.to_ascii_lowercase());
        } else if !c.is_ascii() {
            let letters = std::iter::once(c).nfkd().default_case_fold().nfkd();
            let letters = letters.filter(|c| c.is_alphanumeric() && !is_combining_mark(*c));
            bare.extend(letters.map(|c| if c == 'ı' { 'i' } else { c }));
        }
    }
    bare
}

/// Whether this only spaces out a number.
pub fn is_separator(gap: &str, may_have_plus: bool) -> bool {
    let fits = |c: char| c.is_whitespace() || DASHES.contains(&c) || "./()".contains(c) || (may_have_plus && c == '+');
    gap.chars().count() <= 3 && gap.chars().all(fits)
}

/// A gap without what stands for a space in prose, a URL or a file's name.
pub fn punctuation(gap: &str) -> String {
    let marks = gap.chars().filter(|c| !c.is_whitespace() && !DASHES.contains(c) && !"+_".contains(*c));
    marks.map(|c| if c == '’' { '\'' } else { c }).collect()
}

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}
