//! Finds further copies of values that are protected somewhere in the same execution.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use watchdesk_model::Class;
use zeroize::Zeroizing;

use super::Held;
use super::values::{SHORTEST_COPY, Spreading};
use crate::detect::Hit;
use crate::{Fingerprint, FingerprintKey};

pub trait Finder {
    /// With `whole_words`, a copy inside a longer word is left alone.
    fn find(&self, text: &str, whole_words: bool) -> Vec<Hit>;

    /// The class of a stored value with this fingerprint.
    fn held_class(&self, _fingerprint: &str) -> Option<Class> {
        None
    }
}

fn is_boundary(text: &str, at: usize) -> bool {
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || ('À'..='ӿ').contains(&c));
    text.is_char_boundary(at) && !(is_letter(text[..at].chars().next_back()) && is_letter(text[at..].chars().next()))
}

fn hit(text: &str, range: Range<usize>, class: Class, kind: &str) -> Hit {
    Hit { value: text[range.clone()].to_owned(), range, kind: kind.to_owned(), class, spreads: false }
}

/// The text, and the same words with other spaces between them or in other letter case.
fn spellings(text: &str) -> impl Iterator<Item = Zeroizing<String>> {
    const LONGEST: usize = 200;
    let words: Vec<_> = if text.len() <= LONGEST { text.split_whitespace().collect() } else { Vec::new() };
    let spaces = if words.len() > 1 { &[" ", "\u{a0}", "\n", "+", ""][..] } else { &[] };
    // The searcher itself ignores case only in ASCII.
    let cases = (text.len() <= LONGEST && !text.is_ascii()).then(|| [text.to_uppercase(), text.to_lowercase()]);
    let others = spaces.iter().map(move |space| words.join(space)).chain(cases.into_iter().flatten());
    let others = others.filter(move |other| other != text);
    std::iter::once(text.to_owned()).chain(others.filter(|other| other.len() >= SHORTEST_COPY)).map(Zeroizing::new)
}

/// Values that are known in clear: found anywhere as written, and as whole words in other letter case.
pub struct Copies {
    searcher: Option<AhoCorasick>,
    values: Vec<(Zeroizing<String>, Class, String)>,
}

impl Copies {
    pub fn new(spreading: &[Spreading]) -> Self {
        let each =
            |one: &Spreading| spellings(&one.text).map(|text| (text, one.class, one.kind.clone())).collect::<Vec<_>>();
        let values: Vec<_> = spreading.iter().flat_map(each).collect();
        let build = || {
            let texts = values.iter().map(|(text, ..)| text.as_bytes());
            // The default, a DFA, takes quadratic time to build from a long repetitive value.
            let is_long = texts.clone().any(|text| text.len() > 256);
            AhoCorasick::builder()
                .kind(is_long.then_some(AhoCorasickKind::NoncontiguousNFA))
                .ascii_case_insensitive(true)
                .build(texts)
                .expect("a document is within the automaton's size")
        };
        Self { searcher: (!values.is_empty()).then(build), values }
    }
}

impl Finder for Copies {
    fn find(&self, text: &str, whole_words: bool) -> Vec<Hit> {
        let mut hits: Vec<Hit> = Vec::new();
        for found in self.searcher.iter().flat_map(|searcher| searcher.find_overlapping_iter(text)) {
            let (value, class, kind) = &self.values[found.pattern()];
            let is_word = || is_boundary(text, found.start()) && is_boundary(text, found.end());
            if !((!whole_words && text[found.range()] == **value) || is_word()) {
                continue;
            }
            // A repetitive value overlaps itself at every position, so such hits are joined here.
            match hits.last_mut().filter(|last| last.range.contains(&found.start()) && last.class == *class) {
                Some(last) => last.range.end = found.end(),
                None => hits.push(Hit { range: found.range(), ..hit(text, 0..0, *class, kind) }),
            }
        }
        hits.into_iter().map(|one| hit(text, one.range, one.class, &one.kind)).collect()
    }
}

/// Values that are only stored, and so sealed: whole words of the right length are compared by fingerprint.
pub struct HeldCopies<'a> {
    key: &'a FingerprintKey,
    lengths: BTreeSet<usize>,
    values: HashMap<Fingerprint, Held>,
}

impl<'a> HeldCopies<'a> {
    pub fn new(key: &'a FingerprintKey, mut held: Vec<Held>) -> Self {
        held.sort_by_key(|held| held.class);
        let lengths = held.iter().map(|held| held.length).collect();
        Self { key, lengths, values: held.into_iter().map(|held| (held.fingerprint, held)).collect() }
    }
}

impl Finder for HeldCopies<'_> {
    fn find(&self, text: &str, _: bool) -> Vec<Hit> {
        let starts = text.char_indices().filter(|(at, c)| !c.is_whitespace() && is_boundary(text, *at));
        let ranges =
            starts.flat_map(|(at, _)| self.lengths.range(..=text.len() - at).map(move |length| at..at + length));
        let words =
            ranges.filter(|range| is_boundary(text, range.end) && !text[..range.end].ends_with(char::is_whitespace));
        let copies = words.filter_map(|range| {
            let held = self.values.get(&self.key.fingerprint(&text[range.clone()]))?;
            Some(hit(text, range, held.class, &held.kind))
        });
        copies.collect()
    }

    fn held_class(&self, fingerprint: &str) -> Option<Class> {
        self.values.get(&Fingerprint::from_hex(fingerprint)?).map(|held| held.class)
    }
}
