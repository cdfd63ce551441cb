//! Which steps a run's tokens and cost come from, and which calls they leave out.

use crate::tree::Tree;
use crate::{Outline, Status, StepKind};

/// The indexes of steps in tree order. Each set holds what its steps used once, though parents repeat it.
pub struct Metering<'a> {
    tree: &'a Tree,
    pub calls: Vec<usize>,
    pub with_tokens: Vec<usize>,
    pub with_cost: Vec<usize>,
}

impl<'a> Metering<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        Self {
            tree,
            calls: tree.spenders(|step| step.kind == StepKind::Model),
            with_tokens: tree.spenders(|step| step.input_tokens.or(step.output_tokens).is_some()),
            with_cost: tree.spenders(|step| step.cost.is_some()),
        }
    }

    pub fn steps(&self, indexes: &[usize]) -> impl Iterator<Item = &'a Outline> {
        indexes.iter().map(|at| &self.tree.nodes[*at].step)
    }

    pub fn only_embeds(&self) -> bool {
        !self.with_tokens.is_empty() && self.steps(&self.with_tokens).all(is_embedding)
    }

    /// The steps whose tokens no cost accounts for.
    pub fn without_cost(&self) -> Vec<usize> {
        let costed = self.covered_by(&self.with_cost);
        self.with_tokens.iter().copied().filter(|at| !costed[*at]).collect()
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
                (None, None) => !counted[*at] && call.status != Status::Failed,
                (Some(_), None) => call.status != Status::Failed && !is_embedding(call),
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
            // A model call's figures leave out the tools that it asked for.
            let reaches = |spender: &usize| nodes[*spender].step.kind != StepKind::Model || !node.step.is_tool_like();
            let inherited = node.parent.and_then(|parent| above[parent]).filter(reaches);
            above.push(next.copied().filter(|next| *next == at).or(inherited));
            covered.push(above[at].is_some() || next.is_some_and(|next| *next < node.end));
        }
        covered
    }
}

/// Such a call has no output tokens.
fn is_embedding(call: &Outline) -> bool {
    call.model.iter().chain([&call.name]).any(|name| name.to_ascii_lowercase().contains("embed"))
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
