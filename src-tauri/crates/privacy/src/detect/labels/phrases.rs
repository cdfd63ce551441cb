//! Finds the phrase of the vocabulary with which a text ends.
//!
//! A label stands before its value, so it is read backwards, and an unknown word is given up after a few letters.

use std::sync::LazyLock;

use super::vocabulary::{PHRASES, Term};

/// A set of meanings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Terms(u64);

impl Terms {
    pub const fn of(terms: &[Term]) -> Self {
        match terms {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    pub fn has(self, term: Term) -> bool {
        self.0 & 1 << term as u8 != 0
    }

    pub fn has_any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn with(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

#[derive(Default)]
struct Node {
    /// The next node for each letter from a to z. The root is no node's next, so 0 stands for none.
    letters: [u16; 26],
    others: Vec<(char, u16)>,
    terms: Terms,
    /// A separator may come next.
    gap: bool,
}

/// The phrases, last letter first.
static TRIE: LazyLock<Vec<Node>> = LazyLock::new(|| {
    let mut nodes = vec![Node::default()];
    for (terms, phrases) in PHRASES {
        for phrase in phrases.split(", ") {
            let mut at = 0;
            for c in phrase.chars().rev().map(fold) {
                if c == ' ' {
                    nodes[at].gap = true;
                } else if let Some(next) = nodes[at].step(c) {
                    at = next;
                } else {
                    let new = nodes.len();
                    nodes[at].add(c, new);
                    nodes.push(Node::default());
                    at = new;
                }
            }
            nodes[at].terms = nodes[at].terms.with(Terms::of(terms));
        }
    }
    nodes
});

impl Node {
    fn add(&mut self, c: char, next: usize) {
        let next = u16::try_from(next).expect("the vocabulary is small");
        match c {
            'a'..='z' => self.letters[c as usize - 'a' as usize] = next,
            _ => self.others.push((c, next)),
        }
    }

    fn step(&self, c: char) -> Option<usize> {
        let next = match c {
            'a'..='z' => self.letters[c as usize - 'a' as usize],
            _ => self.others.iter().find(|(other, _)| *other == c)?.1,
        };
        (next != 0).then_some(next.into())
    }
}

/// In lower case and without its accent.
fn fold(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    let mut base = None;
    unicode_normalization::char::decompose_canonical(c, |part| base = base.or(Some(part)));
    match base.unwrap_or(c).to_lowercase().next().unwrap_or(c) {
        'ł' => 'l',
        'ø' => 'o',
        'ı' => 'i',
        'ς' => 'σ',
        other => other,
    }
}

pub fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '_' | '-' | '.' | '/' | '\'' | '’' | '[' | '\u{a0}')
}

/// A letter of a script that puts spaces between words.
pub fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || (('À'..'\u{2000}').contains(&c) && c.is_alphabetic())
}

/// Where the longest phrase at the end of `text` starts, and what it means.
pub fn last(text: &str) -> Option<(usize, Terms)> {
    last_within(text, 2)
}

/// What `text` means as a whole.
pub fn meaning(text: &str) -> Terms {
    last_within(text, 0).filter(|(start, _)| *start == 0).map(|(_, terms)| terms).unwrap_or_default()
}

/// A phrase may start inside a word if up to `joins` known words make up the rest of it.
fn last_within(text: &str, joins: u8) -> Option<(usize, Terms)> {
    const SHORTEST_JOINED: usize = 4;
    let trie = &**TRIE;
    let (mut node, mut longest, mut in_gap) = (&trie[0], None, false);
    for (at, c) in text.char_indices().rev() {
        if node.gap && !in_gap && is_separator(c) {
            in_gap = true;
            continue;
        }
        let Some(next) = node.step(fold(c)) else { break };
        (node, in_gap) = (&trie[next], false);
        if node.terms.is_empty() {
            continue;
        }
        let before = &text[..at];
        let starts_word = !before.ends_with(is_letter) || (c.is_uppercase() && starts_camel_word(before, &text[at..]));
        let is_joined = || {
            let is_long = text.len() - at >= SHORTEST_JOINED || matches!(&text[at..], "nr" | "id");
            joins > 0 && is_long && last_within(before, joins - 1).is_some_and(|(start, _)| at - start >= 3)
        };
        if starts_word || is_joined() {
            longest = Some((at, node.terms));
        }
    }
    longest
}

/// As `Name` does in `userName` and in `DOBName`.
fn starts_camel_word(before: &str, word: &str) -> bool {
    before.ends_with(char::is_lowercase) || word.chars().nth(1).is_some_and(char::is_lowercase)
}
