//! The items of a list.

use serde_json::{Map, Value};
use watchdesk_formats::own::scalar;
use watchdesk_formats::times;
use watchdesk_model::Timestamp;

use super::execution::{located, unmatched};
use super::reader::Reader;
use crate::mapped::syntax::{Listing, Spot};

#[derive(Debug, Clone)]
pub struct Item {
    pub id: String,
    pub fields: Map<String, Value>,
    /// As the source wrote it.
    pub record: Value,
    /// Where that is in the answer.
    pub path: Vec<String>,
}

impl Item {
    pub fn text(&self, key: &str) -> Option<String> {
        self.fields.get(key).and_then(scalar).filter(|text| !text.is_empty())
    }

    pub fn time(&self, key: &str) -> Option<Timestamp> {
        times::read(self.fields.get(key)?).ok()
    }
}

/// A list that is not where the mapping says is an error, or a wrong pointer would look like a quiet source.
pub fn items(reader: &mut Reader, listing: &Listing, answer: &Value) -> Result<Vec<Item>, String> {
    let (top, each) = (Spot::top(answer), &listing.each);
    let found = reader.items(&listing.name, each, |item| listing.filter.holds(item), &top);
    let is_blank = answer.as_object().is_some_and(Map::is_empty);
    let may_lack = listing.optional || listing.call.is_none() || each.has_wildcard() || is_blank;
    if !may_lack && each.find(&top).is_empty() {
        return Err(format!("there is no list at {each} (line {} of the mapping)", each.line));
    }
    let item = |spot: Spot| {
        let fields = reader.object(&listing.fields, &spot);
        for field in &listing.fields {
            let value = fields.get(&field.key);
            if ["id", "tool"].contains(&field.key.as_str()) && value.and_then(scalar).is_none_or(|text| text.is_empty())
            {
                return Err(unmatched(field));
            }
            if let Some(Err(why)) = value.filter(|_| field.key.ends_with("_at")).map(times::read) {
                return Err(located(format!("`{}` {why}", field.key), &listing.fields));
            }
        }
        let id = fields.get("id").and_then(scalar).unwrap_or_default();
        Ok(Item { id, fields, record: spot.value.clone(), path: spot.path })
    };
    found.into_iter().map(item).collect()
}
