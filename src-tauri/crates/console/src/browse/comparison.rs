//! Two executions side by side.

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use watchdesk_model::cause::cause;
use watchdesk_model::difference::{same_text, side_by_side};
use watchdesk_model::query::{Field, with_term};
use watchdesk_model::tree::Node;
use watchdesk_model::{Cursor, Execution, ExecutionId, PageRequest, Step, Word, marked, pointer, spend};
use watchdesk_store::{Reader, Run};

use super::execution::tools;
use super::payload::tree;
use super::trace::millis;
use super::{Browse, find_stored, load_step};
use crate::view::{AlignedRow, Aspect, ComparedStep, Comparison, Difference, Differences, ToolCalls};
use crate::{Caller, Error, Result};

/// Each pair of steps is read whole.
const MOST_STEPS: usize = 2000;
const MOST_DIFFERENCES: usize = 100;

/// In the order of [`Aspect::ALL`].
type Content = [Option<Value>; 6];
type Pair<'a> = [Option<&'a Node>; 2];

impl Browse {
    pub fn compare(&self, ids: &[ExecutionId; 2]) -> Result<Comparison> {
        self.with_both(ids, |reader, runs| {
            let content = |run: &Run| {
                let Execution { status, error, input, output, conclusion, .. } = reader.head(run)?;
                let (error, model) = (error.or(run.stored.summary.error.clone()), run.stored.summary.model.clone());
                let text = |text: Option<String>| text.map(Value::from);
                Ok::<_, Error>([
                    Some(status.as_str().into()),
                    text(error),
                    text(model),
                    input,
                    output,
                    text(conclusion),
                ])
            };
            let pairs = align(runs);
            let rows = pairs.iter().map(|pair| row(reader, runs, *pair)).collect::<Result<Vec<_>>>()?;
            Ok(Comparison {
                runs: runs.each_ref().map(|run| run.stored.summary.clone()),
                differences: differences(&content(&runs[0])?, &content(&runs[1])?),
                tools: tool_calls(runs),
                divergence: divergence(&rows).map(|at| at as u32),
                rows,
                cut_at: runs.iter().any(|run| run.tree.nodes.len() > MOST_STEPS).then_some(MOST_STEPS as u32),
            })
        })
    }

    /// A step that only one run took is compared with nothing.
    pub fn compare_steps(&self, ids: &[ExecutionId; 2], steps: &[Option<String>; 2]) -> Result<Differences> {
        self.with_both(ids, |reader, runs| {
            let side =
                |at: usize| steps[at].as_ref().map_or(Ok(Content::default()), |id| content(reader, &runs[at], id));
            Ok(differences(&side(0)?, &side(1)?))
        })
    }

    /// The same agent's latest completed run before this one, or else its first after it.
    pub fn last_good_run(&self, by: &Caller, id: &ExecutionId) -> Result<ExecutionId> {
        let run = self.store.read(|reader| find_stored(reader, id))?.summary.rendered();
        let query = with_term("status:completed", Field::Source, &run.source);
        let query = with_term(&query, Field::Agent, run.agent.as_deref().unwrap_or_default());
        let mut request = PageRequest { query, after: Some(Cursor::by_time(&run)), limit: 1, ..PageRequest::default() };
        for ascending in [false, true] {
            request.ascending = ascending;
            if let Some(good) = self.list(by, &request)?.rows.pop() {
                return Ok(good.id);
            }
        }
        Err(Error::NotFound("This agent has no completed run in Watchdesk to compare with.".to_owned()))
    }

    fn with_both<T>(&self, ids: &[ExecutionId; 2], work: impl FnOnce(&Reader, &[Run; 2]) -> Result<T>) -> Result<T> {
        self.remasker.catch_up(ids)?;
        self.indexer.settle_unless_engine();
        self.store.read(|reader| {
            let open = |id| Ok::<_, Error>(reader.open_run(find_stored(reader, id)?)?);
            work(reader, &[open(&ids[0])?, open(&ids[1])?])
        })
    }
}

/// Pairs steps of one depth, kind and name, keeping both runs' order.
fn align(runs: &[Run; 2]) -> Vec<Pair<'_>> {
    let nodes = runs.each_ref().map(|run| &run.tree.nodes[..run.tree.nodes.len().min(MOST_STEPS)]);
    // A name often holds an order's number or a customer's address, so the steps that are left over try without.
    pair_by(nodes, &[|name| marked::render(name).into_owned(), cause])
}

