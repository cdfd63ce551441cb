//! Steps in tree order, built without recursion.

use std::collections::HashMap;

use crate::words;
use crate::{Outline, SpanRole};

words! {
    /// Why a step that names a parent stands at the top.
    Detached {
        /// Its parent has not arrived.
        Orphan = "orphan",
        /// It is its own ancestor.
        Cycle = "cycle",
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub step: Outline,
    pub depth: u32,
    pub parent: Option<usize>,
    /// The index just past its last descendant.
    pub end: usize,
    pub detached: Option<Detached>,
}

/// Every step exactly once, each parent directly before its descendants.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn build(steps: Vec<Outline>) -> Self {
        let (parents, detached) = link(&steps);
        let top = steps.len();
        let mut children = vec![Vec::new(); top + 1];
        for (step, parent) in parents.iter().enumerate() {
            children[parent.unwrap_or(top)].push(step);
        }
        for siblings in &mut children {
            let timed = siblings.iter().all(|i| steps[*i].started_at.is_some());
            siblings.sort_by_key(|i| (steps[*i].started_at.filter(|_| timed), steps[*i].position, &steps[*i].id));
        }

        let mut steps: Vec<_> = steps.into_iter().map(Some).collect();
        let mut nodes: Vec<Node> = Vec::with_capacity(top);
        let mut stack: Vec<(usize, Option<usize>)> = children[top].iter().rev().map(|i| (*i, None)).collect();
        while let Some((index, parent)) = stack.pop() {
            let Some(step) = steps[index].take() else { continue };
            let at = nodes.len();
            let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
            nodes.push(Node { step, depth, parent, end: at + 1, detached: detached[index] });
            stack.extend(children[index].iter().rev().map(|child| (*child, Some(at))));
        }
        for at in (0..nodes.len()).rev() {
            if let Some(parent) = nodes[at].parent {
                nodes[parent].end = nodes[parent].end.max(nodes[at].end);
            }
        }
        Self { nodes }
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Outline> {
        self.nodes.iter().map(|node| &node.step)
    }

    /// Whether no sibling follows `node`.
    pub fn is_last(&self, node: &Node) -> bool {
        node.end == node.parent.map_or(self.nodes.len(), |parent| self.nodes[parent].end)
    }

    pub fn position(&self, step_id: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.step.id == step_id)
    }

    /// The steps that pass `test` while none of their descendants does, with their indexes.
    ///
    /// Parents repeat their children's tokens and errors, so only these count.
    pub fn innermost(&self, test: impl Fn(&Outline) -> bool) -> Vec<(usize, &Outline)> {
        let passing: Vec<_> = self.steps().enumerate().filter(|(_, step)| test(step)).collect();
        let is_last_inside =
            |i: usize| passing.get(i + 1).is_none_or(|(next, _)| *next >= self.nodes[passing[i].0].end);
        (0..passing.len()).filter(|i| is_last_inside(*i)).map(|i| passing[i]).collect()
    }
}

/// Each step's parent, with every cycle cut at its earliest step so that arrival order does not matter.
fn link(steps: &[Outline]) -> (Vec<Option<usize>>, Vec<Option<Detached>>) {
    let by_id: HashMap<&str, usize> = steps.iter().enumerate().map(|(i, step)| (step.id.as_str(), i)).collect();
    let mut parents: Vec<_> = steps.iter().map(|step| by_id.get(step.parent_id.as_deref()?).copied()).collect();
    let orphan = |(step, parent): (&Outline, &Option<usize>)| {
        step.parent_id.is_some() && parent.is_none() && !step.is(SpanRole::Root)
    };
    let mut detached: Vec<_> =
        steps.iter().zip(&parents).map(|pair| orphan(pair).then_some(Detached::Orphan)).collect();

    let mut reached_from = vec![None; steps.len()];
    for start in 0..steps.len() {
        let mut at = Some(start);
        while let Some(step) = at.filter(|step| reached_from[*step].is_none()) {
            reached_from[step] = Some(start);
            at = parents[step];
        }
        if let Some(entry) = at.filter(|step| reached_from[*step] == Some(start)) {
            let cycle = std::iter::successors(Some(entry), |step| parents[*step].filter(|next| *next != entry));
            let first =
                cycle.min_by_key(|i| (steps[*i].started_at, steps[*i].position, &steps[*i].id)).unwrap_or(entry);
            parents[first] = None;
            detached[first] = Some(Detached::Cycle);
        }
    }
    (parents, detached)
}
