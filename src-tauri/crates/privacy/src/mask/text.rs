//! Masks what stands inside strings and numbers. It works on marked text, so it can run again on stored parts.

use std::ops::Range;

use serde_json::Value;
use watchdesk_model::fields::{Role, Visitor};
use watchdesk_model::{Class, marked};

use super::copies::{Field, Finder, HeldCopies, spellings};
use super::seen::Seen;
use super::values::{Reach, Values};
use super::view::{ReadMask, Reading, View};
use crate::Scope;
use crate::detect::{self, Context, DETECTORS, Hit, escapes, fields};

/// What a scan looks for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// What the detectors and the rules find.
    Values(&'a Scope<'a>),
    Copies(&'a dyn Finder),
}

pub struct Scan<'a, 'key> {
    pub values: &'a mut Values<'key>,
    target: Target<'a>,
    /// No mask in the part has been shown, so a longer one may take its place. Otherwise a draft may hold its label.
    is_new: bool,
    /// The path of the last object whose keys show that it is a tool, a product or the like.
    thing: Option<Vec<String>>,
    seen: Seen,
    pub changed: bool,
    /// How much text it has read.
    pub bytes: usize,
}

/// A mark, and the range of a view that it replaces.
type Replacement = (Range<usize>, String);

impl<'a, 'key> Scan<'a, 'key> {
    pub fn new(values: &'a mut Values<'key>, target: Target<'a>, is_new: bool) -> Self {
        Self { values, target, is_new, thing: None, seen: Seen::default(), changed: false, bytes: 0 }
    }

    fn hits(&self, text: &str, field: Field) -> Vec<Hit> {
        let scope = match self.target {
            Target::Copies(copies) => return detect::scan(text, |text| copies.find(text, field)),
            Target::Values(scope) => scope,
        };
        if !scope.has_rules() && detect::is_too_plain(text) {
            return Vec::new();
        }
        let (context, named) = (Context::at(field.path, text, self.thing.as_deref()), scope.named_values());
        let find = || {
            detect::scan_in(text, context, |text, context| {
                let recent = self.values.recent;
                let detected = recent.map_or_else(|| detect::hits(text, context), |one| one.hits(text, context));
                let mut hits = scope.hits(text, detected);
                hits.retain(|hit| !(hit.may_be_a_name() && field.is_source()));
                if !named.is_empty() {
                    let found = HeldCopies::new(self.values.key, named.clone()).find(text, field);
                    hits.extend(found.into_iter().map(|hit| Hit { by_rule: true, ..hit }));
                }
                // First, so that a value reads as the same kind wherever a detector knows it.
                hits.sort_by_key(|hit| hit.spreads);
                hits
            })
        };
        // A named value and a source's name are judged by their field too.
        let mut hits =
            if named.is_empty() && !field.is_source() { self.seen.hits(text, context, find) } else { find() };
        hits.retain(|hit| !self.values.is_allowed(&hit.value, scope));
        hits.iter_mut().for_each(|hit| hit.spreads |= spellings::is_personal(&hit.kind));
        hits
    }

    /// For plain text that stands in no one field.
    pub fn hits_in_prose(&self, text: &str) -> Vec<Hit> {
        self.hits(text, Field::PROSE)
    }

    /// The mark of such a hit.
    pub fn take(&mut self, hit: &Hit) -> String {
        self.changed = true;
        self.values.take(&hit.value, hit.class, &hit.kind, Reach::of(hit.spreads, hit.by_rule))
    }

