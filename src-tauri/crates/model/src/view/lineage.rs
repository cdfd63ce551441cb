use serde::Serialize;
use ts_rs::TS;

use crate::tree::Detached;
use crate::{ExecutionId, Status, Timestamp};

/// A run in a tree of runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Member {
    /// Null for a run that others name and that is not in the cache.
    pub id: Option<ExecutionId>,
    pub external_id: String,
    /// The source's id of the run that it is drawn under.
    pub parent_id: Option<String>,
    pub agent: Option<String>,
    pub run_type: Option<String>,
    pub subject: Option<String>,
    pub status: Option<Status>,
    /// Only what the run says of itself.
    pub headless: Option<bool>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub duration_ms: Option<u64>,
    pub tokens: Option<u64>,
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    pub cost_estimated: bool,
    pub cost_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct LineageRow {
    pub run: Member,
    pub depth: u32,
    /// No sibling follows it.
    pub last: bool,
    pub detached: Option<Detached>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct LineageTotals {
    pub runs: u32,
    pub agents: u32,
    /// Runs that are not in the cache. They add nothing to the tokens, the cost and the time.
    pub missing: u32,
    pub failed: u32,
    pub tokens: Option<u64>,
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    pub cost_estimated: bool,
    pub cost_partial: bool,
    /// From the first start to the last end. Null while a run has no end.
    pub elapsed_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Lineage {
    /// Each parent directly before its descendants.
    pub rows: Vec<LineageRow>,
    pub totals: LineageTotals,
    /// The source has dropped runs from the tree.
    pub pruned: bool,
    /// The tree is too large, so the rows and the totals cover only the runs nearest to the one asked for.
    pub cut: bool,
}
