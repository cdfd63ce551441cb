//! Steps in tree order, built without recursion.

use std::collections::HashMap;

use crate::words;
use crate::{Outline, SpanRole, Timestamp};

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
        Self::of(steps.into_iter())
    }

    /// The nodes are put in order where they are, since a million of them take 160 MB.
    pub fn of(steps: impl Iterator<Item = Outline>) -> Self {
        let mut nodes: Vec<_> =
            steps.map(|step| Node { step, depth: 0, parent: None, end: 0, detached: None }).collect();
        link(&mut nodes);
        let mut places = places(&nodes);
        for node in &mut nodes {
            node.parent = node.parent.map(|parent| places[parent] as usize);
        }
        for at in 0..nodes.len() {
            while places[at] as usize != at {
                let place = places[at] as usize;
                nodes.swap(at, place);
                places.swap(at, place);
            }
            nodes[at].end = at + 1;
            nodes[at].depth = nodes[at].parent.map_or(0, |parent| nodes[parent].depth + 1);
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

/// Gives each node its parent, with every cycle cut at its earliest step so that arrival order does not matter.
fn link(nodes: &mut [Node]) {
    const NONE: u32 = u32::MAX;
    let mut parents: HashMap<&str, u32> = HashMap::new();
    for id in nodes.iter().filter_map(|node| node.step.parent_id.as_deref()) {
        parents.insert(id, NONE);
    }
    for (at, node) in (0..).zip(&*nodes) {
        parents.entry(&node.step.id).and_modify(|parent| *parent = at);
    }
    let found: Vec<_> =
        nodes.iter().map(|node| node.step.parent_id.as_deref().map_or(NONE, |id| parents[id])).collect();
    drop(parents);
    for (node, parent) in nodes.iter_mut().zip(found) {
        node.parent = (parent != NONE).then_some(parent as usize);
        let is_orphan = node.step.parent_id.is_some() && node.parent.is_none() && !node.step.is(SpanRole::Root);
        node.detached = is_orphan.then_some(Detached::Orphan);
    }

    let mut reached_from = vec![NONE; nodes.len()];
    for start in 0..nodes.len() as u32 {
        let mut at = Some(start as usize);
        while let Some(step) = at.filter(|step| reached_from[*step] == NONE) {
            reached_from[step] = start;
            at = nodes[step].parent;
        }
        if let Some(entry) = at.filter(|step| reached_from[*step] == start) {
            let cycle = std::iter::successors(Some(entry), |step| nodes[*step].parent.filter(|next| *next != entry));
            let first = cycle.min_by_key(|at| rank(&nodes[*at].step, true)).unwrap_or(entry);
            (nodes[first].parent, nodes[first].detached) = (None, Some(Detached::Cycle));
        }
    }
}

fn rank(step: &Outline, by_time: bool) -> (Option<Timestamp>, u32, &str) {
    (step.started_at.filter(|_| by_time), step.position, &step.id)
}

/// The index that each linked node has in tree order.
fn places(nodes: &[Node]) -> Vec<u32> {
    let parent = |at: &u32| nodes[*at as usize].parent;
    let mut by_parent: Vec<u32> = (0..nodes.len() as u32).collect();
    by_parent.sort_by_key(parent);
    for siblings in by_parent.chunk_by_mut(|one, other| parent(one) == parent(other)) {
        let timed = siblings.iter().all(|at| nodes[*at as usize].step.started_at.is_some());
        siblings.sort_by_key(|at| rank(&nodes[*at as usize].step, timed));
    }
    let children = |of: Option<usize>| {
        let rest = &by_parent[by_parent.partition_point(|at| parent(at) < of)..];
        rest[..rest.iter().take_while(|at| parent(at) == of).count()].iter().rev().copied()
    };
    let (mut places, mut next) = (vec![0; nodes.len()], 0);
    let mut stack: Vec<_> = children(None).collect();
    while let Some(at) = stack.pop() {
        (places[at as usize], next) = (next, next + 1);
        stack.extend(children(Some(at as usize)));
    }
    places
}
