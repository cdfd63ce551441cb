//! Finds the copies of held values. Anchors say where to look, so the work does not grow with the number of values.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use watchdesk_model::search;

use super::held::{Form, Held, Shape};
use super::surroundings::{self, Field};
use super::words::{Anchor, AnchorFilter, NUMBER, WIDEST, WordKey, Words};
use super::{Finder, hit};
use crate::detect::Hit;
use crate::{Fingerprint, FingerprintKey};

/// `00`, a country code and a trunk prefix.
const LONGEST_PREFIX: usize = 6;

/// What an anchor was taken from.
enum Spot<'a> {
    Word(&'a Words, usize),
    /// Its groups of digits.
    Number(&'a [Range<usize>]),
}

/// Gives the anchors of some widths in a text.
struct Spotter {
    key: WordKey,
    widths: BTreeSet<u32>,
}

impl Spotter {
    fn new(key: &FingerprintKey, anchors: impl Iterator<Item = Anchor>) -> Self {
        Self { key: WordKey::new(key), widths: anchors.map(Anchor::width).collect() }
    }

    fn each(&self, text: &str, mut each: impl FnMut(Anchor, Spot)) {
        let mut words = None;
        for &width in self.widths.range(1..=WIDEST) {
            let words = &*words.get_or_insert_with(|| self.key.words(text));
            words.each_anchor(width, |anchor, first| each(anchor, Spot::Word(words, first)));
        }
        if self.widths.contains(&NUMBER) {
            search::number_endings(text, |groups, ending| each(self.key.of_number(ending), Spot::Number(groups)));
        }
    }
}

/// The anchors that the values of an execution have.
pub enum StoredAnchors {
    All(Vec<Anchor>),
    /// Where there are too many to read for a small arrival.
    OneOfEachWidth(Vec<Anchor>),
}

/// Finds nothing, and notes which stored values could stand in what it reads.
pub struct Survey {
    spotter: Spotter,
    filter: Option<AnchorFilter>,
    pub anchors: RefCell<HashSet<Anchor>>,
}

impl Survey {
    pub fn new(key: &FingerprintKey, stored: &StoredAnchors) -> Self {
        let (StoredAnchors::All(anchors) | StoredAnchors::OneOfEachWidth(anchors)) = stored;
        let filter = matches!(stored, StoredAnchors::All(_)).then(|| AnchorFilter::new(anchors.iter().copied()));
        Self { spotter: Spotter::new(key, anchors.iter().copied()), filter, anchors: RefCell::default() }
    }
}

impl Finder for Survey {
    fn find(&self, text: &str, _: Field) -> Vec<Hit> {
        let mut anchors = self.anchors.borrow_mut();
        self.spotter.each(text, |anchor, _| {
            if self.filter.as_ref().is_none_or(|filter| filter.may_hold(anchor)) {
                anchors.insert(anchor);
            }
        });
        Vec::new()
    }
}

/// Values that are known only by keyed hashes, and so found as whole words.
pub struct HeldCopies<'a> {
    key: &'a FingerprintKey,
    spotter: Spotter,
    filter: AnchorFilter,
    shapes: HashMap<Anchor, BTreeSet<Shape>>,
    /// Of the values without a shape.
    lengths: BTreeSet<usize>,
    values: HashMap<Fingerprint, Held>,
}

impl<'a> HeldCopies<'a> {
    pub fn new(key: &'a FingerprintKey, mut held: Vec<Held>) -> Self {
        held.sort_by_key(|held| (held.class, held.in_names));
        let mut shapes: HashMap<_, BTreeSet<_>> = HashMap::new();
        for shape in held.iter().filter_map(|held| held.shape) {
            shapes.entry(shape.anchor).or_default().insert(shape);
        }
        Self {
            key,
            spotter: Spotter::new(key, shapes.keys().copied()),
            filter: AnchorFilter::new(shapes.keys().copied()),
            shapes,
            lengths: held.iter().filter(|held| held.shape.is_none()).map(|held| held.length).collect(),
            values: held.into_iter().map(|held| (held.fingerprint, held)).collect(),
        }
    }

