//! Reads what led to a request: its run and the conversation's earlier turns, as far as a budget goes.

use std::sync::Arc;

use quick_cache::sync::Cache;
use serde_json::Value;
use watchdesk_model::provenance::{self, Asking, Provenance, ReadStep, RecordGap, ToolResult, Turn};
use watchdesk_model::request::{Call, RequestId, RequestState};
use watchdesk_model::tree::{Detached, Node};
use watchdesk_model::{
    ConversationKey, Cursor, Diagnostic, ExecutionId, Paging, SpanRole, Status, StepKind, Timestamp, folded, marked,
    weight,
};
use watchdesk_store::{Reader, Run, Stored};

use super::{Inbox, find, shown_content};
use crate::Result;
use crate::browse::payload::tree;
use crate::view::{RequestContext, ResultView};

const MOST_STEPS: usize = 2000;
/// Of parsed payloads.
const MOST_BYTES: usize = 24 << 20;
const MOST_TURNS: u32 = 20;
/// The call may be recorded a little after its request, and by another clock.
const STEPS_AFTER: usize = 20;
const SHOWN_BYTES: usize = 32 << 10;
const SHOWN_CHARS: usize = 2000;

/// Everything that a context follows from.
#[derive(PartialEq)]
struct Basis {
    calls: Vec<Call>,
    asked_at: Timestamp,
    is_open: bool,
    /// The run that asks, and then the earlier turns, newest first.
    runs: Vec<Stored>,
    gap: Option<RecordGap>,
}

/// Everyone who has a card open asks again whenever any run changes.
pub(crate) struct Contexts(Cache<RequestId, Arc<(Basis, RequestContext)>>);

impl Default for Contexts {
    fn default() -> Self {
        Self(Cache::new(64))
    }
}

struct Budget {
    steps: usize,
    bytes: usize,
}

impl Budget {
    /// Whether more than this many quarters are left.
    fn has_over(&self, quarters: usize) -> bool {
        self.steps > MOST_STEPS / 4 * quarters && self.bytes > MOST_BYTES / 4 * quarters
    }

    fn spend(&mut self, bytes: usize) {
        (self.steps, self.bytes) = (self.steps.saturating_sub(1), self.bytes.saturating_sub(bytes));
    }
}

fn basis(reader: &Reader, id: &RequestId) -> Result<Basis> {
    let request = find(reader, id)?;
    let (ask, _) = shown_content(reader, &request)?;
    let run = request.row.execution_id.as_ref().map(|id| reader.stored(id)).transpose()?.flatten();
    let mut gap = match run {
        _ if reader.gate_of(id)?.is_some() => Some(RecordGap::Gate),
        Some(_) => None,
        None => Some(if ask.execution_ref.is_some() { RecordGap::NotArrived } else { RecordGap::NoRun }),
    };
    let mut runs = Vec::from_iter(run);
    if let Some(Stored { summary, conversation: Some(id), .. }) = runs.first() {
        let key = ConversationKey { source: summary.source.clone(), id: id.clone() };
        let paging = Paging { after: Some(Cursor::by_time(summary)), limit: MOST_TURNS };
        let earlier = reader.conversation_executions(&key, &paging)?;
        gap = gap.or(earlier.next.map(|_| RecordGap::TooLong));
        for row in earlier.rows {
            runs.extend(reader.stored(&row.id)?);
        }
    }
    let (asked_at, is_open) = (request.row.asked_at, request.row.state == RequestState::Open);
    Ok(Basis { calls: ask.calls, asked_at, is_open, runs, gap })
}

fn is_worth_reading(Node { step, .. }: &Node) -> bool {
    let speaks = step.has_input || step.has_output || step.kind == StepKind::Model || step.is_tool_like();
    speaks && !step.is(SpanRole::Evaluation) && !(step.kind == StepKind::Model && step.is_embedding())
}

