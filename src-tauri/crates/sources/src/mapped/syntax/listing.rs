//! A list at the source: its call, its pages and its items.

use reqwest::Method;

use super::call::{Call, Target};
use super::pointer::{Condition, Pointer};
use super::rule::Field;
use super::table::{Result, Table};

#[derive(Debug)]
pub struct Listing {
    pub name: String,
    /// `None` for a list that is inside a run's record.
    pub call: Option<Call>,
    pub paging: Option<Paging>,
    pub each: Pointer,
    pub filter: Condition,
    /// The source leaves the list out when it is empty.
    pub optional: bool,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Paging {
    pub turn: Turn,
    /// Where the answer says whether there is another page.
    pub more: Option<Pointer>,
}

/// Where `{page}` comes from.
#[derive(Debug)]
pub enum Turn {
    Cursor(Pointer),
    /// A value of the page's last item.
    After(Pointer),
    /// The next page's address.
    Link(Pointer),
    Number(u64),
    Offset(u64),
}

impl Listing {
    pub fn read(table: &mut Table, allowed: &[&str], needed: &[&str], optional: &[&str]) -> Result<Self> {
        let call = Call::reading(table, &[allowed, &["page"]].concat())?;
        let paging = table.section("paging", |paging| Paging::read(paging, call.as_ref()))?;
        if paging.is_none() && call.as_ref().is_some_and(|call| call.uses("page")) {
            return Err(table.lacks("paging"));
        }
        Ok(Self {
            name: table.name.clone(),
            call,
            paging,
            each: table.read("each", Pointer::read)?.ok_or_else(|| table.lacks("each"))?,
            filter: table.read("where", Condition::read)?.unwrap_or_default(),
            optional: table.flag("optional")?,
            fields: Field::some(table, needed, optional)?,
        })
    }

    pub fn called(mut self, table: &Table) -> Result<Self> {
        self.call = Some(Call::needed(self.call, table)?);
        Ok(self)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.call.as_ref().is_some_and(|call| call.uses(name))
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.key == key)
    }
}

impl Paging {
    fn read(table: &mut Table, call: Option<&Call>) -> Result<Self> {
        let turns = [
            table.read("cursor", Pointer::read)?.map(Turn::Cursor),
            table.read("after", Pointer::read)?.map(Turn::After),
            table.read("link", Pointer::read)?.map(Turn::Link),
            table.read("number", |first| first.whole())?.map(Turn::Number),
            table.read("offset", |first| first.whole())?.map(Turn::Offset),
        ];
        let mut turns = turns.into_iter().flatten();
        let (Some(turn), None) = (turns.next(), turns.next()) else {
            return Err(table.fault("needs exactly one of: cursor, after, link, number, offset"));
        };
        match (&turn, call) {
            (Turn::Link(_), Some(Call { target: Target::Route { method: Method::GET, .. }, .. })) => {}
            (Turn::Link(_), _) => return Err(table.fault("can follow a link only with GET")),
            (_, Some(call)) if call.uses("page") => {}
            _ => return Err(table.fault("has no effect until the call sends {page}")),
        }
        Ok(Self { turn, more: table.read("more", Pointer::read)? })
    }
}
