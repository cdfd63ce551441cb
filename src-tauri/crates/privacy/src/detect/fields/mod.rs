//! Personal data that its field gives away: by the field's key, the record around it, and the value's shape.

mod pairs;
mod shapes;
mod tables;
mod tree;
mod unquoted;

use std::ops::Range;

pub use tree::{Field, Tree, is_named_thing};

use super::labels::{DETAILS, Label, SOMEBODY, Term::*, Terms};
use super::{Detail, Kind};

/// Where the name of a thing stands.
pub struct ThingName {
    pub range: Range<usize>,
    /// No part of it is a person's name either, as in "Billy bookcase".
    pub is_of_goods: bool,
}

impl ThingName {
    pub fn new(text: &str, range: Range<usize>, label: Label) -> Self {
        let is_of_goods = label.has(Goods) || (label.has(Name) && label.owner.has(Goods));
        Self { is_of_goods: is_of_goods && text[range.clone()].split(' ').nth(4).is_none(), range }
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        self.range == *range || (self.is_of_goods && self.range.start <= range.start && range.end <= self.range.end)
    }
}

/// What the fields written in a text hold.
#[derive(Default)]
pub struct Fields {
    pub details: Vec<Detail>,
    /// The names of tools, products and other things, which are no person's whatever they look like.
    pub names_of_things: Vec<ThingName>,
}

impl Fields {
    /// `within` is the label of the text itself.
    pub fn of(text: &str, within: Label) -> Self {
        let mut fields = Self::default();
        pairs::read(text, within, &mut fields);
        tables::read(text, within, &mut fields);
        fields
    }

    fn add(&mut self, text: &str, range: Range<usize>, label: Label, record: &Record) {
        if let Some((kind, spreads)) = record.judge(label, &text[range.clone()]) {
            self.details.push(Detail { range, kind, spreads });
        } else if record.names_a_thing(label) && !is_addressed(text, &range, label) {
            self.names_of_things.push(ThingName::new(text, range, record.label_of(label)));
        }
    }
}

/// In a transcript, `Agent: Maria, it has shipped` names who is spoken to.
fn is_addressed(text: &str, value: &Range<usize>, label: Label) -> bool {
    let after = &text[value.end..];
    let goes_on = after.strip_prefix(", ").is_some_and(|rest| {
        let word = rest.chars().take(32).take_while(|c| c.is_alphabetic()).map(char::len_utf8).sum::<usize>();
        word > 0 && rest[word..].starts_with([' ', '\'', '’', ',', '.', '!', '?'])
    });
    label.has(NamedThing)
        && !label.has(Goods)
        && text[..value.start].ends_with(": ")
        && (goes_on || after.starts_with(['!', '?']))
}

/// A value under any other key is looked at only inside an address, a name or the like.
const OF_INTEREST: Terms =
    DETAILS.with(SOMEBODY).with(Terms::of(&[Card, HouseNumber, AddressPart, NamePart, NamedThing]));

const IDENTITY: Terms = Terms::of(&[Birth, NationalId, Passport, Licence, PersonName]);
const PLACES: Terms = Terms::of(&[Street, Postcode]);

/// The label that a field such as `"key": "phone"` gives to the `value` beside it.
fn named_by(key: Label, value: &str) -> Option<Label> {
    let named = (key.has(Caption) && value.len() <= 64).then(|| Label::of_key(value))?;
    named.terms.has_any(DETAILS).then_some(named)
}

/// An object, an element or a table's row.
#[derive(Debug, Clone, Copy, Default)]
struct Record {
    /// The key under which it stands.
    label: Label,
    /// What its keys mean.
    keys: Terms,
}

impl Record {
    fn under(label: Label) -> Self {
        Self { label, keys: Terms::default() }
    }