/// Backwards from `until`, since the latest steps matter most, and with the last quarter of the budget from the start.
fn read_turn(
    reader: &Reader,
    run: &Run,
    until: Option<Timestamp>,
    budget: &mut Budget,
) -> Result<(Turn, Option<RecordGap>)> {
    let (summary, nodes) = (&run.stored.summary, &run.tree.nodes);
    let mut head = reader.own_fields(&run.stored)?;
    (head.status, head.started_at, head.subject) = (summary.status, summary.started_at, summary.subject.clone());
    budget.spend(weight::of_execution(&head));
    let is_before = |node: &Node| until.zip(node.step.started_at).is_none_or(|(until, start)| start <= until);
    let end = nodes.iter().rposition(is_before).map_or(nodes.len(), |last| nodes.len().min(last + 1 + STEPS_AFTER));
    let (mut unread, mut steps) = ((0..end).filter(|at| is_worth_reading(&nodes[*at])), Vec::new());
    while budget.has_over(0)
        && let Some(at) = if budget.has_over(1) { unread.next_back() } else { unread.next() }
    {
        let Some(mut step) = reader.step(run, &nodes[at].step.id)? else { continue };
        budget.spend(weight::of_step(&step));
        step.attributes.clear();
        let is_root = nodes[at].parent.is_none() && nodes[at].detached.is_none();
        steps.push(ReadStep { step, inside: at..nodes[at].end, is_root });
    }
    steps.sort_by_key(|read| read.inside.start);
    let is_partial = summary.damaged
        || head.diagnostics.iter().any(Diagnostic::is_partly_stored)
        || nodes[..end].iter().any(|node| node.step.is(SpanRole::Truncated));
    let awaits_steps =
        summary.status == Status::Incomplete || nodes[..end].iter().any(|node| node.detached == Some(Detached::Orphan));
    let gap = is_partial.then_some(RecordGap::Partial).or(unread.next().map(|_| RecordGap::TooLong));
    Ok((Turn { id: summary.id.clone(), head, steps, awaits_steps }, gap))
}

fn result_view(ToolResult { result, is_error, place }: ToolResult) -> ResultView {
    let shown = match &result {
        Value::String(text) if folded::text(&result).is_none() && text.len() > SHOWN_CHARS => {
            marked::start(text, SHOWN_CHARS).into()
        }
        large if weight::of_value(large) > SHOWN_BYTES => marked::start(&folded::to_string(large), SHOWN_CHARS).into(),
        _ => result,
    };
    ResultView { result: tree(&shown), is_error, place }
}

impl Inbox {
    pub fn request_context(&self, id: &RequestId) -> Result<RequestContext> {
        let owners = |basis: &Basis| -> Vec<ExecutionId> {
            basis.runs.iter().map(|run| run.summary.id.clone()).chain([id.clone()]).collect()
        };
        let basis = self.browse.remasker.read(|| self.store.read(|reader| basis(reader, id)), owners)?;
        if let Some(known) = self.contexts.0.get(id).filter(|known| known.0 == basis) {
            return Ok(known.1.clone());
        }
        let (mut budget, mut turns, mut gaps) =
            (Budget { steps: MOST_STEPS, bytes: MOST_BYTES }, Vec::new(), Vec::new());
        for (index, stored) in basis.runs.iter().enumerate() {
            let (turn, gap) = if index == 0 {
                let until = Some(basis.asked_at);
                self.browse.with_run(&stored.summary.id, |reader, run| read_turn(reader, run, until, &mut budget))?
            } else if budget.has_over(0) && stored.summary.step_count as usize <= MOST_STEPS {
                self.store.read(|reader| read_turn(reader, &reader.open_run(stored.clone())?, None, &mut budget))?
            } else {
                gaps.push(RecordGap::TooLong);
                break;
            };
            turns.insert(0, turn);
            gaps.extend(gap);
        }
        let asking = Asking { calls: &basis.calls, asked_at: basis.asked_at, is_open: basis.is_open };
        let Provenance { asked, last_words, results, values, untraced, gap, has_system_prompt } =
            provenance::trace(&asking, &turns, gaps.into_iter().chain(basis.gap).min());
        let results = results.into_iter().map(result_view).collect();
        let context = RequestContext { asked, last_words, results, values, untraced, gap, has_system_prompt };
        self.contexts.0.insert(id.clone(), Arc::new((basis, context.clone())));
        Ok(context)
    }
}
