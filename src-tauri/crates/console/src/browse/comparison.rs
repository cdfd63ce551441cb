//! Two executions side by side.

use serde_json::Value;
use watchdesk_model::alignment::{self, content_key, hash};
use watchdesk_model::cause::cause;
use watchdesk_model::difference::{aligned, same_text};
use watchdesk_model::messages::{self, Content as Part};
use watchdesk_model::tree::Node;
use watchdesk_model::{Execution, ExecutionId, Step, StepKind, Word, marked, pointer, spend};
use watchdesk_store::{Reader, Run};

use super::execution::tools;
use super::payload::tree;
use super::trace::millis;
use super::{Browse, find_stored, load_step};
use crate::view::{AlignedRow, Aspect, ComparedStep, Comparison, Difference, Differences, ToolCalls};
use crate::{Error, Result};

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
            let pairs = align(reader, runs)?;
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

    fn with_both<T>(&self, ids: &[ExecutionId; 2], work: impl FnOnce(&Reader, &[Run; 2]) -> Result<T>) -> Result<T> {
        self.remasker.catch_up(ids)?;
        self.indexer.settle_unless_engine();
        self.store.read(|reader| {
            let open = |id| Ok::<_, Error>(reader.open_run(find_stored(reader, id)?)?);
            work(reader, &[open(&ids[0])?, open(&ids[1])?])
        })
    }
}

/// Pairs steps of one depth, kind and name, keeping both runs' order. Among namesakes, those that did the same pair.
fn align<'a>(reader: &Reader, runs: &'a [Run; 2]) -> Result<Vec<Pair<'a>>> {
    let nodes = runs.each_ref().map(|run| &run.tree.nodes[..run.tree.nodes.len().min(MOST_STEPS)]);
    let (ours, theirs) = (keys(reader, &runs[0], nodes[0])?, keys(reader, &runs[1], nodes[1])?);
    let weight = |one: usize, other: usize| match (&ours[one], &theirs[other]) {
        (one, other) if one.loose != other.loose => 0,
        (one, other) => 2 + u32::from(one.name == other.name) + 2 * u32::from(one.content == other.content),
    };
    let pairs = alignment::by_weight(ours.len(), theirs.len(), weight).into_iter();
    Ok(pairs.map(|[one, other]| [one.map(|at| &nodes[0][at]), other.map(|at| &nodes[1][at])]).collect())
}

/// Hashes of what a step is recognised by in another run.
struct Key {
    /// Its depth, kind, and name without an order's number or a customer's address.
    loose: u64,
    name: u64,
    /// What it was asked, or what a model answered, or the same of the steps inside it.
    content: u64,
}

fn keys(reader: &Reader, run: &Run, nodes: &[Node]) -> Result<Vec<Key>> {
    let mut all = Vec::with_capacity(nodes.len());
    for (at, Node { step, depth, end, .. }) in nodes.iter().enumerate() {
        let name = hash(marked::render(&step.name));
        let content =
            if *end > at + 1 && !step.is_tool_like() { 0 } else { own_key(load_step(reader, run, &step.id)?) };
        all.push(Key {
            loose: hash((depth, step.kind.as_str(), cause(&step.name))),
            name,
            content: hash((name, content)),
        });
    }
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent.filter(|parent| !nodes[*parent].step.is_tool_like()) {
            all[parent].content = hash((all[parent].content, all[at].content));
        }
    }
    Ok(all)
}

/// A model's input holds all that went before, and its output a time and a count of tokens.
fn own_key(Step { kind, input, output, .. }: Step) -> u64 {
    let part_key = |part: &Part| match part {
        Part::Text(text) => hash(marked::render(text)),
        Part::ToolCall { name, arguments, .. } => hash((name, arguments.as_ref().map(content_key))),
        _ => 0,
    };
    match output.as_ref().filter(|_| kind == StepKind::Model).and_then(messages::read) {
        Some(said) => hash(Vec::from_iter(said.iter().flat_map(|message| &message.parts).map(part_key))),
        None => input.or(output).as_ref().map_or(0, content_key),
    }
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
        aligned(ours.as_ref(), theirs.as_ref(), &mut |path, ours, theirs| {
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