    /// `None` if nothing in it changes.
    fn masked(&mut self, text: &str, field: Field) -> Option<String> {
        if self.values.past_limit.is_some() {
            return None;
        }
        self.bytes += text.len();
        let view = View::of(text, self.values);
        let hits = if view.is_one_mask() { Vec::new() } else { self.hits(&view.text, field) };
        if (hits.is_empty() && view.masks.is_empty()) || !self.values.has_room_for(hits.len()) {
            return None;
        }
        let (mut new, mut stays) = (Vec::new(), vec![true; view.masks.len()]);
        for hit in hits {
            let (touched, clear) = (view.masks_in(&hit.range), view.clear_in(&hit.range));
            let is_inside = |one: &ReadMask| {
                one.reading == Reading::Exact && hit.range.start <= one.range.start && one.range.end <= hit.range.end
            };
            let masks = &view.masks[touched.clone()];
            if masks.is_empty() || (self.is_new && !clear.is_empty() && masks.iter().all(is_inside)) {
                let class = masks.iter().map(|one| one.mask.class).fold(hit.class, Class::max);
                let mark = self.values.take(&hit.value, class, &hit.kind, Reach::of(hit.spreads, hit.by_rule));
                let quote = escapes::quote_for(&view.text, &hit.range);
                new.push((hit.range, [quote, &mark, quote].concat()));
                stays[touched].fill(false);
            } else {
                new.extend(self.around_masks(&view, &hit, clear));
            }
        }
        let old = || view.masks.iter().zip(&stays).filter(|(_, stays)| **stays).map(|(one, _)| one);
        let stricter: Vec<_> = old().map(|one| self.values.stricter(&one.mask)).collect();
        if new.is_empty() && stricter.iter().all(Option::is_none) {
            return None;
        }
        new.extend(old().zip(stricter).map(|(one, mark)| (one.range.clone(), mark.unwrap_or_else(|| one.mask.mark()))));
        new.sort_by_key(|(range, _)| range.start);
        let (mut out, mut from) = (String::new(), 0);
        for (range, mark) in new {
            out += &marked::escape(&view.text[from..range.start]);
            out += &mark;
            from = range.end;
        }
        self.changed = true;
        Some(out + &marked::escape(&view.text[from..]))
    }

    /// A hit that runs over masks leaves them, and each stretch between them gets its own.
    fn around_masks(&mut self, view: &View, hit: &Hit, mut clear: Vec<Range<usize>>) -> Vec<Replacement> {
        let masks = &view.masks[view.masks_in(&hit.range)];
        let is_detected = hit.class == Class::Sensitive && DETECTORS.iter().any(|one| one.name == hit.kind);
        if is_detected {
            // This detector has read the real value, and knows better where it ends.
            if masks.iter().any(|one| one.reading == Reading::StandIn && one.mask.kind == hit.kind) {
                return Vec::new();
            }
            clear = clear.into_iter().filter_map(|range| without_punctuation(&view.text, range)).collect();
        }
        let reach = Reach::of(hit.spreads && spellings::is_personal(&hit.kind), hit.by_rule);
        let take =
            |range: Range<usize>| (range.clone(), self.values.take(&view.text[range], hit.class, &hit.kind, reach));
        let marks: Vec<_> = clear.into_iter().map(take).collect();
        if let Some((_, mark)) = marks.first().filter(|_| hit.spreads) {
            self.values.spread_around_masks(&hit.value, mark, hit.by_rule);
        }
        marks
    }
}

fn without_punctuation(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let is_punctuation = |c: char| c.is_whitespace() || c.is_ascii_punctuation();
    let rest = text[range.clone()].trim_start_matches(is_punctuation);
    let start = range.end - rest.len();
    (!rest.is_empty()).then(|| start..start + rest.trim_end_matches(is_punctuation).len())
}

impl Visitor for Scan<'_, '_> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        if let Some(masked) = self.masked(text, Field { path, role }) {
            *text = masked;
        }
    }

    fn fold(&mut self, _: &[String], _: &Value) -> bool {
        self.values.past_limit.is_none()
    }

    fn value(&mut self, path: &[String], value: &mut Value) -> bool {
        if matches!(self.target, Target::Values(_)) && fields::is_named_thing(value) {
            self.thing = Some(path.to_vec());
        }
        let Value::Number(number) = value else { return true };
        // As in an id, only whole words count.
        if let Some(masked) = self.masked(number.as_str(), Field { path, role: Role::Id }) {
            *value = Value::String(masked);
        }
        false
    }
}
