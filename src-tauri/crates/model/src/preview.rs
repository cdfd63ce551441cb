//! A mapping, tried on a source's real answers.

use serde::Serialize;
use ts_rs::TS;

use crate::source::SourceProblem;
use crate::words;

words! {
    Match {
        Matched = "matched",
        Missing = "missing",
        /// It matched, but the mapping does not translate the word that is there.
        UnknownWord = "unknown_word",
    }
}

/// One line of the mapping.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PreviewRow {
    pub line: u32,
    pub field: String,
    pub pointer: String,
    pub state: Match,
    /// The start of its first value, as it would be stored.
    pub value: Option<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct UnreadValue {
    pub pointer: String,
    pub kind: &'static str,
}

/// One answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct PreviewPart {
    pub title: String,
    pub call: Option<String>,
    pub problem: Option<SourceProblem>,
    pub rows: Vec<PreviewRow>,
    /// What the answer holds and the mapping does not take.
    pub unread: Vec<UnreadValue>,
}
