//! Where a trace begins, and how and when it ended.

use chrono::TimeDelta;

use crate::tree::{Detached, Node, Tree};
use crate::{Outline, SpanRole, Status, StepKind, Timestamp};

/// How long after its newest span a trace that lacks its end still counts as running.
const QUIET_PERIOD: TimeDelta = TimeDelta::minutes(10);
/// Work that is called off this close to the end of other work has lost a race against it.
const AT_ONCE_MICROS: i64 = 100_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    pub status: Status,
    pub ended_at: Option<Timestamp>,
    pub error: Option<String>,
    /// When it stops counting as running, unless more arrives.
    pub quiet_at: Option<Timestamp>,
}

impl Outcome {
    pub fn of(tree: &Tree, now: Timestamp) -> Self {
        let (roots, is_certain) = find_roots(tree);
        let work = Work::of(tree, &roots);
        let deciding: Vec<_> = roots.iter().map(|root| work.deciding(*root)).collect();
        let has_ended = !deciding.is_empty() && !deciding.iter().any(|step| is_unended(step));
        if !(has_ended && is_certain) {
            let newest = tree.steps().filter_map(|step| step.ended_at.or(step.started_at)).max();
            let quiet_at = newest.map(|at| at.plus(QUIET_PERIOD)).filter(|at| *at > now);
            if quiet_at.is_some() {
                return Self { status: Status::Running, quiet_at, ..Self::default() };
            }
        }
        if !has_ended {
            return Self { status: Status::Incomplete, ..Self::default() };
        }
        let with = |status| deciding.iter().find(|step| step.status == status);
        let worst = with(Status::Failed).or_else(|| with(Status::Cancelled));
        Self {
            status: worst.map_or(Status::Completed, |step| step.status),
            ended_at: work.end(),
            error: with(Status::Failed).and_then(|step| step.error.clone()),
            quiet_at: None,
        }
    }
}

/// The spans that stand for the run as a whole.
pub fn roots(tree: &Tree) -> impl Iterator<Item = &Outline> {
    find_roots(tree).0.into_iter().map(|at| &tree.nodes[at].step)
}

/// A span that was sent without its end is running for as long as its run is.
pub fn span_status(own: Status, run: Status) -> Status {
    match own {
        Status::Running | Status::Incomplete if run == Status::Running => Status::Running,
        Status::Running => Status::Incomplete,
        _ => own,
    }
}

fn is_unended(step: &Outline) -> bool {
    step.ended_at.is_none() && matches!(step.status, Status::Running | Status::Incomplete)
}

/// With whether they are roots for certain, and not only if no parent is still to come.
fn find_roots(tree: &Tree) -> (Vec<usize>, bool) {
    let node = |at: &usize| &tree.nodes[*at];
    let after = |at: &usize| Some(node(at).end).filter(|next| *next < tree.nodes.len());
    let mut tops: Vec<_> = std::iter::successors((!tree.nodes.is_empty()).then_some(0), after).collect();
    if !tops.iter().all(|at| is_evaluator(&node(at).step)) {
        tops.retain(|at| !is_evaluator(&node(at).step));
    }
    let parentless: Vec<_> = tops.iter().copied().filter(|at| node(at).step.parent_id.is_none()).collect();
    if !parentless.is_empty() {
        return (parentless, true);
    }
    // A service that the run called has a remote parent too. Then some of the caller's spans began before it.
    let (marked, others): (Vec<usize>, Vec<usize>) = tops.iter().copied().partition(|at| node(at).detached.is_none());
    let start = |tops: &[usize]| tops.iter().map(|at| node(at).step.started_at).min();
    if !marked.is_empty() && (others.is_empty() || start(&marked) <= start(&others)) {
        return (marked, true);
    }
    let could_be_all = |at: &usize| {
        let Node { step, detached, .. } = node(at);
        *detached == Some(Detached::Orphan)
            && step.is(SpanRole::Workflow)
            && (step.kind == StepKind::Agent || holds_model_call(tree, *at))
    };
    (if tops.len() == 1 && could_be_all(&tops[0]) { tops } else { Vec::new() }, false)
}

pub(crate) fn is_evaluator(step: &Outline) -> bool {
    step.is(SpanRole::Evaluation) && step.kind == StepKind::Other
}

/// It ended well, and says nothing of its own. An agent with a name or a payload may have got over a failure under it.
fn is_bare(step: &Outline) -> bool {
    let is_nameless = step.span.as_ref().is_none_or(|span| span.agent.is_none());
    let is_wrapper = step.kind == StepKind::Other || (step.kind == StepKind::Agent && is_nameless);
    is_wrapper && step.status == Status::Completed && !step.has_input && !step.has_output
}

/// It was called off as other work, which had run beside it, came to a good end.
fn has_lost_race<'a>(step: &Outline, others: impl Iterator<Item = &'a Outline>) -> bool {
    let beside = others.filter(|won| won.status == Status::Completed && won.ended_at > step.started_at);
    let mut gaps = beside.filter_map(|won| Some(step.ended_at?.micros() - won.ended_at?.micros()));
    step.status == Status::Cancelled && gaps.any(|gap| gap.abs() <= AT_ONCE_MICROS)
}

fn holds_model_call(tree: &Tree, at: usize) -> bool {
    tree.nodes[at..tree.nodes[at].end].iter().any(|node| node.step.kind == StepKind::Model)
}

