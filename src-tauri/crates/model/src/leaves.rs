//! Every string of a masked part with its place, also inside JSON that stands in a string.

use serde_json::Value;

use crate::field_names::{is_field_name, is_keyed_by_data};
use crate::fields::{Part, Role, Visitor};
use crate::{PathPattern, Segment, folded, marked};

/// JSON in a string in JSON could otherwise nest past what the stack holds.
const DEEPEST_JSON_STRING: usize = 128;

#[derive(Default)]
pub struct Place {
    path: Vec<String>,
    /// For each segment, whether it names a field. An index does not, and nor does a key that may be somebody's data.
    is_name: Vec<bool>,
}

impl Place {
    pub fn path(&self) -> &[String] {
        &self.path
    }

    /// The path with `*` for all but the names of fields, so that it can be shown without showing a value.
    pub fn field(&self) -> PathPattern {
        let segment =
            |(key, is_name): (&String, &bool)| if *is_name { Segment::Key(key.clone()) } else { Segment::any() };
        PathPattern(self.path.iter().zip(&self.is_name).map(segment).collect())
    }
}

/// Changes nothing: the part is mutable only because there is one walk for readers and writers.
pub fn each(part: &mut dyn Part, take: impl FnMut(&Place, Role, &str)) {
    part.visit(&mut Leaves { place: Place::default(), take });
}

struct Leaves<F> {
    place: Place,
    take: F,
}

impl<F: FnMut(&Place, Role, &str)> Leaves<F> {
    fn start_at(&mut self, path: &[String]) {
        self.place = Place { path: path.to_vec(), is_name: path.iter().map(|key| is_field_name(key, false)).collect() };
    }

    fn under(&mut self, key: String, is_name: bool, inside: impl FnOnce(&mut Self)) {
        self.place.path.push(key);
        self.place.is_name.push(is_name);
        inside(self);
        self.place.path.pop();
        self.place.is_name.pop();
    }

    fn walk(&mut self, value: &Value) {
        match value {
            // An object of so many keys is keyed by data.
            Value::String(text) if folded::text_in(text).is_some() => {
                let has_keys = !folded::is_list(value);
                for (key, value) in folded::entries(value) {
                    self.under(key.clone(), has_keys && is_field_name(&key, true), |me| {
                        if has_keys {
                            (me.take)(&me.place, Role::Key, &key);
                        }
                        me.walk(&value);
                    });
                }
            }
            Value::String(text) => {
                match (self.place.path.len() < DEEPEST_JSON_STRING).then(|| marked::json_in(text)).flatten() {
                    Some(json) => self.walk(&json),
                    None => (self.take)(&self.place, Role::Text, text),
                }
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| self.under(at.to_string(), false, |me| me.walk(item)));
            }
            Value::Object(map) => {
                let by_data = is_keyed_by_data(self.place.path.last().map_or("", String::as_str), map);
                for (key, value) in map {
                    self.under(key.clone(), is_field_name(key, by_data), |me| {
                        (me.take)(&me.place, Role::Key, key);
                        me.walk(value);
                    });
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

impl<F: FnMut(&Place, Role, &str)> Visitor for Leaves<F> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        self.start_at(path);
        (self.take)(&self.place, role, text);
    }

    fn value(&mut self, path: &[String], value: &mut Value) -> bool {
        self.fold(path, value)
    }

    fn fold(&mut self, path: &[String], value: &Value) -> bool {
        self.start_at(path);
        self.walk(value);
        false
    }
}
