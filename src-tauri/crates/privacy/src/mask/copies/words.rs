//! Splits text into words, and hashes any run of them in constant time.

use std::ops::Range;

use siphasher::sip::SipHasher13;
use unicode_normalization::char::is_combining_mark;
use watchdesk_model::search;

use crate::FingerprintKey;

/// An anchor covers at most this many of a value's first words.
pub const WIDEST: u32 = 6;
/// In place of a width, in the anchor of a number.
pub const NUMBER: u32 = WIDEST + 1;
/// Any odd number would do: the words' own hashes are keyed.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A short keyed hash that says where a value may stand: of its first words, or of a number's last digits.
/// Anchors sort by their width.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Anchor(pub i64);

impl Anchor {
    /// Of the values that have no [`super::Shape`], and may stand anywhere.
    pub const NONE: Self = Self(0);

    fn new(width: u32, hash: u32) -> Self {
        Self((i64::from(width) << u32::BITS) | i64::from(hash))
    }

    pub(super) fn width(self) -> u32 {
        (self.0 >> u32::BITS) as u32
    }

    /// The least anchor that is wider than this one.
    pub fn next_width(self) -> Self {
        Self::new(self.width() + 1, 0)
    }
}

/// As search reads them: in a script without spaces, each character is one.
pub fn split(text: &str) -> Vec<Range<usize>> {
    if text.is_ascii() {
        let (mut words, mut start) = (Vec::with_capacity(text.len().min(1 << 16) / 5 + 1), 0);
        for word in text.as_bytes().split(|b| !b.is_ascii_alphanumeric()) {
            if !word.is_empty() {
                words.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
        return words;
    }
    let (mut words, mut start) = (Vec::new(), None);
    for (at, c) in text.char_indices() {
        let is_alone = !c.is_ascii() && search::is_unspaced(c);
        if c.is_ascii_alphanumeric() || (!c.is_ascii() && !is_alone && (c.is_alphanumeric() || is_combining_mark(c))) {
            start.get_or_insert(at);
            continue;
        }
        if let Some(start) = start.take() {
            words.push(start..at);
        }
        if is_alone {
            words.push(at..at + c.len_utf8());
        }
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

/// Many times cheaper than a fingerprint, and as useless without the key.
#[derive(Clone, Copy)]
pub struct WordKey(SipHasher13);

impl WordKey {
    pub fn new(key: &FingerprintKey) -> Self {
        Self(SipHasher13::new_with_key(&key.hash(&["words"])))
    }

    pub fn of_number(self, ending: &[u8]) -> Anchor {
        Anchor::new(NUMBER, self.0.hash(ending) as u32)
    }

    pub fn words(self, text: &str) -> Words {
        let (ranges, lower) = (split(text), text.to_ascii_lowercase());
        let (mut sums, mut sum) = (Vec::with_capacity(ranges.len() + 1), 0_u64);
        sums.push(sum);
        for range in &ranges {
            let word = &lower[range.clone()];
            let hash =
                if word.is_ascii() { self.0.hash(word.as_bytes()) } else { self.0.hash(search::fold(word).as_bytes()) };
            sum = sum.wrapping_mul(BASE).wrapping_add(hash);
            sums.push(sum);
        }
        Words { ranges, sums }
    }
}

pub struct Words {
    pub ranges: Vec<Range<usize>>,
    /// The polynomial hash of the first so many words.
    sums: Vec<u64>,
}

impl Words {
    /// Of `count` words, whatever their letter case and accents, and whatever stands between them.
    pub fn hash(&self, first: usize, count: u32) -> Option<u32> {
        let all = self.sums.get(first + count as usize)?;
        Some((all.wrapping_sub(self.sums[first].wrapping_mul(BASE.wrapping_pow(count))) >> u32::BITS) as u32)
    }

    pub fn anchor(&self, first: usize, width: u32) -> Option<Anchor> {
        self.hash(first, width).map(|hash| Anchor::new(width, hash))
    }

    /// Calls `each` with the anchor of every run of `width` words, and its first word.
    pub fn each_anchor(&self, width: u32, mut each: impl FnMut(Anchor, usize)) {
        let power = BASE.wrapping_pow(width);
        for first in 0..self.sums.len().saturating_sub(width as usize) {
            let hash = self.sums[first + width as usize].wrapping_sub(self.sums[first].wrapping_mul(power));
            each(Anchor::new(width, (hash >> u32::BITS) as u32), first);
        }
    }
}

/// Tells most other anchors from these without a look-up.
pub struct AnchorFilter(Vec<u64>);

impl AnchorFilter {
    pub fn new(anchors: impl ExactSizeIterator<Item = Anchor>) -> Self {
        let mut filter = Self(vec![0; anchors.len().next_power_of_two()]);
        for anchor in anchors {
            let (index, bit) = filter.place(anchor);
            filter.0[index] |= bit;
        }
        filter
    }

    fn place(&self, Anchor(anchor): Anchor) -> (usize, u64) {
        ((anchor >> 6) as usize & (self.0.len() - 1), 1 << (anchor & 63))
    }

    pub fn may_hold(&self, anchor: Anchor) -> bool {
        let (index, bit) = self.place(anchor);
        self.0[index] & bit != 0
    }
}
