//! Which steps a run's tokens and cost come from, and which calls they leave out.

use std::ops::Range;

use crate::outcome::is_evaluator;
use crate::tree::{Node, Tree};
use crate::{Outline, Status, StepKind, repeats};

/// The indexes of steps in tree order. Each set holds a call, or what it used, once, though other steps repeat it.
pub struct Metering<'a> {
    tree: &'a Tree,
    counted_as: Vec<usize>,
    /// Each step that sums up others beside it, and where those are.
    summaries: Vec<(usize, Range<usize>)>,
    pub calls: Vec<usize>,
    pub tool_calls: Vec<usize>,
    pub with_tokens: Vec<usize>,
    pub with_cost: Vec<usize>,
}

/// Tokens in and out, or a cost and nothing.
type Figure = [f64; 2];

/// What the steps under one step have of a figure.
#[derive(Clone, Copy, Default)]
struct Below {
    sum: Option<Figure>,
    /// Outside side work.
    in_line: bool,
    /// Outside side work, and no embedding's.
    of_own_calls: bool,
}

impl Below {
    /// A model call's figure leaves out side work, which some frameworks nest under it, and embeddings if it wrote an
    /// answer. An agent's leaves out both, unless it is just their sum.
    fn is_repeated_by(self, step: &Outline, figure: Figure) -> bool {
        let is_same = |sum: Figure| sum.iter().zip(figure).all(|(sum, own)| (sum - own).abs() < 1e-9);
        match self.sum {
            _ if step.kind == StepKind::Model && step.output_tokens > Some(0) && !step.is_embedding() => {
                self.of_own_calls
            }
            _ if step.kind == StepKind::Model => self.in_line,
            Some(sum) => self.of_own_calls || is_same(sum) || is_side_work(step),
            None => false,
        }
    }
}

/// Tools, searches, checks and judges use models of their own, which their caller does not count.
fn is_side_work(step: &Outline) -> bool {
    step.is_tool_like() || matches!(step.kind, StepKind::Retrieval | StepKind::Guardrail) || is_evaluator(step)
}

/// The steps whose figure is their own, and not that of steps under them.
fn spenders(tree: &Tree, figure_of: impl Fn(usize) -> Option<Figure>) -> Vec<usize> {
    if (0..tree.nodes.len()).all(|at| figure_of(at).is_none()) {
        return Vec::new();
    }
    let (mut below, mut spenders) = (vec![Below::default(); tree.nodes.len()], Vec::new());
    for (at, Node { step, parent, .. }) in tree.nodes.iter().enumerate().rev() {
        let (inside, figure) = (below[at], figure_of(at));
        let own = figure.filter(|figure| !inside.is_repeated_by(step, *figure));
        spenders.extend(own.map(|_| at));
        let Some(above) = parent.map(|parent| &mut below[parent]) else { continue };
        above.sum = [above.sum, inside.sum, own].into_iter().flatten().reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
        if !is_side_work(step) {
            above.in_line |= figure.is_some() || inside.in_line;
            above.of_own_calls |= inside.of_own_calls || (own.is_some() && !step.is_embedding());
        }
    }
    spenders.reverse();
    spenders
}