/// A trace without what only judges it.
struct Work<'a> {
    tree: &'a Tree,
    is_aside: Vec<bool>,
}

/// Which of the steps under a web request speak for it: those of the first of these that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Agent,
    Model,
    Tool,
}

impl<'a> Work<'a> {
    fn of(tree: &'a Tree, roots: &[usize]) -> Self {
        let roots_end = roots.iter().filter_map(|at| tree.nodes[*at].step.ended_at).max();
        let mut is_aside: Vec<bool> = Vec::with_capacity(tree.nodes.len());
        for (at, Node { step, parent, .. }) in tree.nodes.iter().enumerate() {
            // A model call or an agent with a score may be what was judged, and then it began within the run.
            let is_late = roots_end.is_some() && step.started_at >= roots_end;
            let judges = is_evaluator(step) || (step.is(SpanRole::Evaluation) && is_late);
            is_aside.push((judges && roots.binary_search(&at).is_err()) || parent.is_some_and(|up| is_aside[up]));
        }
        Self { tree, is_aside }
    }

    fn end(&self) -> Option<Timestamp> {
        let is_note = |node: &Node| {
            node.parent.is_some() && node.step.kind == StepKind::Other && node.step.started_at == node.step.ended_at
        };
        let work = self.tree.nodes.iter().zip(&self.is_aside).filter(|(node, is_aside)| !**is_aside && !is_note(node));
        work.filter_map(|(node, _)| node.step.ended_at).max()
    }

    /// The step whose outcome is that of a root and all under it.
    fn deciding(&self, root: usize) -> &'a Outline {
        let own = self.step(root);
        if !own.is(SpanRole::Request) || own.kind != StepKind::Other {
            return self.unwrapped(root);
        }
        match self.under_request(root) {
            _ if is_unended(own) => own,
            Some(inner) if inner.status == Status::Cancelled => inner,
            Some(inner) if inner.status == Status::Failed && inner.error.is_some() => inner,
            // The request failed for a reason of its own, or knows the only one.
            inner => inner.filter(|_| own.status != Status::Failed).unwrap_or(own),
        }
    }

    /// Some frameworks end a workflow's spans as ok, whatever became of its last agent.
    fn unwrapped(&self, outer: usize) -> &'a Outline {
        let last_agent = |at: &usize| {
            let inside = if is_bare(self.step(*at)) { self.outermost(*at) } else { Vec::new() };
            let last = inside.iter().map(|(_, at)| *at).max_by_key(|at| self.step(*at).ended_at)?;
            let (step, others) = (self.step(last), inside.iter().map(|(_, at)| self.step(*at)));
            (step.kind == StepKind::Agent && !has_lost_race(step, others)).then_some(last)
        };
        let innermost = std::iter::successors(Some(outer), last_agent).last().map(|at| self.step(at));
        innermost.filter(|step| matches!(step.status, Status::Failed | Status::Cancelled)).unwrap_or(self.step(outer))
    }

    /// What went wrong and was not made good by a later attempt, or else any of the work.
    fn under_request(&self, root: usize) -> Option<&'a Outline> {
        let all = self.outermost(root);
        let best = all.iter().map(|(rank, _)| *rank).min()?;
        let steps: Vec<_> = all.iter().filter(|(rank, _)| *rank == best).map(|(_, at)| self.unwrapped(*at)).collect();
        let with = |status| steps.iter().copied().filter(move |step| step.status == status);
        let good = with(Status::Completed).max_by_key(|step| step.started_at);
        let stands =
            |step: &&Outline| good.is_none_or(|good| step.ended_at.is_none() || good.started_at < step.ended_at);
        let last = |status| with(status).filter(stands).max_by_key(|step| step.ended_at);
        let unended = || steps.iter().copied().find(|step| is_unended(step));
        let cancelled = || last(Status::Cancelled).filter(|step| !has_lost_race(step, steps.iter().copied()));
        last(Status::Failed).or_else(unended).or_else(cancelled).or(good)
    }

    fn step(&self, at: usize) -> &'a Outline {
        &self.tree.nodes[at].step
    }

    /// The agents, chains and calls under `root` that are inside no other.
    fn outermost(&self, root: usize) -> Vec<(Rank, usize)> {
        let (nodes, mut at, mut found) = (&self.tree.nodes, root + 1, Vec::new());
        let mut failed: Option<usize> = None;
        while at < nodes[root].end {
            let step = &nodes[at].step;
            failed = failed.filter(|around| at < nodes[*around].end);
            let is_chain = step.is(SpanRole::Workflow) || step.has_input || step.has_output;
            let rank = match step.kind {
                _ if self.is_aside[at] => None,
                StepKind::Other if !is_chain || step.is(SpanRole::Request) => {
                    failed = failed.or((step.status == Status::Failed && !step.is(SpanRole::Request)).then_some(at));
                    at += 1;
                    continue;
                }
                StepKind::Agent => Some(Rank::Agent),
                StepKind::Other if holds_model_call(self.tree, at) => Some(Rank::Agent),
                StepKind::Model if !step.is_embedding() => Some(Rank::Model),
                StepKind::Other | StepKind::Tool => Some(Rank::Tool),
                _ => None,
            };
            // A loop that was traced by hand is a plain span, and may fail after its calls went well.
            let around = failed.filter(|_| rank == Some(Rank::Model) && step.status == Status::Completed);
            found.extend(rank.map(|rank| (rank, around.unwrap_or(at))));
            at = nodes[at].end;
        }
        found
    }
}
