//! What is known about a text from where it stands.

use super::labels::{Label, SOMEBODY, Term};
use super::names;

/// The format's own fields that hold the name of a step, an agent or a model.
const NAMES: [&str; 8] =
    ["name", "agent", "agent_type", "model", "requested_model", "provider", "span", "required_tools"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Context {
    /// It is an id, or under a key that names one, so a bare run of digits is no card number.
    pub is_id: bool,
    /// What its key says.
    pub(super) label: Label,
    /// It is the name of a tool, a product or the like.
    pub(super) names_a_thing: bool,
    /// It will be read again with its escapes undone, and only then do its words read right.
    pub(super) is_escaped: bool,
}

impl Context {
    /// `thing` is the path of an object that is known to be no person.
    pub(crate) fn at(path: &[String], text: &str, thing: Option<&[String]>) -> Self {
        let mut keys = path.iter().rev().filter(|key| !key.bytes().all(|b| b.is_ascii_digit()));
        let Some(key) = keys.next() else { return Self::default() };
        let mut label = Label { start: 0, ..Label::of_key(key) };
        if label.has(Term::Name) && !label.has_owner {
            label.owner = keys.next().map(|key| Label::of_key(key).terms).unwrap_or_default();
        }
        let is_a_things = !label.has_owner && !label.owner.has_any(SOMEBODY) && thing == Some(&path[..path.len() - 1]);
        let is_bare = text.len() >= 13 && text.bytes().all(|b| b.is_ascii_hexdigit());
        Self {
            is_id: is_bare && names::names_an_id(key),
            label,
            is_escaped: false,
            names_a_thing: NAMES.contains(&path[0].as_str())
                || (label.has(Term::Name) && (label.owner.has(Term::Thing) || is_a_things))
                || label.has(Term::NamedThing),
        }
    }
}