    fn note(&mut self, key: Label) {
        // A `customer_email` says nothing about whose the `name` beside it is.
        let is_own = !key.has_owner || !key.owner.has_any(SOMEBODY.with(const { Terms::of(&[Thing]) }));
        let is_clear = !key.has(InProse) && (!key.has(Vague) || key.has(Licence));
        if key.has(ThingTrait) {
            self.keys = self.keys.with(const { Terms::of(&[ThingTrait, ThingHint]) });
        } else if key.has(ThingHint) && !key.is_numbered {
            self.keys = self.keys.with(const { Terms::of(&[ThingHint]) });
        } else if (is_own && is_clear) || key.terms.has_any(PLACES) {
            self.keys = self.keys.with(key.terms);
        } else if key.has(Id) && key.owner.has(Person) {
            self.keys = self.keys.with(const { Terms::of(&[Person]) });
        }
    }

    /// The label of what stands under `key`. In `phone: {home: …}` and `address: {lines: …}` the outer one holds on.
    fn label_of(&self, key: Label) -> Label {
        let outer = self.label;
        let holds_on = outer.terms.has_any(DETAILS.with(const { Terms::of(&[Card]) })) && !outer.has(InProse);
        let is_plain = key.terms.has_any(const { Terms::of(&[Number, Value, Purpose]) }) && !key.terms.has_any(DETAILS);
        match () {
            () if holds_on && is_plain && !self.is_address() => Label { is_numbered: key.has(Number), ..outer },
            () if key.has(Wrapper) && outer.terms.has_any(SOMEBODY) => outer,
            () if key.has_owner => key,
            () => Label { owner: key.owner.with(outer.terms), ..key },
        }
    }

    fn is_address(&self) -> bool {
        let label = self.label;
        label.terms.has_any(const { Terms::of(&[Address, Street]) }) && !label.has(Trait) && !label.owner.has(Thing)
    }

    fn is_of_interest(&self, key: Label) -> bool {
        key.terms.has_any(OF_INTEREST)
            || self.is_somebodys_id(key)
            || self.label.terms.has_any(DETAILS.with(const { Terms::of(&[Card]) }))
    }

    fn is_somebodys_id(&self, key: Label) -> bool {
        key.has(Id) && self.label_of(key).owner.has_any(SOMEBODY)
    }

    fn names_a_thing(&self, key: Label) -> bool {
        let label = self.label_of(key);
        let is_called = self.keys.has(ThingTrait) && !self.is_personal() && !label.owner.has_any(SOMEBODY);
        (label.has(Name) && (label.owner.has(Thing) || is_called)) || label.has(NamedThing)
    }

    fn is_personal(&self) -> bool {
        self.keys.has(Trait) || self.keys.has_any(IDENTITY)
    }

    /// The kind of the value under `key`, and whether its copies are to be masked.
    fn judge(&self, key: Label, value: &str) -> Option<(Kind, bool)> {
        const LONGEST: usize = 300;
        // MLflow and Langfuse write even a plain string as JSON.
        let value = value.trim();
        let value = value.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(value);
        if !self.is_of_interest(key) || value.len() > LONGEST || !value.contains(char::is_alphanumeric) {
            return None;
        }
        let label = self.label_of(key);
        let number = || self.number(label, value);
        let is_name = || self.is_name(label, value) || (self.is_somebodys_id(key) && shapes::is_name_as_id(value));
        let name = || is_name().then_some((Kind::Person, true));
        number().or_else(name).or_else(|| self.address(label, value).map(|spreads| (Kind::Address, spreads)))
    }

    fn number(&self, label: Label, value: &str) -> Option<(Kind, bool)> {
        // The parts of `birth_date: {year, month, day}`.
        if self.label.has(Birth) && label.has(DatePart) {
            return (value.len() <= 9 && !shapes::is_placeholder(value)).then_some((Kind::BirthDate, false));
        }
        let kind = label.kind()?;
        let is_meant = match kind {
            Kind::BankAccount if label.owner.has(Bank) => true,
            _ if label.has(Acronym) && !label.is_upper_case && !shapes::is_plain_code(value) => false,
            _ if label.has(InProse) => label.has(Person) && shapes::is_dialled(value),
            _ if !label.has(Vague) || label.is_numbered => true,
            Kind::DrivingLicence => self.is_personal() || label.owner.has(Person),
            Kind::BankAccount => self.keys.has(Bank),
            _ => false,
        };
        (is_meant && shapes::fits(kind, value)).then_some((kind, true))
    }

