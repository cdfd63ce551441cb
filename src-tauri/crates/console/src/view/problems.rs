use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::problem::{ProblemId, ProblemKind, ProblemState, ProblemVerdict};
use watchdesk_model::{ExecutionId, Timestamp};

/// The runs that went wrong for one cause, as far as they match a query. Its text is plain, but for the example's step.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ProblemRow {
    pub id: ProblemId,
    pub kind: ProblemKind,
    pub title: String,
    pub state: ProblemState,
    pub runs: u64,
    /// Runs that name no user add none.
    pub users: u64,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// Whatever the query.
    pub first_seen_ever: Timestamp,
    /// A part of `runs`. The others are degraded.
    pub failed: u64,
    pub tool: Option<String>,
    /// The error without what differs from run to run. Empty if there is none.
    pub error: String,
    /// The commonest first.
    pub agents: Vec<String>,
    /// Set if it followed from other problems in all its runs: the commonest of those.
    pub caused_by: Option<ProblemId>,
    pub wasted_cost: Option<f64>,
    pub wasted_cost_estimated: bool,
    pub wasted_cost_partial: bool,
    /// Its runs in equal parts of the period.
    pub trend: Vec<u32>,
    pub example: Option<ProblemExample>,
    pub verdict: Option<ProblemVerdict>,
    /// Lists its runs.
    pub query: String,
    pub link: String,
}

/// Its latest run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ProblemExample {
    pub execution: ExecutionId,
    pub step: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct ProblemList {
    /// The open ones first, and of those the one with the most runs. What follows from a problem stands right after it.
    pub problems: Vec<ProblemRow>,
    /// These two count the problems that follow from no other, listed or not.
    pub open: u64,
    pub total: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ProblemView {
    pub problem: ProblemRow,
    /// What it follows from, and what follows from it, counted in its own runs.
    pub cause: Option<ProblemRow>,
    pub effects: Vec<ProblemRow>,
}
