//! The tree of runs that an execution is in.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::{Execution, ExecutionId, Status, Timestamp, Word, marked};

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

/// The ids of the runs that an unfinished run says it waits for.
pub fn awaited(head: &Execution) -> Vec<String> {
    let waiting = head.waiting_on.as_ref().filter(|_| !head.status.is_finished());
    let ids = waiting.and_then(|waiting| waiting["execution_ids"].as_array()).into_iter().flatten();
    let mut seen = HashSet::new();
    ids.filter_map(scalar).filter(|id| *id != head.id && seen.insert(id.clone())).collect()
}

/// The runs in `run_tree`, in the source's order.
pub fn reported(head: &Execution) -> Vec<Member> {
    let member = |run: &Value| {
        let text = |key: &str| scalar(&run[key]).as_deref().map(marked::preview);
        Some(Member {
            external_id: scalar(&run["id"])?,
            parent_id: scalar(&run["parent_id"]),
            agent: text("agent"),
            run_type: text("run_type"),
            subject: text("subject"),
            status: run["status"].as_str().and_then(Status::parse),
            ..Member::default()
        })
    };
    head.run_tree.iter().filter_map(|tree| tree["runs"].as_array()).flatten().filter_map(member).collect()
}

/// Whether the source says that it has dropped runs from the tree.
pub fn is_pruned(head: &Execution) -> bool {
    head.run_tree.as_ref().is_some_and(|tree| tree["truncated"] == true)
}

/// Text that is not empty, or a number's digits.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
