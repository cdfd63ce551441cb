//! What went wrong in a run, in the terms by which runs are grouped into problems.

use std::collections::HashSet;

use chrono::TimeDelta;
use serde::Serialize;
use ts_rs::TS;

use crate::blame::Blame;
use crate::tool_calls::{ToolCall, ToolCalls};
use crate::tree::Tree;
use crate::usage::Metering;
use crate::{Execution, ExecutionId, Status, Summary, Timestamp, Word, about, cause, marked, search, spend, words};

/// It derives from the cause, so it is the same on every machine.
pub type ProblemId = ExecutionId;

pub const NEW_FOR: TimeDelta = TimeDelta::hours(24);
/// A run counts for this many problems at most.
const MOST_IN_A_RUN: usize = 50;
/// A run's error is already cut short, at a place that moves with the length of its ids.
const FAILURE_CHARS: usize = 140;
/// The words of frameworks that stop an agent which does not come to an end.
#[rustfmt::skip]
const LIMITS: [&str; 17] = [
    "recursion", "max turns", "maxturns", "max iter", "maxiter", "max steps", "maxsteps", "max retries count",
    "iteration limit", "step limit", "turn limit", "call limit", "calls limit", "request limit", "maximum number of",
    "maximum iter", "too many steps",
];

words! {
    ProblemKind {
        Failure = "failure",
        ToolError = "tool_error",
        Loop = "loop",
    }
}

words! {
    ProblemState {
        /// Its first run began in the last 24 hours.
        New = "new",
        Ongoing = "ongoing",
        Resolved = "resolved",
        Ignored = "ignored",
        /// It has a run that began after it was resolved.
        BackAgain = "back_again",
    }
}

/// A person's last word on a problem, in plain text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ProblemVerdict {
    /// Resolved or ignored.
    pub state: ProblemState,
    pub at: Timestamp,
    /// It covers the runs that began until then, whenever they arrive.
    pub through: Timestamp,
    pub author: String,
    pub note: String,
}

impl ProblemState {
    /// Of a problem whose first and last runs began at these times.
    pub fn of(first: Timestamp, last: Timestamp, verdict: Option<&ProblemVerdict>, now: Timestamp) -> Self {
        match verdict {
            Some(ProblemVerdict { state: Self::Resolved, through, .. }) if last > *through => Self::BackAgain,
            Some(verdict) => verdict.state,
            None if first >= now.plus(-NEW_FOR) => Self::New,
            None => Self::Ongoing,
        }
    }

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Resolved | Self::Ignored)
    }
}

/// What all the runs of a problem have in common, in plain text. It holds nothing of any one of them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: ProblemKind,
    pub tool: Option<String>,
    pub pattern: String,
}

impl Cause {
    fn of_call(kind: ProblemKind, call: &ToolCall, owners: &[String]) -> Self {
        Self { kind, tool: Some(unmarked(call.name)), pattern: cause::without_names(call.cause, owners) }
    }

    pub fn id(&self) -> ProblemId {
        ProblemId::of_problem(&[self.kind.as_str(), self.tool.as_deref().unwrap_or_default(), &self.pattern])
    }

    pub fn title(&self) -> String {
        let tool = self.tool.as_deref().filter(|name| !name.is_empty()).unwrap_or("A tool");
        let lead = match self.kind {
            ProblemKind::Failure => return self.pattern.clone(),
            ProblemKind::ToolError => format!("{tool} fails"),
            ProblemKind::Loop => format!("{tool} is called in a loop"),
        };
        if self.pattern.is_empty() { lead } else { format!("{lead}: {}", self.pattern) }
    }
}

fn unmarked(name: &str) -> String {
    marked::render_with(name, |_| "…".to_owned()).replace(marked::OPEN, "…")
}

/// One run's part in a problem.
#[derive(Debug, Clone, PartialEq)]
pub struct Occurrence {
    pub cause: Cause,
    /// The index of the step at which it shows.
    pub step: Option<usize>,
    /// Another problem of the run, from which this one followed.
    pub caused_by: Option<ProblemId>,
    /// The part of the run's cost that it wasted, from 0 to 1.
    pub wasted: f64,
}

