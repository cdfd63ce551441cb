//! The `tools` column: how often an execution called each tool, how often that failed, and how long it took.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use watchdesk_model::tool_calls::{ToolCall, ToolCalls};
use watchdesk_model::tree::Tree;

/// Of one tool in one run. Beyond it, neighbouring durations are kept as their middle one.
const MOST_DURATIONS: usize = 256;

/// By the tool's marked name.
pub type Tools = BTreeMap<String, Vec<Calls>>;

/// Calls of one tool.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(from = "(u32, u32, Option<u64>)", into = "(u32, u32, Option<u64>)")]
pub struct Calls {
    pub count: u32,
    pub failed: u32,
    /// What each took. It is exact if there is only one.
    pub duration_ms: Option<u64>,
}

impl From<(u32, u32, Option<u64>)> for Calls {
    fn from((count, failed, duration_ms): (u32, u32, Option<u64>)) -> Self {
        Self { count, failed, duration_ms }
    }
}

impl From<Calls> for (u32, u32, Option<u64>) {
    fn from(calls: Calls) -> Self {
        (calls.count, calls.failed, calls.duration_ms)
    }
}

pub fn of(tools: &ToolCalls, tree: &Tree) -> Tools {
    let duration = |call: &ToolCall| {
        let step = Some(&tree.nodes[call.step].step).filter(|_| call.has_step)?;
        Some(step.ended_at?.micros_since(step.started_at?) as u64 / 1000)
    };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for call in tools.calls.iter().filter(|call| !call.name.is_empty()) {
        by_name.entry(call.name).or_default().push((duration(call), call.failed));
    }
    let gather = |(name, mut calls): (&str, Vec<(Option<u64>, bool)>)| {
        calls.sort_unstable();
        let (untimed, timed) = calls.split_at(calls.partition_point(|(duration, _)| duration.is_none()));
        let groups = timed.chunks(timed.len().div_ceil(MOST_DURATIONS).max(1)).chain([untimed]);
        let groups = groups.filter(|group| !group.is_empty()).map(|group| Calls {
            count: group.len() as u32,
            failed: group.iter().filter(|(_, failed)| *failed).count() as u32,
            duration_ms: group[group.len() / 2].0,
        });
        (name.to_owned(), groups.collect())
    };
    by_name.into_iter().map(gather).collect()
}
