//! Follows a walk over a payload, and says which of its values are personal data.

use std::rc::Rc;

use serde_json::Value;

use super::Record;
use crate::detect::Kind;
use crate::detect::labels::{DETAILS, Label};

struct Open {
    /// The length of its path.
    depth: usize,
    record: Record,
    is_list: bool,
    /// What the `value` is of `{"key": "phone", "value": …}`.
    named: Option<Label>,
    /// The headings of the rows in it, or of its own cells.
    columns: Rc<[Label]>,
}

#[derive(Default)]
pub struct Tree {
    open: Vec<Open>,
    /// The keys met so far among a step's attributes or an execution's details.
    flat: Record,
}

/// What a field says about its value.
#[derive(Debug, Clone, Copy, Default)]
pub struct Field {
    key: Label,
    record: Record,
}

impl Field {
    /// One that stands in no record.
    pub fn named(key: &str) -> Self {
        Self { key: Label::of_key(key), ..Self::default() }
    }

    /// The kind of personal data that `value` is here, and whether its copies are to be masked.
    pub fn judge(&self, value: &str) -> Option<(Kind, bool)> {
        self.record.judge(self.key, value)
    }

    fn label(&self) -> Label {
        self.record.label_of(self.key)
    }
}

impl Tree {
    /// Must be called for each value, and before what is inside it.
    pub fn enter(&mut self, path: &[String], value: &Value) -> Field {
        self.open.truncate(self.open.partition_point(|open| open.depth < path.len()));
        // The first key of a path is the format's own.
        let key = || path.last().filter(|_| path.len() > 1).map(|key| Label::of_key(key)).unwrap_or_default();
        let field = match self.open.last() {
            Some(list) if list.is_list => {
                match path.last().and_then(|index| list.columns.get(index.parse::<usize>().ok()?)) {
                    Some(column) if !value.is_array() => Field { key: *column, record: list.record },
                    _ => Field { key: list.named.unwrap_or_default(), record: list.record },
                }
            }
            Some(object) => {
                let key = key();
                Field { key: object.named.filter(|_| key.takes_caption()).unwrap_or(key), record: object.record }
            }
            None => {
                let key = key();
                if key.terms.has_any(super::PLACES) {
                    self.flat.note(key);
                }
                Field { key, record: self.flat }
            }
        };
        let depth = path.len();
        match value {
            Value::Array(items) => {
                let outer = self.open.last().map(|outer| outer.columns.clone()).filter(|columns| !columns.is_empty());
                let is_in_list = self.open.last().is_some_and(|outer| outer.is_list);
                let columns = match items.first() {
                    Some(first @ Value::Array(_)) => outer.or_else(|| headings(first)),
                    _ => outer.filter(|columns| is_in_list && columns.len() == items.len()),
                };
                let (columns, mut record) = (columns.unwrap_or_default(), field.record);
                columns.iter().for_each(|column| record.note(*column));
                self.open.push(Open { depth, record, is_list: true, named: Some(field.key), columns });
            }
            Value::Object(map) => {
                let (mut record, mut named) = (Record::under(field.label()), None);
                for (key, value) in map {
                    let key = Label::of_key(key);
                    record.note(key);
                    named = named.or_else(|| super::named_by(key, value.as_str()?));
                }
                let columns =
                    ["columns", "headers"].iter().find_map(|key| headings(map.get(*key)?)).unwrap_or_default();
                self.open.push(Open { depth, record, is_list: false, named, columns });
            }
            _ => {}
        }
        field
    }
}

/// The labels of a list of column names, if one of them is for personal data.
fn headings(list: &Value) -> Option<Rc<[Label]>> {
    let label =
        |heading: &Value| heading.as_str().filter(|text| text.len() <= 40 && !text.contains('@')).map(Label::of_key);
    let labels: Rc<[Label]> = list.as_array()?.iter().map(label).collect::<Option<_>>()?;
    labels.iter().any(|label| label.terms.has_any(DETAILS)).then_some(labels)
}

/// Whether it is an object with a `name`, and its other keys show that this is no person's.
pub fn is_named_thing(value: &Value) -> bool {
    let Some(map) = value.as_object().filter(|map| map.contains_key("name")) else { return false };
    let mut record = Record::default();
    map.keys().for_each(|key| record.note(Label::of_key(key)));
    record.names_a_thing(Label::of_key("name"))
}
