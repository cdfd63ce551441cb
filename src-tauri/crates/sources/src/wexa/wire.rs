//! What the gateway sends. Little of it is published in full, so records keep all their keys.

use serde::Deserialize;
use serde_json::{Map, Value};

pub type Record = Map<String, Value>;

#[derive(Deserialize)]
pub struct ConnectionInfo {
    pub api: Api,
}

#[derive(Deserialize)]
pub struct Api {
    pub base_url: String,
}

#[derive(Deserialize)]
pub struct Identity {
    pub user_id: Option<String>,
    pub role: Option<String>,
    pub grants: Option<Vec<String>>,
}

/// Any tool answers with a result or, with 202, an approval in its place.
#[derive(Deserialize)]
pub struct Envelope {
    #[serde(default)]
    pub result: Value,
    pub approval: Option<Held>,
}

#[derive(Deserialize)]
pub struct Held {
    pub approval_id: String,
    pub resume_token: String,
}

#[derive(Deserialize)]
pub struct Approvals {
    /// It may be null, but an answer without it is something else than an empty list.
    #[serde(deserialize_with = "Option::deserialize")]
    pub approvals: Option<Vec<Record>>,
}

/// A string that is not blank.
pub fn text<'a>(record: &'a Record, key: &str) -> Option<&'a str> {
    record.get(key)?.as_str().filter(|text| !text.trim().is_empty())
}

/// The answer of `list-executions`, whose shape is not published.
#[derive(Debug, PartialEq)]
pub struct Listing<'a> {
    pub rows: Vec<&'a Record>,
    /// The arguments that ask for the next page.
    pub next: Option<Value>,
}

impl<'a> Listing<'a> {
    /// Takes a list of executions, bare or under any key. A `next_cursor` beside it goes back as `cursor`, and so on.
    pub fn of(result: &'a Value) -> Option<Self> {
        let rows = |value: &'a Value| -> Option<Vec<&'a Record>> {
            let row = |row: &'a Value| row.as_object().filter(|row| text(row, "execution_id").is_some());
            value.as_array()?.iter().map(row).collect()
        };
        let Value::Object(fields) = result else { return rows(result).map(|rows| Self { rows, next: None }) };
        let lists = fields.values().filter(|value| value.is_array());
        let found = lists.clone().filter_map(rows).max_by_key(Vec::len)?;
        // An empty list beside one that cannot be read is no proof that there are no runs.
        if found.is_empty() && lists.filter_map(Value::as_array).any(|list| !list.is_empty()) {
            return None;
        }
        let next = fields.iter().find_map(|(key, value)| {
            let is_given = value.is_number() || value.as_str().is_some_and(|token| !token.is_empty());
            Some(Value::from_iter([(key.strip_prefix("next_").filter(|_| is_given)?, value.clone())]))
        });
        Some(Self { rows: found, next })
    }
}
