//! Which steps of a trace get a row: not wrappers, not a loop's repeats, and not what a folded step holds.

use std::collections::{HashMap, HashSet};

use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::tree::Tree;
use watchdesk_model::usage::Metering;
use watchdesk_model::{Execution, Status, StepKind, marked, wrappers};

use crate::view::Folding;

/// What folding needs to know of a tree, worked out once. Steps are named by their indexes in it.
pub struct Shape {
    pub is_wrapper: Vec<bool>,
    /// Its tokens and its cost count towards the run's, and no other step repeats them.
    pub is_metered: Vec<bool>,
    pub loops: Vec<FoldedLoop>,
    /// For each step, the loop whose row stands for it.
    pub in_loop: Vec<Option<u32>>,
    /// The failed tool calls, with whether a later call made each good.
    pub tool_failures: HashMap<usize, bool>,
    /// How many notes each step has, by its id as it is rendered.
    pub notes: HashMap<String, u32>,
}

pub struct FoldedLoop {
    /// The step whose row stands for it.
    pub first: usize,
    pub last: usize,
    pub calls: u32,
    /// The model calls that asked for the repeats.
    pub model_calls: Vec<usize>,
}

/// One row.
#[derive(Clone, Copy)]
pub struct Shown {
    pub index: usize,
    /// The step that it is drawn under.
    pub parent: Option<usize>,
    pub depth: u32,
    /// The rows under it, once all are unfolded.
    pub descendants: u32,
    pub folded: bool,
}

impl Shape {
    pub fn of(tree: &Tree, head: &Execution) -> Self {
        let (metering, size) = (Metering::of(tree), tree.nodes.len());
        let tools = ToolCalls::with(tree, &metering);
        let mut notes = HashMap::new();
        for step_id in head.notes.iter().filter_map(|note| note.step_id.as_deref()) {
            *notes.entry(marked::render(step_id).into_owned()).or_default() += 1;
        }
        let named = head.scores.iter().map(|one| &one.step_id).chain(head.diagnostics.iter().map(|one| &one.step_id));
        let named: HashSet<_> = named.flatten().collect();
        let is_remarked = |id: &String| named.contains(id) || notes.contains_key(&*marked::render(id));
        let stays: Vec<_> = tree.steps().map(|step| is_remarked(&step.id)).collect();
        let is_wrapper =
            wrappers::of(tree, &metering).into_iter().zip(&stays).map(|(is, stays)| is && !stays).collect();
        let mut is_metered = vec![false; size];
        metering.with_tokens.iter().chain(&metering.with_cost).for_each(|at| is_metered[*at] = true);
        let mut tool_failures = HashMap::new();
        for call in tools.failures() {
            *tool_failures.entry(call.step).or_insert(true) &= call.made_good;
        }
        let mut shape =
            Self { is_wrapper, is_metered, loops: Vec::new(), in_loop: vec![None; size], tool_failures, notes };
        shape.fold_loops(tree, &tools, &stays);
        shape
    }

