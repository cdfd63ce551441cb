//! Offers what the term at the end of a text may become.

use serde::Serialize;
use ts_rs::TS;

use super::edit;
use super::tokens::{after_keyed_field, tokens};
use super::{Field, Has, Is};
use crate::names::fold;
use crate::{Risk, Status, Visibility, Word};

const MOST: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Completion {
    pub label: String,
    /// The whole text, with its last term completed.
    pub text: String,
    /// A value must follow.
    pub is_field: bool,
}

fn spellings<W: Word>() -> Vec<String> {
    W::ALL.iter().map(|word| word.as_str().to_owned()).collect()
}

fn fixed_values(field: Field) -> Option<Vec<String>> {
    let examples = |all: &[&str]| all.iter().map(|one| (*one).to_owned()).collect();
    Some(match field {
        Field::Status => spellings::<Status>(),
        Field::Risk => spellings::<Risk>(),
        Field::Has => spellings::<Has>(),
        Field::Is => spellings::<Is>(),
        Field::Visibility => [spellings::<Visibility>(), examples(&["none"])].concat(),
        Field::Since | Field::Until => examples(&["today", "yesterday", "1h", "24h", "7d", "30d"]),
        _ => return None,
    })
}

/// Those that hold what was typed, and first those that start with it.
fn matching(mut names: Vec<String>, typed: &str) -> Vec<String> {
    names.retain(|name| fold(name).contains(typed));
    names.sort_by_key(|name| !fold(name).starts_with(typed));
    names
}

/// `known` gives the names that stored runs have in a field. For one with keys, it gives those, or the values of one.
pub fn complete<E>(
    text: &str,
    known: impl FnOnce(Field, Option<&str>) -> Result<Vec<String>, E>,
) -> Result<Vec<Completion>, E> {
    let Some(token) = tokens(text).last().filter(|token| token.range.end == text.len()) else { return Ok(Vec::new()) };
    let Some(field) = token.field else {
        let (before, typed) = text.split_at(token.name_range().start);
        let offer = |label: String| Completion { text: format!("{before}{label}"), label, is_field: true };
        if let Some((field, key)) = after_keyed_field(typed) {
            let keys = matching(known(field, None)?, &fold(key.trim_start_matches(['"', '“'])));
            return Ok(keys.iter().take(MOST).map(|key| offer(edit::start(field, key))).collect());
        }
        let typed = typed.to_ascii_lowercase();
        let fields = Field::ALL.iter().filter(|field| !typed.is_empty() && field.as_str().starts_with(&typed));
        return Ok(fields.map(|field| offer(format!("{field}{}", if field.has_key() { '.' } else { ':' }))).collect());
    };
    if field.has_key() && token.key.is_none() {
        return Ok(Vec::new());
    }
    let open = token.values.last().filter(|value| value.range.end == text.len());
    let start = open.map_or(text.len(), |value| value.range.start);
    // An opening quote with nothing after it is no value yet.
    let before = text[..start].strip_suffix(['"', '“']).filter(|_| open.is_none()).unwrap_or(&text[..start]);
    let typed = open.map(|value| fold(&value.text)).unwrap_or_default();
    let mut values = matching(fixed_values(field).map_or_else(|| known(field, token.key.as_deref()), Ok)?, &typed);
    // A whole value needs no more help.
    if !token.unclosed && values.iter().any(|value| fold(value) == typed) {
        return Ok(Vec::new());
    }
    let taken = &token.values[..token.values.len() - usize::from(open.is_some())];
    values.retain(|value| !taken.iter().any(|one| fold(&one.text) == fold(value)));
    let offer = |label: String| Completion {
        text: format!("{before}{} ", edit::value_of(field, &label)),
        label,
        is_field: false,
    };
    Ok(values.into_iter().take(MOST).map(offer).collect())
}
