//! What a find by value lists, and what an erasure is about to remove.

use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::Summary;

/// Why something is listed. The later ones say more, and win.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Holding {
    /// It has what may be somebody else's value, or may be another run. Erasing leaves it.
    Similar,
    /// It is one of the others, under another source.
    SameRun,
    /// It was named by its id.
    Chosen,
    Masked,
    InClear,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct FoundRun {
    pub summary: Summary,
    pub holding: Holding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RecordKind {
    /// One that belongs to no execution.
    Request,
    SavedView,
    Start,
    /// The note with which a problem was resolved or ignored.
    ProblemNote,
    /// Log records that wait for their span.
    LogRecord,
    /// Removing it would unmask what comes later.
    Rule,
    /// The log never changes.
    AuditEntry,
}

/// Something other than an execution.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FoundRecord {
    pub kind: RecordKind,
    /// Its id, its number, or a view's name.
    pub id: String,
    pub holding: Holding,
    pub is_erased: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Holders {
    /// Newest first.
    pub runs: Vec<FoundRun>,
    pub records: Vec<FoundRecord>,
    /// Damaged executions, which may hold it in what cannot be read. Erasing leaves them.
    pub unread: Vec<Summary>,
}

impl Holders {
    pub fn runs_to_erase(&self) -> impl Iterator<Item = &Summary> {
        self.runs.iter().filter(|run| run.holding != Holding::Similar).map(|run| &run.summary)
    }

    pub fn records_to_erase(&self) -> impl Iterator<Item = &FoundRecord> {
        self.records.iter().filter(|record| record.is_erased)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Found {
    /// 32 hex digits, by which all of this can be erased.
    pub fingerprint: String,
    /// How many executions erasing would remove.
    pub executions: u64,
    /// Whether the query `fingerprint:` lists all that there is.
    pub is_listed: bool,
    pub holders: Holders,
}
