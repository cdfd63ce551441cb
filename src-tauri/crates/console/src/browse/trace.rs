//! The trace tree. It stays here, and only the rows in view go to the window.

use std::collections::{BTreeSet, HashSet};

use watchdesk_model::blame::Blame;
use watchdesk_model::{ExecutionId, Status, Timestamp, marked, names};

use super::lineage::link;
use super::{Browse, Opened};
use crate::Result;
use crate::view::{Folding, RunLink, TraceHit, TracePage, TraceRow, TraceSearch, TraceTarget};

pub fn millis(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<f64> {
    Some(end?.micros_since(start?) as f64 / 1000.0)
}

/// The rows of some nodes, each with whether it hides children, and the width of the waterfall.
pub fn rows(run: &Opened, nodes: impl Iterator<Item = (usize, bool)>) -> (Vec<TraceRow>, f64) {
    let (tree, start, end) = (&run.tree, run.start, run.end);
    let row = |(index, folded): (usize, bool)| {
        let (node, step) = (&tree.nodes[index], &tree.nodes[index].step);
        TraceRow {
            id: step.id.clone(),
            parent_id: node.parent.map(|parent| tree.nodes[parent].step.id.clone()),
            depth: node.depth,
            kind: step.kind,
            name: step.name.clone(),
            status: step.status,
            risk: step.risk,
            error: step.error.clone(),
            offset_ms: millis(start, step.started_at),
            duration_ms: millis(step.started_at, step.ended_at),
            tokens: [step.input_tokens, step.output_tokens].into_iter().flatten().reduce(u64::saturating_add),
            descendants: (node.end - index - 1) as u32,
            folded,
            failed_inside: run.has_failed_inside(index),
            detached: node.detached,
            child: step.child_execution_id.clone().map(|external_id| RunLink { external_id, ..RunLink::default() }),
        }
    };
    (nodes.map(row).collect(), millis(start, end).unwrap_or(0.0))
}

impl Browse {
    pub fn trace_rows(&self, id: &ExecutionId, folding: &Folding, offset: u32, limit: u32) -> Result<TracePage> {
        self.with_run(id, |reader, run| {
            let visible = run.visible(folding);
            let shown = visible.iter().skip(offset as usize).take(limit as usize).copied();
            let (mut rows, span_ms) = rows(run, shown);
            for row in &mut rows {
                row.child = link(reader, run, &row.child.take().map(|child| child.external_id))?;
            }
            Ok(TracePage { total: visible.len() as u32, offset, rows, span_ms })
        })
    }

    /// The next step that fits, with its ancestors opened.
    pub fn trace_find(&self, id: &ExecutionId, search: TraceSearch) -> Result<Option<TraceHit>> {
        self.with_run(id, |reader, run| {
            let tree = &run.tree;
            let mut blamed = None;
            let hits: Vec<usize> = match &search.target {
                TraceTarget::Error => {
                    blamed = Blame::of(&reader.own_fields(&run.stored)?, tree).step;
                    let failed = tree.innermost(|step| step.status == Status::Failed).into_iter().map(|(at, _)| at);
                    failed.chain(blamed).collect::<BTreeSet<_>>().into_iter().collect()
                }
                TraceTarget::Step { id } => tree.position(id).into_iter().collect(),
                TraceTarget::Text { text } => {
                    let holding: HashSet<_> = reader.steps_holding(run, text)?.into_iter().collect();
                    let wanted = names::fold(text.trim());
                    let named = |name: &str| !wanted.is_empty() && names::fold(&marked::render(name)).contains(&wanted);
                    let fitting =
                        tree.steps().enumerate().filter(|(_, step)| holding.contains(&step.id) || named(&step.name));
                    fitting.map(|(at, _)| at).collect()
                }
            };
            if hits.is_empty() {
                return Ok(None);
            }
            let from = search.from.as_deref().and_then(|id| tree.position(id));
            let ordinal = if let Some(blamed) = blamed.filter(|_| from.is_none()) {
                hits.partition_point(|at| *at < blamed)
            } else if search.backwards {
                hits.iter().rposition(|at| from.is_none_or(|from| *at < from)).unwrap_or(hits.len() - 1)
            } else {
                hits.iter().position(|at| from.is_none_or(|from| *at > from)).unwrap_or(0)
            };
            let (found, mut folding) = (hits[ordinal], search.folding);
            let ancestors = std::iter::successors(tree.nodes[found].parent, |at| tree.nodes[*at].parent);
            let ancestors: HashSet<_> = ancestors.map(|at| &tree.nodes[at].step.id).collect();
            folding.toggled.retain(|id| !ancestors.contains(id));
            if folding.folded {
                folding.toggled.extend(ancestors.into_iter().cloned());
            }
            let row = run.visible(&folding).partition_point(|(at, _)| *at < found) as u32;
            let step_id = tree.nodes[found].step.id.clone();
            Ok(Some(TraceHit { step_id, folding, row, ordinal: ordinal as u32 + 1, hits: hits.len() as u32 }))
        })
    }
}
