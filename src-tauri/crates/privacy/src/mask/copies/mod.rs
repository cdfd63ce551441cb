//! Finds further copies of values that are protected somewhere in the same execution.
//!
//! A value in clear is first turned into what the store would hold of it, so the order of arrival does not matter.

mod finding;
mod held;
pub(crate) mod spellings;
mod surroundings;
mod words;

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use finding::{HeldCopies, StoredAnchors, Survey};
pub use held::{Form, Held, Shape};
pub use surroundings::Field;
use watchdesk_model::fields::Role;
use watchdesk_model::{Class, search};
pub use words::Anchor;
use words::WordKey;
use zeroize::Zeroizing;

use super::values::{Reach, Spreading};
use super::view;
use crate::FingerprintKey;
use crate::detect::Hit;

/// More would not make a search any more selective.
const MOST_TERMS: usize = 6;

pub trait Finder {
    fn find(&self, text: &str, field: Field) -> Vec<Hit>;
}

fn hit(text: &str, range: Range<usize>, class: Class, kind: &str) -> Hit {
    Hit { value: text[range.clone()].to_owned(), range, kind: kind.to_owned(), class, spreads: false, by_rule: false }
}

/// One spelling of a value that is known in clear.
pub struct Sought {
    pub text: Zeroizing<String>,
    pub held: Held,
    /// Of the value.
    pub variant: String,
}

impl Sought {
    pub fn is_number(&self) -> bool {
        self.held.shape.is_some_and(|shape| shape.form.is_number())
    }

    /// Terms of the search index that every copy has, even with masks in place of `gaps`.
    pub fn terms(&self, gaps: &[Hit]) -> Vec<String> {
        if self.is_number() {
            return vec![search::ending_term(&self.text.as_bytes()[self.text.len() - search::ENDING_DIGITS..])];
        }
        let (mut terms, mut from) = (Vec::new(), 0);
        for gap in gaps.iter().map(|gap| gap.range.clone()).chain(std::iter::once(self.text.len()..0)) {
            search::words(&self.text[from..gap.start], |word| terms.push(word.to_owned()));
            from = gap.end;
        }
        let rarity = |term: &String| std::cmp::Reverse((term.contains(|c: char| c.is_ascii_digit()), term.len()));
        terms.sort_by_key(rarity);
        terms.truncate(MOST_TERMS);
        terms
    }
}

/// A value's class, kind and reach.
type Protection = (Class, String, Reach);

/// Values that are known in clear: found as held ones are, and some also inside longer words.
#[derive(Default)]
pub struct Copies<'a> {
    pub sought: Vec<Sought>,
    as_words: Option<HeldCopies<'a>>,
    as_written: Option<(AhoCorasick, Vec<Protection>)>,
}

impl<'a> Copies<'a> {
    pub fn new(key: &'a FingerprintKey, spreading: &[Spreading], is_allowed: impl Fn(&str) -> bool) -> Self {
        if spreading.is_empty() {
            return Self::default();
        }
        let (word_key, mut sought, mut seen) = (WordKey::new(key), Vec::new(), HashSet::new());
        for Spreading { text: value, class, kind, variant, has_stand_ins, reach } in spreading {
            let mut spellings =
                if *has_stand_ins { vec![(value.to_string(), Form::Text)] } else { spellings::of(value, kind) };
            if !has_stand_ins && !spellings::is_personal(kind) {
                // A decision is typed around masks that nothing here can open.
                spellings.extend(view::with_stand_ins(value).map(|text| (text, Form::Text)));
            }
            for (text, form) in spellings.into_iter().filter(|(text, _)| !is_allowed(text)) {
                let shape = Shape::of(&text, form, word_key);
                let fingerprint = if shape.is_some() { form.fingerprint(key, &text) } else { key.fingerprint(&text) };
                let in_names = *reach == Reach::Everywhere;
                let held =
                    Held { fingerprint, class: *class, kind: kind.clone(), length: value.len(), shape, in_names };
                if seen.insert((variant, held.identity())) {
                    sought.push(Sought { text: text.into(), held, variant: variant.clone() });
                }
            }
        }
        let as_words = HeldCopies::new(key, sought.iter().map(|one| one.held.clone()).collect());
        let inside = || spreading.iter().filter(|one| spellings::is_found_inside_words(&one.text, &one.kind));
        let as_written = inside().next().map(|_| {
            // A DFA would cost more to build than most runs cost to search.
            let searcher = AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                .build(inside().map(|one| one.text.as_bytes()))
                .expect("a document is within the automaton's size");
            (searcher, inside().map(|one| (one.class, one.kind.clone(), one.reach)).collect())
        });
        Self { sought, as_words: Some(as_words), as_written }
    }
}

impl Finder for Copies<'_> {
    fn find(&self, text: &str, field: Field) -> Vec<Hit> {
        let mut inside: Vec<Hit> = Vec::new();
        if let Some((searcher, values)) = self.as_written.as_ref().filter(|_| field.role != Role::Id) {
            for found in searcher.find_overlapping_iter(text) {
                let (class, kind, reach) = &values[found.pattern()];
                if *reach < Reach::Everywhere && field.is_own_name() {
                    continue;
                }
                // A repetitive value overlaps itself at every position, so such hits are joined here.
                match inside.last_mut().filter(|last| last.range.contains(&found.start()) && last.class == *class) {
                    Some(last) => last.range.end = found.end(),
                    None => inside.push(Hit { range: found.range(), ..hit(text, 0..0, *class, kind) }),
                }
            }
        }
        let inside = inside.into_iter().map(|one| hit(text, one.range, one.class, &one.kind));
        inside.chain(self.as_words.iter().flat_map(|held| held.find(text, field))).collect()
    }
}
