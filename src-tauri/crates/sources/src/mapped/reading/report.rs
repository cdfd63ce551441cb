//! What matched and what did not, for a preview.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use watchdesk_model::pointer as pointer_of;
use watchdesk_model::{Match, PreviewRow, UnreadValue};

use super::reader::Reader;
use crate::mapped::syntax::{Field, Pointer, Spot, nearest};

const MOST_UNREAD: usize = 60;
const MOST_LOOKED_AT: usize = 2000;
const MOST_WORDS: usize = 8;

#[derive(Default)]
pub struct Report {
    line_counts: BTreeMap<(u32, String), LineCounts>,
    /// Places that a rule read and found null.
    pub(super) nulls: Vec<Vec<String>>,
}

#[derive(Default)]
struct LineCounts {
    pointer: String,
    tried: usize,
    matched: usize,
    /// Where the first value went.
    place: Option<String>,
    stray_words: Vec<String>,
    note: Option<String>,
}

impl Report {
    fn count(&mut self, line: u32, name: &str, pointers: &[&Pointer], from: &Spot, matched: bool) -> &mut LineCounts {
        let counts = self.line_counts.entry((line, name.to_owned())).or_default();
        if counts.tried == 0 {
            counts.pointer = pointers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            counts.note = (!matched).then(|| advice(name, pointers, from)).flatten();
        }
        counts.tried += 1;
        counts.matched += usize::from(matched);
        counts
    }

    pub(super) fn field(&mut self, field: &Field, from: &Spot, place: Option<&Vec<String>>, stray: Option<&str>) {
        let pointers = field.rule.pointers();
        if pointers.is_empty() {
            return;
        }
        // An explicit null shows that the pointer is right.
        let matched = place.is_some() || pointers.iter().all(|pointer| !pointer.find(from).is_empty());
        let counts = self.count(field.line, &field.name, &pointers, from, matched);
        counts.place = counts.place.take().or(place.map(|place| pointer_of(place)));
        let is_new =
            |word: &&str| counts.stray_words.len() < MOST_WORDS && !counts.stray_words.iter().any(|old| old == word);
        let stray = stray.filter(is_new).map(str::to_owned);
        counts.stray_words.extend(stray);
    }

    pub(super) fn list(&mut self, name: &str, each: &Pointer, from: &Spot, passed: usize, all: usize) {
        let is_there = !each.find(from).is_empty();
        let counts = self.count(each.line, &format!("{name}.each"), &[each], from, is_there);
        if is_there {
            let left_out =
                if passed < all { format!(", and {} left out by `where`", all - passed) } else { String::new() };
            let note = format!("{passed} item{}{left_out}", if passed == 1 { "" } else { "s" });
            counts.note = Some(note);
        }
    }

    pub(super) fn protected(&mut self, pointer: &Pointer, from: &Spot) {
        self.count(pointer.line, "protect", &[pointer], from, !pointer.find(from).is_empty());
    }
}

/// Something near by whose key looks like the pointer's or the field's.
fn advice(name: &str, pointers: &[&Pointer], from: &Spot) -> Option<String> {
    let (mut near, mut next) = (from.children(), 0);
    while next < near.len() && near.len() < MOST_LOOKED_AT {
        if near[next].value.is_object() {
            near.extend(near[next].children());
        }
        next += 1;
    }
    let last_keys = pointers.iter().filter_map(|pointer| pointer.path.0.last()?.key());
    let choices = || near.iter().filter_map(|spot| Some((spot.path.last()?.as_str(), spot)));
    let meant = last_keys.chain(name.rsplit('.').next()).find_map(|wanted| nearest(wanted, choices()))?;
    Some(format!("Did you mean {}?", pointer_of(&meant.path[from.path.len()..])))
}

impl Reader<'_> {
    /// Each row's value is the place in the result to show, which only the caller may mask.
    pub fn rows(&mut self) -> Vec<PreviewRow> {
        let row = |((line, field), counts): ((u32, String), LineCounts)| {
            let LineCounts { pointer, tried, matched, place, stray_words, note } = counts;
            let (state, note) = match matched {
                0 => (Match::Missing, note),
                _ if !stray_words.is_empty() => {
                    let table = field.rsplit('.').next().unwrap_or_default();
                    (Match::UnknownWord, Some(format!("Add to [words.{table}]: {}", stray_words.join(", "))))
                }
                _ if matched < tried => (Match::Matched, Some(format!("In {matched} of {tried}"))),
                _ => (Match::Matched, note),
            };
            PreviewRow { line, field, pointer, state, value: place, note }
        };
        self.report.iter_mut().flat_map(|report| std::mem::take(&mut report.line_counts)).map(row).collect()
    }

    /// What the answer has and no field takes. It gives types and no values, since no rule says which are protected.
    pub fn unread(&self, answer: &Value) -> Vec<UnreadValue> {
        let read: HashSet<_> =
            self.protection.read_places().chain(self.report.iter().flat_map(|report| &report.nulls)).collect();
        let (mut unread, mut todo) = (Vec::<UnreadValue>::new(), vec![(String::new(), Spot::top(answer))]);
        while let Some((pointer, spot)) = todo.pop().filter(|_| unread.len() < MOST_UNREAD) {
            if read.contains(&spot.path) {
                continue;
            }
            let children = if self.protection.covers(&spot.path) { Vec::new() } else { spot.children() };
            if children.is_empty() && !pointer.is_empty() && unread.iter().all(|one| one.pointer != pointer) {
                unread.push(UnreadValue { pointer: pointer.clone(), kind: kind(spot.value) });
            }
            todo.extend(children.into_iter().take(MOST_LOOKED_AT).rev().map(|child| {
                let key =
                    if spot.value.is_array() { "/*".to_owned() } else { pointer_of(&child.path[spot.path.len()..]) };
                (pointer.clone() + &key, child)
            }));
        }
        unread
    }
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
    }
}
