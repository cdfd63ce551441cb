//! A run's user, tags, metadata and scores, each with the query for the runs that share it.

use watchdesk_model::query::{self, Field};
use watchdesk_model::{Execution, Score, about, marked};

use crate::view::Dimension;

pub(super) fn dimensions(head: &Execution) -> Vec<Dimension> {
    let user = head.user_id.iter().filter(|id| !id.is_empty()).map(|id| dimension(Field::User, "", id));
    let tags = about::tags(head).map(|tag| dimension(Field::Tag, "", tag));
    // These have a place of their own.
    let is_shown = |value: &String| [&head.user_id, &head.conversation_id].iter().any(|id| id.as_ref() == Some(value));
    let metadata = about::entries(head).into_iter().filter(|(_, value)| !is_shown(value));
    let metadata = metadata.map(|(key, value)| dimension(Field::Meta, &key, &value));
    user.chain(head.scores.iter().map(score)).chain(tags).chain(metadata).collect()
}

fn dimension(field: Field, key: &str, value: &str) -> Dimension {
    let query = marked::identity(key).zip(marked::identity(value)).map(|(key, value)| query::term(field, &key, &value));
    Dimension { field, key: field.has_key().then(|| key.to_owned()), value: value.to_owned(), comment: None, query }
}

fn score(score: &Score) -> Dimension {
    let value = score.value.as_ref().and_then(about::text);
    // Few runs have exactly the same number, and those that did no better are the ones to look at.
    let at_most = || score.number().map(|number| format!("<={number}"));
    let wanted = score.word().filter(|word| about::number(word).is_none()).or_else(at_most);
    let found = dimension(Field::Score, &score.name, wanted.as_deref().unwrap_or_default());
    Dimension {
        value: match (value, &score.label) {
            (Some(value), Some(label)) if value != *label => format!("{value} ({label})"),
            (value, label) => value.or_else(|| label.clone()).unwrap_or_default(),
        },
        comment: score.comment.as_deref().map(marked::preview),
        query: found.query.filter(|_| wanted.is_some()),
        ..found
    }
}