    fn fold_loops(&mut self, tree: &Tree, tools: &ToolCalls, stays: &[bool]) {
        let (nodes, mut is_looping) = (&tree.nodes, vec![false; tree.nodes.len()]);
        for found in &tools.loops {
            let mut steps: Vec<_> = found.calls.iter().map(|call| tools.calls[*call].step).collect();
            steps.sort_unstable();
            steps.dedup();
            let (Some(&first), Some(&last)) = (steps.first(), steps.last()) else { continue };
            // A model call that asks for two tools is one step of two loops.
            if is_looping[first] {
                continue;
            }
            let number = Some(self.loops.len() as u32);
            self.loops.push(FoldedLoop { first, last, calls: found.calls.len() as u32, model_calls: Vec::new() });
            for at in steps {
                if !std::mem::replace(&mut is_looping[at], true) && at >= nodes[first].end && !stays[at] {
                    self.in_loop[at] = number;
                }
            }
        }
        if self.loops.is_empty() {
            return;
        }
        // A model call belongs to a loop if the next thing that its agent did was a repeat.
        let mut scope_end: Vec<usize> = Vec::with_capacity(nodes.len());
        for node in nodes {
            let is_scope = |at: usize| {
                !self.is_wrapper[at] && (nodes[at].step.kind == StepKind::Agent || nodes[at].step.is_tool_like())
            };
            let end = node.parent.map_or(nodes.len(), |up| if is_scope(up) { nodes[up].end } else { scope_end[up] });
            scope_end.push(end);
        }
        let mut next_tool = None;
        for (at, node) in nodes.iter().enumerate().rev().filter(|(at, _)| !self.is_wrapper[*at]) {
            if node.step.is_tool_like() {
                next_tool = Some(at);
            } else if node.step.kind == StepKind::Model
                && let Some(tool) = next_tool.take().filter(|tool| *tool < scope_end[at])
                && node.step.status == Status::Completed
                && !(stays[at] || is_looping[at])
            {
                self.in_loop[at] = self.in_loop[tool];
            }
        }
        // So does a step that holds nothing else, such as a graph's node. Children are settled before their parent.
        let (mut holds, mut holds_more) = (vec![None; nodes.len()], vec![false; nodes.len()]);
        for (at, node) in nodes.iter().enumerate().rev() {
            let is_frame = matches!(node.step.kind, StepKind::Other | StepKind::Phase) && !stays[at];
            if is_frame && !holds_more[at] && holds[at].is_some() && wrappers::has_no_outcome_of_its_own(tree, at) {
                self.in_loop[at] = holds[at];
            }
            if let Some(parent) = node.parent {
                holds[parent] = holds[parent].or(self.in_loop[at]).or(holds[at]);
                holds_more[parent] |= self.in_loop[at].is_none() && (holds_more[at] || !self.is_wrapper[at]);
            }
        }
        for (at, node) in nodes.iter().enumerate() {
            let around = node.parent.and_then(|parent| self.in_loop[parent]).filter(|_| !stays[at] && !is_looping[at]);
            self.in_loop[at] = self.in_loop[at].or(around);
            if let Some(number) = self.in_loop[at].filter(|_| self.is_metered[at]) {
                self.loops[number as usize].model_calls.push(at);
            }
        }
        self.loops.iter().for_each(|one| self.is_wrapper[one.first] = false);
    }

    /// The id that names a step's loop in a folding.
    pub fn loop_id<'a>(&self, tree: &'a Tree, at: usize) -> Option<&'a String> {
        self.in_loop[at].map(|number| &tree.nodes[self.loops[number as usize].first].step.id)
    }

    pub fn rows(&self, tree: &Tree, folding: &Folding) -> Vec<Shown> {
        let [toggled, kept, open_loops] =
            [&folding.toggled, &folding.kept, &folding.open_loops].map(|ids| ids.iter().collect::<HashSet<_>>());
        let has_row = |at: usize| {
            let is_folded_wrapper = self.is_wrapper[at] && !folding.wrappers && !kept.contains(&tree.nodes[at].step.id);
            !is_folded_wrapper && self.loop_id(tree, at).is_none_or(|id| open_loops.contains(id))
        };
        let mut rows_before = vec![0_u32; tree.nodes.len() + 1];
        (0..tree.nodes.len()).for_each(|at| rows_before[at + 1] = rows_before[at] + u32::from(has_row(at)));

        let (mut rows, mut ancestors, mut index) = (Vec::new(), Vec::<usize>::new(), 0);
        while let Some(node) = tree.nodes.get(index) {
            let mut next = index + 1;
            if rows_before[next] > rows_before[index] {
                while ancestors.pop_if(|outer| tree.nodes[*outer].end <= index).is_some() {}
                let descendants = rows_before[node.end] - rows_before[next];
                let folded = descendants > 0 && folding.folded != toggled.contains(&node.step.id);
                let (parent, depth) = (ancestors.last().copied(), ancestors.len() as u32);
                rows.push(Shown { index, parent, depth, descendants, folded });
                ancestors.push(index);
                next = if folded { node.end } else { next };
            }
            index = next;
        }
        rows
    }

    /// `folding`, changed just enough for a step to have a row.
    pub fn showing(&self, tree: &Tree, at: usize, mut folding: Folding) -> Folding {
        let ancestors = std::iter::successors(tree.nodes[at].parent, |at| tree.nodes[*at].parent);
        let ancestors: HashSet<_> = ancestors.map(|at| &tree.nodes[at].step.id).collect();
        folding.toggled.retain(|id| !ancestors.contains(id));
        if folding.folded {
            folding.toggled.extend(ancestors.into_iter().cloned());
        }
        let wrapper = Some(&tree.nodes[at].step.id).filter(|_| self.is_wrapper[at] && !folding.wrappers);
        for (ids, id) in [(&mut folding.kept, wrapper), (&mut folding.open_loops, self.loop_id(tree, at))] {
            let missing = id.filter(|id| !ids.contains(id)).cloned();
            ids.extend(missing);
        }
        folding
    }
}
