//! A run's user, tags, metadata and scores, each with the query for the runs that share it.

use std::collections::HashMap;

use watchdesk_model::query::{self, Field};
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Score, about, marked, notes};

use super::Browse;
use crate::Result;
use crate::view::{Dimension, NoteView};

impl Browse {
    /// For the list's columns. A run that is gone or cannot be read has none.
    pub fn dimensions_of(&self, ids: &[ExecutionId]) -> Result<Vec<Vec<Dimension>>> {
        self.remasker.catch_up(ids)?;
        self.store.read(|reader| {
            let head =
                |id| Ok::<_, crate::Error>(reader.stored(id)?.and_then(|stored| reader.own_fields(&stored).ok()));
            ids.iter().map(|id| head(id).map(|head| head.as_ref().map(dimensions).unwrap_or_default())).collect()
        })
    }
}

pub(super) fn notes_of(head: &Execution, tree: &Tree) -> Vec<NoteView> {
    // An import may have a mask in a step's id without its value, so ids are compared as they are rendered.
    let mut steps: HashMap<_, _> =
        head.notes.iter().flat_map(|note| &note.step_id).map(|id| (marked::render(id), None)).collect();
    if !steps.is_empty() {
        for step in tree.steps() {
            steps.entry(marked::render(&step.id)).and_modify(|found| *found = Some(step));
        }
    }
    let view = |note: &notes::Note| {
        let step = note.step_id.as_deref().and_then(|id| *steps.get(&*marked::render(id))?);
        let notes::Note { id, step_id, text, labels, author, created_at, edited_at, edited_by, imported } =
            note.clone();
        let (step_id, step_name) = (step.map(|step| step.id.clone()).or(step_id), step.map(|step| step.name.clone()));
        NoteView { id, step_id, step_name, text, labels, author, created_at, edited_at, edited_by, imported }
    };
    head.notes.iter().map(view).collect()
}

pub(super) fn dimensions(head: &Execution) -> Vec<Dimension> {
    let user = head.user_id.iter().filter(|id| !id.is_empty()).map(|id| dimension(Field::User, "", id));
    let tags = about::tags(head).map(|tag| dimension(Field::Tag, "", tag));
    // These have a place of their own.
    let is_shown = |value: &String| [&head.user_id, &head.conversation_id].iter().any(|id| id.as_ref() == Some(value));
    let metadata = about::entries(head).into_iter().filter(|(_, value)| !is_shown(value));
    let metadata = metadata.map(|(key, value)| dimension(Field::Meta, &key, &value));
    let labels = notes::labels(&head.notes).into_iter().map(|label| dimension(Field::Label, "", &label));
    user.chain(labels).chain(head.scores.iter().map(score)).chain(tags).chain(metadata).collect()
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
