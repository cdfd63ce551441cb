//! A word's key in the lexicon: a hash that ignores case and accents. The build script uses this file too.

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// A slot of the lexicon holds a key's fingerprint, then the number of its set of tags. An empty slot has number 0.
pub const SLOT_BYTES: usize = 6;

/// FNV-1a, which can be fed while the text is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of(word: &str) -> Self {
        let mut key = Self::EMPTY;
        fold(word, |letter| key = key.with(letter.into()));
        key
    }

    pub fn with(self, folded_letter: u64) -> Self {
        Self((self.0 ^ folded_letter).wrapping_mul(0x0100_0000_01b3))
    }

    /// The key of the phrase in which this word stands before `rest`.
    pub fn before(self, rest: Self) -> Self {
        self.with(rest.0.rotate_left(29))
    }

    pub fn fingerprint(self) -> [u8; 4] {
        ((self.0 ^ (self.0 >> 32)) as u32).to_le_bytes()
    }

    /// Where the search for it starts.
    pub fn slot(self, slots: usize) -> usize {
        (((self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * slots as u64) >> 32) as usize
    }
}

/// Gives the word's letters in lower case and without accents.
pub fn fold(word: &str, mut push: impl FnMut(char)) {
    for letter in word.chars() {
        if letter.is_ascii() {
            push(letter.to_ascii_lowercase());
            continue;
        }
        for lower in letter.to_lowercase() {
            decompose_canonical(lower, |base| match base {
                'ø' => push('o'),
                'ł' => push('l'),
                'đ' | 'ð' => push('d'),
                'ı' => push('i'),
                'ß' => "ss".chars().for_each(&mut push),
                'æ' => "ae".chars().for_each(&mut push),
                'œ' => "oe".chars().for_each(&mut push),
                _ if is_combining_mark(base) => {}
                _ => push(base),
            });
        }
    }
}
