//! Gives the names of all blocks one numbering, in which those are equal that a filter takes for the same.

use std::collections::HashMap;

use watchdesk_model::attribute::Attribute;
use watchdesk_store::blocks::Table;

#[derive(Default)]
pub struct Numbering {
    /// By number, each as it was first spelt.
    pub attributes: Vec<Attribute>,
    numbers: HashMap<Attribute, usize>,
}

impl Numbering {
    pub fn number(&mut self, attribute: Attribute) -> usize {
        *self.numbers.entry(attribute.identity()).or_insert_with(|| {
            self.attributes.push(attribute);
            self.attributes.len() - 1
        })
    }
}

/// The numbers of one table's names, each looked up when it is first needed.
pub struct Numbers<'a, T> {
    table: &'a Table<T>,
    known: Vec<Option<usize>>,
}

impl<'a, T> Numbers<'a, T> {
    pub fn of(table: &'a Table<T>) -> Self {
        Self { table, known: vec![None; table.names().len()] }
    }

    pub fn get(&mut self, name: u32, all: &mut Numbering) -> usize {
        *self.known[name as usize].get_or_insert_with(|| all.number(self.table.name(name).owned()))
    }
}
