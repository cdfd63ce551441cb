//! The trace tree. It stays here, and only the rows in view go to the window.

use std::collections::{BTreeSet, HashSet};

use watchdesk_model::blame::Blame;
use watchdesk_model::prices::Prices;
use watchdesk_model::tree::Node;
use watchdesk_model::usage::Total;
use watchdesk_model::{ExecutionId, Outline, Status, StepKind, Timestamp, inline, marked, names, spend, tool_result};
use watchdesk_store::Reader;

use super::folding::Shown;
use super::lineage::link;
use super::{Browse, Opened};
use crate::Result;
use crate::view::{Folding, LoopRow, RunLink, StepUsage, TraceHit, TracePage, TraceRow, TraceSearch, TraceTarget};

pub fn millis(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<f64> {
    Some(end?.micros_since(start?) as f64 / 1000.0)
}

/// A step as it stands in the whole tree, with nothing that takes another read.
pub fn row(run: &Opened, index: usize) -> TraceRow {
    let Node { step, parent, depth, end, detached } = &run.tree.nodes[index];
    TraceRow {
        id: step.id.clone(),
        parent_id: parent.map(|parent| run.tree.nodes[parent].step.id.clone()),
        depth: *depth,
        kind: step.kind,
        name: step.name.clone(),
        status: step.status,
        risk: step.risk,
        error: step.error.clone(),
        offset_ms: millis(run.start, step.started_at),
        duration_ms: millis(step.started_at, step.ended_at),
        detail: step.model.clone().filter(|model| step.kind == StepKind::Model && !step.name.contains(model)),
        usage: None,
        repeats: None,
        made_good: None,
        is_wrapper: false,
        notes: 0,
        descendants: (end - index - 1) as u32,
        folded: false,
        failed_inside: run.has_failed_inside(index),
        detached: *detached,
        child: step.child_execution_id.clone().map(|external_id| RunLink { external_id, ..RunLink::default() }),
    }
}

fn usage<'a>(steps: impl Iterator<Item = &'a Outline>, prices: &Prices, at: Timestamp) -> Option<StepUsage> {
    let (mut input, mut output, mut cost) = (Total::default(), Total::default(), Total::default());
    let mut cost_estimated = false;
    for step in steps {
        let estimate = prices.estimate(step, at);
        input.add(step.input_tokens, false);
        output.add(step.output_tokens, false);
        cost.add(step.cost.or(estimate), false);
        cost_estimated |= estimate.is_some();
    }
    (spend::sum([input.sum(), output.sum()]).is_some() || cost.sum().is_some()).then(|| StepUsage {
        input_tokens: input.sum(),
        output_tokens: output.sum(),
        tokens_partial: input.is_partial() || output.is_partial(),
        cost: cost.sum(),
        cost_estimated,
        cost_partial: cost.is_partial(),
    })
}

fn shown_row(reader: &Reader, run: &Opened, prices: &Prices, folding: &Folding, shown: Shown) -> Result<TraceRow> {
    let (Shown { index, parent, depth, descendants, folded }, shape) = (shown, run.shape(reader));
    let (step_at, plain) = (|at: usize| &run.tree.nodes[at].step, row(run, index));
    let step = step_at(index);
    let looping = shape.loops.iter().find(|one| one.first == index);
    let whole_loop = looping.filter(|_| !folding.open_loops.contains(&step.id));
    let own = Some(index).filter(|_| step.kind == StepKind::Model || shape.is_metered[index]);
    let metered = own.iter().chain(whole_loop.iter().flat_map(|one| &one.model_calls)).map(|at| step_at(*at));
    // A step that cannot be read still gets its row.
    let arguments = || inline::payload(&tool_result::arguments(&reader.step(run, &step.id).ok()??.input?));
    let takes_arguments = step.has_input && (step.is_tool_like() || step.kind == StepKind::Retrieval);
    Ok(TraceRow {
        parent_id: parent.map(|parent| step_at(parent).id.clone()),
        duration_ms: whole_loop.map_or(plain.duration_ms, |one| millis(step.started_at, step_at(one.last).ended_at)),
        detail: if takes_arguments { arguments() } else { plain.detail },
        usage: usage(metered, prices, run.stored.summary.began()),
        repeats: looping.map(|one| LoopRow { calls: one.calls, folded: whole_loop.is_some() }),
        made_good: shape.tool_failures.get(&index).copied(),
        is_wrapper: shape.is_wrapper[index],
        notes: shape.notes.get(&*marked::render(&step.id)).copied().unwrap_or(0),
        child: link(reader, run, &step.child_execution_id)?,
        depth,
        descendants,
        folded,
        ..plain
    })
}

impl Browse {
    pub fn trace_rows(&self, id: &ExecutionId, folding: &Folding, offset: u32, limit: u32) -> Result<TracePage> {
        self.with_run(id, |reader, run| {
            let (visible, prices) = (run.visible(reader, folding), reader.prices()?);
            let shown = visible.iter().skip(offset as usize).take(limit as usize);
            Ok(TracePage {
                total: visible.len() as u32,
                offset,
                rows: shown.map(|one| shown_row(reader, run, &prices, folding, *one)).collect::<Result<_>>()?,
                wrappers: run.shape(reader).is_wrapper.iter().filter(|is| **is).count() as u32,
                span_ms: millis(run.start, run.end).unwrap_or(0.0),
            })
        })
    }

    /// The next step that fits, with a folding in which it has a row.
    pub fn trace_find(&self, id: &ExecutionId, search: TraceSearch) -> Result<Option<TraceHit>> {
        self.with_run(id, |reader, run| {
            let (tree, shape) = (&run.tree, run.shape(reader));
            let mut blamed = None;
            let hits: Vec<usize> = match &search.target {
                TraceTarget::Error => {
                    blamed = Blame::of(&reader.own_fields(&run.stored)?, tree).step;
                    let failed = tree.innermost(|step| step.status == Status::Failed).into_iter().map(|(at, _)| at);
                    let failed = failed.chain(shape.tool_failures.keys().copied());
                    // A loop's repeats say nothing new.
                    let failed = failed.filter(|at| shape.in_loop[*at].is_none());
                    failed
                        .chain(shape.loops.iter().map(|one| one.first))
                        .chain(blamed)
                        .collect::<BTreeSet<_>>()
                        .into_iter()
                        .collect()
                }
                TraceTarget::Step { id } => tree.position(id).into_iter().collect(),
                TraceTarget::Text { text } => {
                    let mut holding: HashSet<_> = reader.steps_holding(run, text)?.into_iter().collect();
                    let wanted = names::fold(text.trim());
                    let named = |name: &str| !wanted.is_empty() && names::fold(&marked::render(name)).contains(&wanted);
                    let notes = reader.notes(&run.stored)?.into_iter();
                    let noted = notes.filter(|note| note.labels.iter().chain([&note.text]).any(|text| named(text)));
                    holding.extend(noted.filter_map(|note| note.step_id));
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
            let (found, folding) = (hits[ordinal], shape.showing(tree, hits[ordinal], search.folding));
            let row = run.visible(reader, &folding).partition_point(|shown| shown.index < found) as u32;
            let step_id = tree.nodes[found].step.id.clone();
            Ok(Some(TraceHit { step_id, folding, row, ordinal: ordinal as u32 + 1, hits: hits.len() as u32 }))
        })
    }
}