/// Only a run that failed or is degraded has any.
pub fn occurrences(row: &Summary, head: &Execution, tree: &Tree) -> Vec<Occurrence> {
    let has_failed = row.status == Status::Failed;
    if !has_failed && !row.degraded {
        return Vec::new();
    }
    let metering = Metering::of(tree);
    let ToolCalls { calls, loops } = ToolCalls::with(tree, &metering);
    let standing: Vec<_> = calls.iter().filter(|call| call.failed && !call.made_good).collect();
    let mut failed_steps: Vec<_> = standing.iter().filter(|call| call.has_step).map(|call| call.step).collect();
    failed_steps.sort_unstable();
    // An agent that is called as a tool passes on the error of its own tool.
    let passes_on = |call: &ToolCall| {
        let next = failed_steps.get(failed_steps.partition_point(|step| *step <= call.step));
        call.has_step && next.is_some_and(|step| *step < tree.nodes[call.step].end)
    };
    // An error that names its customer would split one incident into a problem for each.
    let owners = about::owners(head);
    let tool_error = |call: &ToolCall| Cause::of_call(ProblemKind::ToolError, call, &owners);
    let looping = |call: &ToolCall| Cause::of_call(ProblemKind::Loop, call, &owners);
    // The problem that a loop's last call belongs to first.
    let root_of = |call: &ToolCall| match call.failed && !call.made_good && !passes_on(call) {
        true => tool_error(call),
        false => looping(call),
    };
    let standing: Vec<_> = standing.into_iter().filter(|call| !passes_on(call)).collect();
    let ends = || loops.iter().filter_map(|one| one.calls.last().copied());

    let of_errors = standing.iter().map(|call| (tool_error(call), *call, None));
    let of_loops = loops.iter().zip(ends()).map(|(one, end)| {
        let (cause, root) = (looping(&calls[end]), root_of(&calls[end]));
        let caused_by = (root != cause).then(|| root.id());
        (cause, &calls[one.calls[0]], caused_by)
    });
    let mut seen = HashSet::new();
    let distinct = of_errors.chain(of_loops).filter(|(cause, ..)| seen.insert(cause.clone())).take(MOST_IN_A_RUN);
    let occurrence = |(cause, call, caused_by): (Cause, &ToolCall, _)| {
        let wasted = if has_failed { 1.0 } else { spent_after(call, tree, &metering) };
        Occurrence { cause, step: Some(call.step), caused_by, wasted }
    };
    let mut all: Vec<_> = distinct.map(occurrence).collect();
    if !has_failed {
        return all;
    }

    let (step, error) = (Blame::of(head, tree).step, row.error.as_deref().unwrap_or_default());
    let holds_blame = |call: &ToolCall| {
        let is_inside =
            |at| (call.step..tree.nodes[call.step].end).contains(&at) || metering.counted_as(at) == call.step;
        call.has_step && step.is_some_and(is_inside)
    };
    let is_quoted = |call: &ToolCall| call.error.is_some_and(|own| own.contains(' ') && error.contains(own));
    let blamed = standing.iter().copied().rfind(|call| holds_blame(call) || is_quoted(call));
    let words = search::spaced(&marked::render(error));
    let ran_out = LIMITS.iter().any(|limit| words.contains(limit));
    let stuck = || ends().max().map(|end| &calls[end]).or(standing.last().copied()).filter(|_| ran_out);
    let caused_by = blamed.or_else(stuck).map(root_of).filter(|root| all.iter().any(|one| one.cause == *root));
    // A call's own cause is also without its arguments.
    let own = blamed.filter(|call| call.error == Some(error)).map(|call| call.cause.to_owned());
    let whole = cause::without_names(&own.unwrap_or_else(|| cause::pattern(error, None)), &owners);
    let mut pattern: String = whole.chars().take(FAILURE_CHARS).collect();
    if pattern.len() < whole.len() {
        pattern = format!("{} …", pattern.rsplit_once(' ').map_or(pattern.as_str(), |(words, _)| words));
    }
    if !pattern.contains(char::is_alphanumeric) {
        let place = step.map(|at| &tree.nodes[at].step.name).or(row.agent.as_ref()).filter(|name| !name.is_empty());
        pattern = format!("{} fails", place.map_or_else(|| "A run".to_owned(), |name| cause::pattern(name, None)));
    }
    let cause = Cause { kind: ProblemKind::Failure, tool: None, pattern };
    all.push(Occurrence { cause, step, caused_by: caused_by.map(|root| root.id()), wasted: 1.0 });
    all
}

/// The share of the run's tokens that went to model calls after this call. All, if its steps do not tell.
fn spent_after(call: &ToolCall, tree: &Tree, metering: &Metering) -> f64 {
    let (from, mut all, mut after) = (tree.nodes[call.step].step.started_at, 0.0, 0.0);
    for &at in &metering.with_tokens {
        let step = &tree.nodes[at].step;
        let tokens = spend::sum([step.input_tokens, step.output_tokens]).unwrap_or(0) as f64;
        let ends_later = step.ended_at.or(step.started_at).zip(from).filter(|(end, from)| end != from);
        let is_after = ends_later.map_or(tree.nodes[at].end > call.step, |(end, from)| end > from);
        (all, after) = (all + tokens, if is_after { after + tokens } else { after });
    }
    if all > 0.0 { after / all } else { 1.0 }
}