    fn value(&self, fingerprint: Fingerprint, field: Field) -> Option<&Held> {
        self.values.get(&fingerprint).filter(|held| held.in_names || !field.is_own_name())
    }

    fn words_at(&self, text: &str, range: Range<usize>, shape: &Shape, field: Field) -> Option<Hit> {
        let range = shape.with_margins(text, range);
        let copy = &text[range.clone()];
        // A mask that ran from one string of embedded JSON into the next would break it.
        let breaks = |c: char| c.is_ascii_punctuation() && !"+-_.,'/&#".contains(c);
        let is_broken = shape.form != Form::Text && copy.contains(breaks);
        let held = self.value(shape.form.fingerprint(self.key, copy), field).filter(|_| !is_broken)?;
        surroundings::is_copy(shape.form, text, range.clone(), field).then(|| hit(text, range, held.class, &held.kind))
    }

    /// The longest number that ends with `groups` and is the value.
    fn number_at(&self, text: &str, groups: &[Range<usize>], shape: &Shape, field: Field) -> Option<Hit> {
        let (count, end, mut digits, mut found) = (shape.count as usize, groups.last()?.end, String::new(), None);
        for group in groups.iter().rev() {
            digits.insert_str(0, &text[group.clone()]);
            let Some(extra) = digits.len().checked_sub(count) else { continue };
            if extra > LONGEST_PREFIX {
                break;
            }
            let has_plus = text[..group.start].ends_with('+');
            let is_prefix = &digits[..extra] == "0" || (has_plus && extra <= 4) || digits[..extra].starts_with("00");
            if extra == 0 || (shape.form == Form::Phone && is_prefix) {
                let opens = text[..group.start].ends_with('(') && text[group.start..end].contains(')');
                found = Some(group.start - usize::from(has_plus || opens));
            }
        }
        let start = found?;
        let held = self.value(shape.form.fingerprint(self.key, &digits[digits.len() - count..]), field)?;
        Some(hit(text, start..end, held.class, &held.kind))
    }

    fn without_shape(&self, text: &str, field: Field) -> Vec<Hit> {
        let starts = text.char_indices().filter(|(at, c)| !c.is_whitespace() && is_boundary(text, *at));
        let ranges =
            starts.flat_map(|(at, _)| self.lengths.range(..=text.len() - at).map(move |length| at..at + length));
        let words =
            ranges.filter(|range| is_boundary(text, range.end) && !text[..range.end].ends_with(char::is_whitespace));
        let copies = words.filter_map(|range| {
            let held = self.value(self.key.fingerprint(&text[range.clone()]), field)?;
            Some(hit(text, range, held.class, &held.kind))
        });
        copies.collect()
    }
}

impl Finder for HeldCopies<'_> {
    fn find(&self, text: &str, field: Field) -> Vec<Hit> {
        let mut hits = if self.lengths.is_empty() { Vec::new() } else { self.without_shape(text, field) };
        // A long repetitive value overlaps itself at every word.
        let mut compared_up_to = HashMap::new();
        self.spotter.each(text, |anchor, spot| {
            if !self.filter.may_hold(anchor) {
                return;
            }
            for shape in self.shapes.get(&anchor).into_iter().flatten() {
                match spot {
                    Spot::Number(groups) => hits.extend(self.number_at(text, groups, shape, field)),
                    Spot::Word(words, first) if words.hash(first, shape.count) == Some(shape.check) => {
                        let end = first + shape.count as usize;
                        if shape.count > WIDEST {
                            if compared_up_to.get(&shape.check).is_some_and(|(from, to)| *from < first && first < *to) {
                                continue;
                            }
                            compared_up_to.insert(shape.check, (first, end));
                        }
                        let range = words.ranges[first].start..words.ranges[end - 1].end;
                        hits.extend(self.words_at(text, range, shape, field));
                    }
                    Spot::Word(..) => {}
                }
            }
        });
        hits
    }
}

fn is_boundary(text: &str, at: usize) -> bool {
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric() || ('À'..='ӿ').contains(&c));
    text.is_char_boundary(at) && !(is_letter(text[..at].chars().next_back()) && is_letter(text[at..].chars().next()))
}