    fn is_name(&self, label: Label, value: &str) -> bool {
        let owner = label.owner;
        let is_part = label.has(NamePart) && owner.has_any(const { Terms::of(&[Name, PersonName]) });
        if label.has(PersonName) || is_part {
            // A font and a model have a family name too.
            return shapes::can_be_name(value) && !(label.has_owner && owner.has(Thing));
        }
        if !label.has(Name) {
            let is_somebody = label.terms.has_any(SOMEBODY) && !label.is_numbered;
            return is_somebody
                && (shapes::is_known_name(value)
                    || shapes::is_long_name(value)
                    || (label.has(Person) && shapes::is_written_as_full_name(value)));
        }
        if (owner.has(Thing) && !owner.has_any(SOMEBODY))
            || !shapes::can_be_name(value)
            || (shapes::is_organisation(value) && !self.keys.has_any(IDENTITY))
        {
            return false;
        }
        let is_reachable = self.keys.has_any(const { Terms::of(&[Phone, Address, Street, Bank, Card, Person]) })
            || owner.has_any(const { Terms::of(&[Address, Purpose, Card, Passport]) });
        let (is_thing, is_own) = (self.keys.has(ThingHint), !label.has_owner || !owner.is_empty());
        match () {
            () if owner.has(Person) => true,
            () if self.keys.has(ThingTrait) && !self.is_personal() && !owner.has(Party) => false,
            () if is_thing => {
                shapes::is_known_name(value)
                    || (self.is_personal() && is_reachable && shapes::is_written_as_full_name(value))
            }
            // A mailing list and a team have an e-mail address too.
            () if is_own && self.is_personal() => {
                self.keys.has_any(IDENTITY) || !shapes::is_ordinary(value) || shapes::is_known_name(value)
            }
            // A repository has a full name too, but it is not written as a person's is.
            () if owner.has(Party) || (is_own && (is_reachable || label.has(NamePart))) => {
                shapes::is_written_as_full_name(value) || shapes::is_known_name(value)
            }
            () => shapes::is_known_name(value),
        }
    }

    /// Whether it spreads, if it is an address or part of one.
    fn address(&self, label: Label, value: &str) -> Option<bool> {
        if shapes::is_placeholder(value) || shapes::is_technical(value) || label.has(Trait) {
            return None;
        }
        let in_address = self.is_address() || (label.owner.has(Address) && label.has_owner);
        let beside_street = in_address || self.keys.has_any(const { Terms::of(&[Street, Address]) });
        let is_number = !value.contains(char::is_alphabetic);
        match () {
            () if label.has(Postcode) => shapes::is_postcode(value).then_some(value.len() > 4),
            () if label.has(Street) => (in_address || shapes::can_be_street(value)).then_some(!is_number),
            () if label.has(Address) => shapes::is_address(value, label.owner.has(Thing)).then_some(true),
            () if label.has(Town) => {
                let is_part = beside_street || self.keys.has(Postcode) || (label.has_owner && label.owner.has(Purpose));
                (is_part && !is_number).then_some(true)
            }
            () if label.has(HouseNumber) => value.contains(|c: char| c.is_ascii_digit()).then_some(false),
            () if label.has(AddressPart) || label.has(Number) => {
                let is_line = !is_number && shapes::is_address(value, false);
                // Beside a street, `state` may still be an order's.
                let is_beside = self.keys.has(Street) && self.keys.has(Town) && !label.has_owner && !label.has(Number);
                let is_line_beside = is_line && self.keys.has(Town) && self.keys.has(Postcode);
                (in_address || is_line_beside || (is_beside && !value.starts_with(char::is_lowercase)))
                    .then_some(is_line)
            }
            () => (in_address && !label.has(Meta) && shapes::is_address(value, false)).then_some(true),
        }
    }
}
