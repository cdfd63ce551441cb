//! Where a field's value comes from.

use serde_json::Value;

use super::pointer::{Condition, Pointer};
use super::table::{Item, Node, Result, Table};
use super::template::{POINTERS, Piece, Placeholders};

#[derive(Debug)]
pub struct Field {
    pub line: u32,
    pub key: String,
    /// With the keys above it, as in `execution.steps.id`.
    pub name: String,
    pub rule: Rule,
}

#[derive(Debug)]
pub enum Rule {
    At(Pointer),
    /// JSON inside a string.
    Json(Pointer),
    Text(Vec<Piece>),
    Fixed(Value),
    /// The first that gives a value.
    First(Vec<Rule>),
    Object(Vec<Field>),
    /// One list, from the items of all of these.
    Lists(Vec<Each>),
}

#[derive(Debug)]
pub struct Each {
    pub at: Pointer,
    pub filter: Condition,
    /// Where an item has more items inside it.
    pub children: Option<Pointer>,
    pub fields: Vec<Field>,
}

impl Field {
    pub fn read(node: Node) -> Result<Self> {
        Ok(Self { line: node.line, key: node.key.clone(), name: node.name.clone(), rule: Rule::read(node)? })
    }

    /// Takes the fields that are `needed`, and those of `optional` that are there.
    pub fn some(table: &mut Table, needed: &[&str], optional: &[&str]) -> Result<Vec<Self>> {
        let mut fields = Vec::new();
        for key in needed {
            fields.push(table.read(key, Self::read)?.ok_or_else(|| table.lacks(key))?);
        }
        for key in optional {
            fields.extend(table.read(key, Self::read)?);
        }
        fields.sort_by_key(|field| field.line);
        Ok(fields)
    }

    fn rest(table: &mut Table) -> Result<Vec<Self>> {
        table.rest().into_iter().map(Self::read).collect()
    }
}

impl Rule {
    fn read(node: Node) -> Result<Self> {
        let keys = |node: &Node| match &node.item {
            Item::Table(entries) => entries.iter().map(|entry| entry.key.clone()).collect(),
            _ => Vec::new(),
        };
        let is_list = |node: &Node| keys(node).iter().any(|key| key == "each");
        match &node.item {
            Item::Plain(Value::String(_)) => Pointer::read(node).map(Self::At),
            Item::Plain(fixed) => Ok(Self::Fixed(fixed.clone())),
            Item::List(items) if items.is_empty() => Err(node.fault("is an empty list")),
            Item::List(items) if !items.iter().any(is_list) => {
                node.several().into_iter().map(Self::read).collect::<Result<_>>().map(Self::First)
            }
            Item::Table(entries) if !is_list(&node) => match entries.as_slice() {
                [only] if only.key == "value" => Ok(Self::Fixed(only.json())),
                [only] if only.key == "json" => Pointer::parse(only.text()?, only).map(Self::Json),
                [only] if only.key == "text" => {
                    Placeholders::new(&[POINTERS]).pieces(only.text()?, only).map(Self::Text)
                }
                _ => node.table()?.all(Field::rest).map(Self::Object),
            },
            _ => node
                .several()
                .into_iter()
                .map(|one| one.table()?.all(Each::read))
                .collect::<Result<_>>()
                .map(Self::Lists),
        }
    }

    /// Those that it reads itself, without those of the fields inside it.
    pub fn pointers(&self) -> Vec<&Pointer> {
        match self {
            Self::At(pointer) | Self::Json(pointer) => vec![pointer],
            Self::Text(pieces) => pieces
                .iter()
                .filter_map(|piece| if let Piece::At(pointer) = piece { Some(pointer) } else { None })
                .collect(),
            Self::First(rules) => rules.iter().flat_map(Self::pointers).collect(),
            Self::Fixed(_) | Self::Object(_) | Self::Lists(_) => Vec::new(),
        }
    }
}

impl Each {
    fn read(table: &mut Table) -> Result<Self> {
        Ok(Self {
            at: table.read("each", Pointer::read)?.ok_or_else(|| table.lacks("each"))?,
            filter: table.read("where", Condition::read)?.unwrap_or_default(),
            children: table.read("children", |node| match Pointer::parse(node.text()?, &node)? {
                pointer if pointer.path.0.is_empty() => Err(node.fault("must point inside the item")),
                pointer => Ok(pointer),
            })?,
            fields: Field::rest(table)?,
        })
    }
}
