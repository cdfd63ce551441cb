use std::collections::HashSet;

use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::lineage::Member;
use watchdesk_model::tree::{Detached, Tree};
use watchdesk_model::usage::Total;
use watchdesk_model::{Outline, Status};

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
