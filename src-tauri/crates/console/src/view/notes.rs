use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::Timestamp;

/// What a person typed. In an edit, a mask is written as its label.
#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct NoteDraft {
    pub text: String,
    /// A comma separates labels, as it does in a query.
    pub labels: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct NoteView {
    pub id: String,
    pub step_id: Option<String>,
    /// Null if the run no longer has that step.
    pub step_name: Option<String>,
    pub text: String,
    pub labels: Vec<String>,
    pub author: String,
    pub created_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// Who edited it last, if not its author.
    pub edited_by: Option<String>,
    /// It came with a document, so nothing here vouches for its author.
    pub imported: bool,
}
