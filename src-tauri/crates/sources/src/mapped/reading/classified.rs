//! What is protected in a request, and in the answer to a start.

use serde_json::Value;
use watchdesk_formats::own::scalar;
use watchdesk_model::{Class, Classification, PathPattern};

use super::execution::read_execution;
use super::items::Item;
use super::protection::{Protection, moved};
use super::reader::Reader;
use crate::mapped::syntax::{Field, Mapping, Requests, Spot};

/// A shorter value would be found in any text.
const SHORTEST_COPY: usize = 4;

/// For the answer that has these requests. A list without a call is in `run`, whose own rules then count too.
pub fn protection_of(mapping: &Mapping, requests: &Requests, run: &Value) -> Protection {
    if requests.listing.call.is_some() {
        return Protection::of_answer(mapping);
    }
    let mut reader = Reader::new(&mapping.words);
    // The run has been read before, and a fault in it was reported then.
    let _ = read_execution(&mut reader, mapping, run);
    reader.protection
}

/// Where one of an item's fields is in its ask.
fn place(item: &Item, key: &str) -> Option<Vec<String>> {
    let is_structured = item.fields.get("message").is_some_and(|message| message.is_object() || message.is_array());
    let path = match key {
        "message" | "details" if is_structured && item.fields.contains_key("details") => vec!["input", key],
        "message" if !is_structured => vec![key],
        "message" | "details" | "arguments" => vec!["input"],
        "tool" => vec!["name"],
        "id" | "agent" | "schema" => vec![key],
        _ => return None,
    };
    Some(path.into_iter().map(str::to_owned).collect())
}

pub fn of_request(mapping: &Mapping, requests: &Requests, protection: &Protection, item: &Item) -> Vec<Classification> {
    let (mut reader, spot) = (Reader::new(&mapping.words), Spot { path: item.path.clone(), value: &item.record });
    reader.object(&requests.listing.fields, &spot);
    let mut found = protection.in_fields(&reader.protection);
    // No run keeps the values of a list of its own, so a field that quotes an unmapped one is masked whole.
    if requests.listing.call.is_some() {
        for (path, text, class) in protection.values(&spot) {
            let is_mapped = reader.protection.read_places().any(|from| path.starts_with(from));
            if !is_mapped && text.trim().chars().count() >= SHORTEST_COPY {
                let quoting = item.fields.iter().filter(|(_, value)| quotes(value, text.trim()));
                found.extend(quoting.map(|(key, _)| (key.as_str(), PathPattern::default(), class)));
            }
        }
    }
    let classify = |(key, inside, class): (&str, PathPattern, Class)| {
        Some(Classification { path: moved(&place(item, key)?, &inside).to_string(), class })
    };
    found.into_iter().filter_map(classify).collect()
}

fn quotes(value: &Value, text: &str) -> bool {
    match scalar(value) {
        Some(own) => own.contains(text),
        None => Spot::top(value).children().iter().any(|child| quotes(child.value, text)),
    }
}

/// The protected values in a start's answer, and each of its `fields` that takes one as it is or into a text.
pub fn protected_in_start(mapping: &Mapping, fields: &[Field], answer: &Value) -> Vec<(String, Class)> {
    let (mut reader, top) = (Reader::new(&mapping.words), Spot::top(answer));
    let (read, protection) = (reader.object(fields, &top), Protection::of_answer(mapping));
    let reached = protection.in_fields(&reader.protection).into_iter();
    let whole = reached.filter(|(key, inside, _)| ["answer", "error"].contains(key) && inside.0.is_empty());
    let whole = whole.filter_map(|(key, _, class)| Some((scalar(read.get(key)?)?, class)));
    whole.chain(protection.values(&top).into_iter().map(|(_, text, class)| (text, class))).collect()
}
