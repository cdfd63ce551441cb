//! What the runs of a block have under some names.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use watchdesk_model::attribute::Attribute;
use watchdesk_model::query::Field;

/// An [`Attribute`] that borrows its marked text.
#[derive(Debug, Clone, Copy)]
pub struct Name<'a> {
    pub field: Field,
    pub key: &'a str,
    pub value: &'a str,
}

impl Name<'_> {
    pub fn owned(self) -> Attribute {
        Attribute { field: self.field, key: self.key.to_owned(), value: self.value.to_owned() }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Entry<T> {
    pub slot: u16,
    pub name: u32,
    pub data: T,
}

/// The names share one string, so that unpacking a table takes three allocations.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Table<T> {
    text: String,
    /// With where the key and the value end in `text`.
    names: Vec<(Field, usize, usize)>,
    /// In the order of their slots.
    pub entries: Vec<Entry<T>>,
}

impl<T> Table<T> {
    pub fn name(&self, number: u32) -> Name<'_> {
        let start = number.checked_sub(1).map_or(0, |before| self.names[before as usize].2);
        let (field, key_end, end) = self.names[number as usize];
        Name { field, key: &self.text[start..key_end], value: &self.text[key_end..end] }
    }

    /// In the order of their numbers.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Name<'_>> {
        (0..self.names.len() as u32).map(|number| self.name(number))
    }

    pub fn entries_of(&self, slot: u16) -> impl Iterator<Item = &Entry<T>> {
        let from = self.entries.partition_point(|entry| entry.slot < slot);
        self.entries[from..].iter().take_while(move |entry| entry.slot == slot)
    }
}

pub(super) struct Builder<T> {
    pub table: Table<T>,
    numbers: HashMap<Attribute, u32>,
}

impl<T> Builder<T> {
    pub fn new() -> Self {
        Self { table: Table { text: String::new(), names: Vec::new(), entries: Vec::new() }, numbers: HashMap::new() }
    }

    pub fn number(&mut self, field: Field, key: &str, value: &str) -> u32 {
        let Table { text, names, .. } = &mut self.table;
        *self.numbers.entry(Name { field, key, value }.owned()).or_insert_with(|| {
            text.extend([key, value]);
            names.push((field, text.len() - value.len(), text.len()));
            names.len() as u32 - 1
        })
    }

    pub fn add(&mut self, execution: i64, Name { field, key, value }: Name, data: T) {
        let (slot, name) = ((execution % super::SLOTS as i64) as u16, self.number(field, key, value));
        self.table.entries.push(Entry { slot, name, data });
    }
}
