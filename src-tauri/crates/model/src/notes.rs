//! What people write about a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Classification, Execution, Timestamp, names};

/// In characters.
pub const LONGEST_TEXT: usize = 10_000;
pub const LONGEST_LABEL: usize = 100;
const LONGEST_AUTHOR: usize = 100;
/// Of one note.
pub const MOST_LABELS: usize = 20;
/// Of one run.
pub const MOST_NOTES: usize = 1000;
pub const ID_DIGITS: usize = 16;

/// A person's text, labels or both, on a run or on one of its steps.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Note {
    /// 16 hex digits. Notes merge by it.
    pub id: String,
    pub step_id: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// An account's name, which is plain text as in the audit log.
    pub author: String,
    pub created_at: Timestamp,
    /// Between two versions of one note, the greater wins.
    pub edited_at: Option<Timestamp>,
    /// Who edited it last, if not its author.
    pub edited_by: Option<String>,
    /// It came with a document, so nothing here vouches for its author.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub imported: bool,
}

impl Note {
    /// Whether the fields that are not masked hold what an export writes there.
    pub fn is_well_formed(&self) -> bool {
        let is_name = |name: &String| {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || c.is_ascii_graphic() || c == ' ');
            is_plain && name.chars().count() <= LONGEST_AUTHOR
        };
        let is_id = self.id.len() == ID_DIGITS && self.id.bytes().all(|b| b.is_ascii_hexdigit());
        is_id && self.edited_by.iter().chain([&self.author]).all(is_name)
    }
}

/// Each note once, oldest first. A stored one gives way only to a later edit of it.
pub fn merged(stored: &[Note], arriving: &[Note]) -> Vec<Note> {
    let mut by_id = BTreeMap::new();
    for note in stored.iter().chain(arriving) {
        let known = by_id.entry(&note.id).or_insert(note);
        if note.edited_at > known.edited_at {
            *known = note;
        }
    }
    let mut all: Vec<_> = by_id.into_values().cloned().collect();
    all.sort_by_key(|note| note.created_at);
    all
}

/// For a run from a sender or a source, which speak for no person. Their `notes` are a detail like any unknown key.
pub fn disown(run: &mut Execution) {
    if run.notes.is_empty() {
        return;
    }
    let mut key = "notes".to_owned();
    while run.details.contains_key(&key) {
        key.push('_');
    }
    let moved = |rule: &Classification| {
        let first = rule.path.split('/').nth(1).filter(|first| *first == "notes" || first.contains('*'))?;
        let path = rule.path.replacen(first, &format!("details/{key}"), 1);
        (first != "**").then_some(Classification { path, class: rule.class })
    };
    let rules: Vec<_> = run.classifications.iter().filter_map(moved).collect();
    run.classifications.extend(rules);
    run.details.insert(key, serde_json::json!(std::mem::take(&mut run.notes)));
}

/// The labels of a run, each once.
pub fn labels(notes: &[Note]) -> Vec<String> {
    names::distinct(notes.iter().flat_map(|note| &note.labels).filter(|label| !label.is_empty()).cloned())
}
