//! Masks what stands inside strings and numbers. It works on marked text, so it can run again on stored parts.

use serde_json::Value;
use watchdesk_model::fields::{Role, Visitor};
use watchdesk_model::marked::{self, Piece};

use super::copies::{Finder, HeldCopies};
use super::values::Values;
use crate::Scope;
use crate::detect::{self, Context, Hit, names};

pub struct Scan<'a, 'key> {
    values: &'a mut Values<'key>,
    copies: &'a dyn Finder,
    /// Without one, only copies are looked for.
    scope: Option<&'a Scope<'a>>,
    pub changed: bool,
}

impl<'a, 'key> Scan<'a, 'key> {
    pub fn new(values: &'a mut Values<'key>, copies: &'a dyn Finder) -> Self {
        Self { values, copies, scope: None, changed: false }
    }

    pub fn with_detectors(values: &'a mut Values<'key>, copies: &'a dyn Finder, scope: &'a Scope<'a>) -> Self {
        Self { scope: Some(scope), ..Self::new(values, copies) }
    }

    fn hits(&self, text: &str, context: Context, whole_words: bool) -> Vec<Hit> {
        let mut hits = detect::scan(text, |text| {
            let mut hits = self.copies.find(text, whole_words);
            if let Some(scope) = self.scope {
                // First, so that a value reads as the same kind wherever a detector knows it.
                let (by_context, by_shape): (Vec<_>, _) =
                    scope.hits(text, context).into_iter().partition(|hit| hit.spreads);
                let named = scope.named_values();
                if !named.is_empty() {
                    hits.extend(HeldCopies::new(self.values.key, named).find(text, whole_words));
                }
                hits = [by_shape, hits, by_context].concat();
            }
            hits
        });
        hits.retain(|hit| self.scope.is_none_or(|scope| !self.values.is_allowed(&hit.value, scope)));
        hits
    }

    /// `None` if nothing in it changes.
    fn masked(&mut self, text: &str, context: Context, whole_words: bool) -> Option<String> {
        let (mut out, mut changed) = (String::new(), false);
        for piece in marked::pieces(text) {
            match piece {
                Piece::Mask(mask) => {
                    let stricter = self.values.stricter(&mask, self.copies.held_class(&mask.fingerprint));
                    changed |= stricter.is_some();
                    out += &stricter.unwrap_or_else(|| mask.mark());
                }
                Piece::Text(plain) => {
                    let hits = self.hits(plain, context, whole_words);
                    if hits.is_empty() && plain.len() == text.len() {
                        return None;
                    }
                    let mut from = 0;
                    for Hit { range, value, kind, class, spreads } in hits {
                        out += &marked::escape(&plain[from..range.start]);
                        out += &self.values.take(&value, class, &kind, spreads);
                        (from, changed) = (range.end, true);
                    }
                    out += &marked::escape(&plain[from..]);
                }
            }
        }
        self.changed |= changed;
        changed.then_some(out)
    }
}

/// The key matters only for a value that is nothing but a long number or a code.
fn context(path: &[String], text: &str) -> Context {
    let is_bare = text.len() >= 13 && text.bytes().all(|b| b.is_ascii_hexdigit());
    let key = path.iter().rev().find(|key| !key.bytes().all(|b| b.is_ascii_digit()));
    Context { is_id: is_bare && key.is_some_and(|key| names::names_an_id(key)) }
}

impl Visitor for Scan<'_, '_> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        if let Some(masked) = self.masked(text, context(path, text), role == Role::Id) {
            *text = masked;
        }
    }

    fn value(&mut self, path: &[String], value: &mut Value) -> bool {
        let Value::Number(number) = value else { return true };
        if let Some(masked) = self.masked(number.as_str(), context(path, number.as_str()), true) {
            *value = Value::String(masked);
        }
        false
    }
}
