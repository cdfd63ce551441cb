//! The tree of runs that an execution is in.

use std::collections::HashSet;

use serde_json::Value;

use crate::tree::Tree;
use crate::usage::Total;
use crate::view::{Lineage, LineageRow, LineageTotals, Member};
use crate::{Execution, Outline, Status, Word, marked};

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

impl Lineage {
    /// Siblings go by their start if all have one, and otherwise keep the order given.
    pub fn of(members: Vec<Member>) -> Self {
        let outline = |(position, member): (u32, &Member)| Outline {
            id: member.external_id.clone(),
            parent_id: member.parent_id.clone(),
            started_at: member.started_at,
            position,
            ..Outline::default()
        };
        let tree = Tree::build((0..).zip(&members).map(outline).collect());
        let totals = totals(&members);
        let mut members: Vec<_> = members.into_iter().map(Some).collect();
        let rows = tree.nodes.iter().filter_map(|node| {
            let run = members[node.step.position as usize].take()?;
            Some(LineageRow { run, depth: node.depth, last: tree.is_last(node), detached: node.detached })
        });
        Self { rows: rows.collect(), totals, pruned: false, cut: false }
    }

    /// Notes whether runs were left out, by the source or for their number.
    pub fn leaving_out(mut self, pruned: bool, cut: bool) -> Self {
        self.totals.tokens_partial |= (pruned || cut) && self.totals.tokens.is_some();
        self.totals.cost_partial |= (pruned || cut) && self.totals.cost.is_some();
        Self { pruned, cut, ..self }
    }
}

fn totals(members: &[Member]) -> LineageTotals {
    let count = |test: fn(&Member) -> bool| members.iter().filter(|member| test(member)).count() as u32;
    let cached = || members.iter().filter(|member| member.id.is_some());
    let start = cached().filter_map(|member| member.started_at).min();
    let end = cached().map(|member| member.ended_at).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
    let tokens: Total<_> = members.iter().map(|member| (member.tokens, member.tokens_partial)).collect();
    let cost: Total<_> = members.iter().map(|member| (member.cost, member.cost_partial)).collect();
    LineageTotals {
        runs: members.len() as u32,
        agents: members.iter().filter_map(|member| member.agent.as_ref()).collect::<HashSet<_>>().len() as u32,
        missing: count(|member| member.id.is_none()),
        failed: count(|member| member.status == Some(Status::Failed)),
        tokens: tokens.sum(),
        tokens_partial: tokens.is_partial(),
        cost: cost.sum(),
        cost_partial: cost.is_partial(),
        cost_estimated: cached().any(|member| member.cost_estimated),
        elapsed_ms: start.zip(end).map(|(start, end)| end.micros_since(start) as u64 / 1000),
    }
}