fn pair_by<'a>([ours, theirs]: [&'a [Node]; 2], readings: &[fn(&str) -> String]) -> Vec<Pair<'a>> {
    let Some((reading, looser)) = readings.split_first() else {
        return ours
            .iter()
            .map(|node| [Some(node), None])
            .chain(theirs.iter().map(|node| [None, Some(node)]))
            .collect();
    };
    let keys = |nodes: &[Node]| -> Vec<_> {
        nodes.iter().map(|node| (node.depth, node.step.kind, reading(&node.step.name))).collect()
    };
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &keys(ours), &keys(theirs)) {
        let (tag, in_ours, in_theirs) = operation.as_tag_tuple();
        let (ours, theirs) = (&ours[in_ours], &theirs[in_theirs]);
        match tag {
            DiffTag::Equal => pairs.extend(ours.iter().zip(theirs).map(|(one, other)| [Some(one), Some(other)])),
            _ => pairs.extend(pair_by([ours, theirs], looser)),
        }
    }
    pairs
}

fn content(reader: &Reader, run: &Run, step_id: &str) -> Result<Content> {
    let Step { status, error, model, requested_model, input, output, .. } = load_step(reader, run, step_id)?;
    let model = model.or(requested_model);
    Ok([Some(status.as_str().into()), error.map(Value::from), model.map(Value::from), input, output, None])
}

fn row(reader: &Reader, runs: &[Run; 2], pair: Pair) -> Result<AlignedRow> {
    let mut differs = Vec::new();
    if let [Some(ours), Some(theirs)] = pair {
        let (ours, theirs) = (content(reader, &runs[0], &ours.step.id)?, content(reader, &runs[1], &theirs.step.id)?);
        each_difference(&ours, &theirs, |aspect, _, _, uncertain| differs.extend((!uncertain).then_some(aspect)));
        differs.dedup();
    }
    let compared = |Node { step, .. }: &Node| ComparedStep {
        id: step.id.clone(),
        status: step.status,
        duration_ms: millis(step.started_at, step.ended_at),
        tokens: spend::sum([step.input_tokens, step.output_tokens]),
    };
    let shown = pair[0].or(pair[1]).map(|node| (node.depth, node.step.kind, node.step.name.clone()));
    let (depth, kind, name) = shown.unwrap_or_default();
    Ok(AlignedRow { depth, kind, name, steps: pair.map(|node| node.map(compared)), differs })
}

fn divergence(rows: &[AlignedRow]) -> Option<usize> {
    let parts = |row: &AlignedRow| row.steps.iter().any(Option::is_none) || row.differs.contains(&Aspect::Status);
    let Some(mut at) = rows.iter().position(parts) else {
        return rows.iter().position(|row| !row.differs.is_empty());
    };
    // A parent's status only repeats what happened inside it.
    while rows[at].steps.iter().all(Option::is_some)
        && let Some(inside) = rows[at + 1..].iter().take_while(|row| row.depth > rows[at].depth).position(parts)
    {
        at += inside + 1;
    }
    Some(at)
}

fn each_difference(
    ours: &Content,
    theirs: &Content,
    mut each: impl FnMut(Aspect, &[String], [Option<&Value>; 2], bool),
) {
    for (aspect, (ours, theirs)) in Aspect::ALL.iter().zip(ours.iter().zip(theirs)) {
        side_by_side(ours.as_ref(), theirs.as_ref(), &mut |path, ours, theirs| {
            let same = match (ours, theirs) {
                (Some(Value::String(ours)), Some(Value::String(theirs))) => same_text(ours, theirs),
                _ => Some(ours == theirs),
            };
            if same != Some(true) {
                each(*aspect, path, [ours, theirs], same.is_none());
            }
        });
    }
}

fn differences(ours: &Content, theirs: &Content) -> Differences {
    let mut all = Differences::default();
    each_difference(ours, theirs, |aspect, path, values, uncertain| {
        // Counted by aspect, so that a long input does not crowd out the output.
        if all.listed.iter().rev().take_while(|one| one.aspect == aspect).count() < MOST_DIFFERENCES {
            let values = values.map(|value| value.map(tree));
            all.listed.push(Difference { aspect, path: pointer(path), values, uncertain });
        } else {
            all.more += 1;
        }
    });
    all
}

fn tool_calls(runs: &[Run; 2]) -> Vec<ToolCalls> {
    let mut all = std::collections::BTreeMap::new();
    for (side, run) in runs.iter().enumerate() {
        for tool in tools(&[], &run.tree) {
            let both =
                all.entry(tool.name.clone()).or_insert(ToolCalls { name: tool.name, calls: [0; 2], failed: [0; 2] });
            (both.calls[side], both.failed[side]) = (tool.calls, tool.failed);
        }
    }
    all.into_values().collect()
}