impl<'a> Metering<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let step = |at: usize| &tree.nodes[at].step;
        let calls = spenders(tree, |at| (step(at).kind == StepKind::Model).then_some([1.0, 0.0]));
        let tools: Vec<_> = (0..tree.nodes.len()).filter(|at| step(*at).kind == StepKind::Tool).collect();
        let mut counted_as = repeats::counted_as(tree, &calls, &tools);
        let once = |steps: Vec<usize>| Vec::from_iter(steps.into_iter().filter(|at| counted_as[*at] == *at));
        // What the steps above a second record repeat is the figure of the one that counts.
        let record = |at: usize| step(if step(at).kind == StepKind::Model { counted_as[at] } else { at });
        let with = |figure_of: fn(&Outline) -> Option<Figure>| {
            let mut all = spenders(tree, |at| figure_of(record(at)));
            all.retain(|at| counted_as[*at] == *at || step(*at).kind != StepKind::Model);
            all
        };
        let mut with_tokens = with(|step| Some(repeats::tokens(step)?.map(|count| count as f64)));
        let mut with_cost = with(|step| {
            // Tokens that were not learned are also priced at zero.
            let has_zeros = step.input_tokens.is_some() && repeats::tokens(step).is_none();
            step.cost.filter(|cost| *cost != 0.0 || !has_zeros).map(|cost| [cost, 0.0])
        });
        let (mut calls, tool_calls) = (once(calls), once(tools));

        // Each call moves to where its usage is told best.
        let fuller = repeats::fuller_around(tree, &with_tokens);
        for at in with_tokens.iter_mut().chain(&mut calls).chain(&mut counted_as) {
            *at = fuller.get(at).copied().unwrap_or(*at);
        }
        calls.sort_unstable();

        let summaries = repeats::summaries(tree, &with_tokens);
        let summed_by = |at: &usize| summaries.binary_search_by_key(at, |one| one.0).ok().map(|i| &summaries[i].1);
        with_tokens.retain(|at| summed_by(at).is_none());
        calls.retain(|at| summed_by(at).is_none());
        // A summary may be the only step with a cost.
        let costed = with_cost.clone();
        let costs_in = |steps: &Range<usize>| {
            costed.partition_point(|at| *at < steps.end) - costed.partition_point(|at| *at < steps.start)
        };
        with_cost.retain(|at| summed_by(at).is_none_or(|steps| costs_in(steps) == 1));
        Self { tree, counted_as, summaries, calls, tool_calls, with_tokens, with_cost }
    }

    /// The step that stands for the call which this one records. Most steps stand for themselves.
    pub fn counted_as(&self, at: usize) -> usize {
        self.counted_as[at]
    }

    /// The model that did the run's work: not one that failed before a fallback, nor a tool's or a judge's.
    pub fn main_model(&self) -> Option<&'a String> {
        let nodes = &self.tree.nodes;
        let mut is_aside: Vec<bool> = Vec::with_capacity(nodes.len());
        for Node { step, parent, .. } in nodes {
            is_aside.push(is_side_work(step) || parent.is_some_and(|parent| is_aside[parent]));
        }
        let agents = self.with_tokens.iter().filter(|at| nodes[**at].step.kind == StepKind::Agent);
        let named = self.calls.iter().chain(agents).map(|at| (&nodes[*at].step, is_aside[*at]));
        let named = named.filter(|(step, _)| step.model.is_some());
        let main = named.min_by_key(|(step, is_aside)| (step.is_embedding(), *is_aside, step.status == Status::Failed));
        main?.0.model.as_ref()
    }

    pub fn steps(&self, indexes: &[usize]) -> impl Iterator<Item = &'a Outline> {
        indexes.iter().map(|at| &self.tree.nodes[*at].step)
    }

    pub fn only_embeds(&self) -> bool {
        !self.with_tokens.is_empty() && self.steps(&self.with_tokens).all(Outline::is_embedding)
    }

    /// The steps whose tokens no cost accounts for.
    pub fn without_cost(&self) -> Vec<usize> {
        let is_in = |steps: &[usize], at: usize| steps.binary_search(&at).is_ok();
        // A cost beside tokens is for those tokens alone. Another is for the tokens under it, or else above it.
        let apart: Vec<_> = self.with_cost.iter().copied().filter(|at| !is_in(&self.with_tokens, *at)).collect();
        let costed = self.covered_by(&apart);
        self.with_tokens.iter().copied().filter(|at| !costed[*at] && !is_in(&self.with_cost, *at)).collect()
    }

    /// The model calls whose tokens are not all known.
    pub fn uncounted_calls(&self) -> Vec<usize> {
        self.calls_outside(&self.covered_by(&self.with_tokens)).collect()
    }

    /// The model calls that have no cost, and lack the tokens to work one out.
    pub fn unpriceable_calls(&self) -> Vec<usize> {
        let (costed, priceable) = (self.covered_by(&self.with_cost), self.covered_by(&self.without_cost()));
        self.calls_outside(&priceable).filter(|at| !costed[*at]).collect()
    }

    fn calls_outside(&self, counted: &[bool]) -> impl Iterator<Item = usize> {
        self.calls.iter().copied().filter(|at| {
            let call = &self.tree.nodes[*at].step;
            match (call.input_tokens, call.output_tokens) {
                // A call that was refused used nothing.
                _ if repeats::tokens(call).is_none() => !counted[*at] && call.status != Status::Failed,
                (Some(_), None) => call.status != Status::Failed && !call.is_embedding(),
                (input, _) => input.is_none(),
            }
        })
    }

    /// For each step, whether it is one of `spenders` or a figure of theirs stands for it.
    fn covered_by(&self, spenders: &[usize]) -> Vec<bool> {
        let nodes = &self.tree.nodes;
        // The nearest spender at or above each step, which comes after its parent.
        let mut above: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
        let mut covered = Vec::with_capacity(nodes.len());
        for (at, node) in nodes.iter().enumerate() {
            let next = spenders.get(spenders.partition_point(|spender| *spender < at));
            // A model call's figures leave out side work.
            let reaches = |spender: &usize| nodes[*spender].step.kind != StepKind::Model || !is_side_work(&node.step);
            let inherited = node.parent.and_then(|parent| above[parent]).filter(reaches);
            above.push(next.copied().filter(|next| *next == at).or(inherited));
            covered.push(above[at].is_some() || next.is_some_and(|next| *next < node.end));
        }
        for (_, summed) in self.summaries.iter().filter(|(at, _)| spenders.binary_search(at).is_ok()) {
            covered[summed.clone()].fill(true);
        }
        covered
    }
}

/// Adds up one figure of several runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Total<T> {
    sum: Option<T>,
    has_gap: bool,
}

/// Tokens or a cost.
pub trait Amount: Copy {
    fn plus(self, more: Self) -> Self;
}

impl Amount for u64 {
    fn plus(self, more: Self) -> Self {
        self.saturating_add(more)
    }
}

impl Amount for f64 {
    /// Rounded, so that 0.1 + 0.2 reads 0.3.
    fn plus(self, more: Self) -> Self {
        ((self + more) * 1e12).round() / 1e12
    }
}

impl<T: Amount> Total<T> {
    /// An unknown part is not zero, so it leaves a gap as a partial one does.
    pub fn add(&mut self, part: Option<T>, is_partial: bool) {
        self.sum = self.sum.into_iter().chain(part).reduce(T::plus);
        self.has_gap |= is_partial || part.is_none();
    }

    /// Unknown only while every part is.
    pub fn sum(&self) -> Option<T> {
        self.sum
    }

    pub fn is_partial(&self) -> bool {
        self.sum.is_some() && self.has_gap
    }
}

impl<T: Amount> FromIterator<(Option<T>, bool)> for Total<T> {
    fn from_iter<I: IntoIterator<Item = (Option<T>, bool)>>(parts: I) -> Self {
        let mut total = Self { sum: None, has_gap: false };
        parts.into_iter().for_each(|(part, is_partial)| total.add(part, is_partial));
        total
    }
}
