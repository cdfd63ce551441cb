//! A run's tool calls, each once, with those that failed and those that went in circles.

use std::collections::{HashMap, HashSet};

use crate::tool_use::ToolUse;
use crate::tree::Tree;
use crate::usage::Metering;
use crate::{Outline, Status, StepKind, search};

/// This many like calls are a loop.
pub const LOOP_CALLS: usize = 4;
/// A result is looked for among this many calls before it, so that the work stays linear.
const MOST_COMPARED: usize = 256;
/// JavaScript's start times are whole milliseconds, so a call may seem to start before the last has ended.
const SKEW_MICROS: i64 = 1000;
const HAND_OFFS: [&str; 3] = ["transfer_to_", "transfer_back_to_", "handoff"];
const PAUSES: [&str; 4] = ["sleep", "wait", "pause", "delay"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolCall<'a> {
    /// The index of its step, or without one of the model call that was given its result.
    pub step: usize,
    pub has_step: bool,
    pub name: &'a str,
    pub failed: bool,
    /// It failed, and a later call of the tool did not.
    pub made_good: bool,
    /// On one line.
    pub error: Option<&'a str>,
    /// What the error has in common with others of its kind. Empty if it says nothing.
    pub cause: &'a str,
    /// It ran, and has ended.
    ran: bool,
    id: Option<u32>,
    arguments: Option<u32>,
    result: Option<u32>,
}

/// Calls of one tool with the same arguments and the same result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loop {
    /// Indexes in [`ToolCalls::calls`], ascending.
    pub calls: Vec<usize>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolCalls<'a> {
    /// In the order in which they started.
    pub calls: Vec<ToolCall<'a>>,
    /// In the order of their first calls.
    pub loops: Vec<Loop>,
}

impl<'a> ToolCalls<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        Self::with(tree, &Metering::of(tree))
    }

    pub fn with(tree: &'a Tree, metering: &Metering) -> Self {
        let mut calls = gather(tree, metering);
        mark_made_good(tree, &mut calls);
        Self { loops: loops(&calls), calls }
    }

    pub fn failures(&self) -> impl DoubleEndedIterator<Item = &ToolCall<'a>> {
        self.calls.iter().filter(|call| call.failed)
    }

    /// Whether a run that completed with these is degraded.
    pub fn degrade(&self) -> bool {
        !self.loops.is_empty() || self.failures().any(|call| !call.made_good)
    }
}

impl<'a> ToolCall<'a> {
    /// Adds what one record says. A call has failed if any says so.
    fn add(&mut self, record: &'a ToolUse, error: Option<&'a str>) {
        if let Some(cause) = record.cause.as_deref().filter(|_| self.ran && self.cause.is_empty()) {
            (self.failed, self.cause, self.error, self.result) = (true, cause, error.or(self.error), record.result);
        }
        self.arguments = self.arguments.or(record.arguments);
        self.result = self.result.or(record.result);
        if record.refused {
            (self.ran, self.failed) = (false, false);
        }
    }

    fn succeeded(&self) -> bool {
        self.ran && !self.failed
    }
}

fn gather<'a>(tree: &'a Tree, metering: &Metering) -> Vec<ToolCall<'a>> {
    let tells = |step: &Outline| step.is_tool_like() || !step.tool_uses.is_empty();
    let mut records: Vec<_> = tree.steps().enumerate().filter(|(_, step)| tells(step)).collect();
    if records.iter().all(|(_, step)| step.started_at.is_some()) {
        // A model call gets the results of the calls that started with it.
        records.sort_by_key(|(_, step)| (step.started_at, step.kind == StepKind::Model));
    }
    let (mut calls, mut place_of) = (Vec::<ToolCall>::new(), HashMap::new());
    let (mut unanswered, mut models, mut results) = (Vec::new(), HashSet::new(), HashSet::new());
    for (at, step) in records {
        let counted = metering.counted_as(at);
        if step.kind == StepKind::Model {
            if metering.calls.binary_search(&counted).is_err() || !models.insert(counted) {
                continue;
            }
            // A model call that is tried again is given the same results.
            let mut new: Vec<_> = step.tool_uses.iter().collect();
            new.retain(|one| results.insert((one.id, one.turn, one.arguments, &one.name)));
            // A graph that resumes begins with the answer to a call of an earlier run, such as a person's refusal.
            let resumes = metering.calls.first() == Some(&counted) && tree.nodes[at].depth > 1;
            for one in answer(&mut calls, &mut unanswered, new).into_iter().filter(|_| !resumes) {
                let name = one.name.as_deref().unwrap_or_default();
                let mut call = ToolCall { step: at, name, ran: true, ..ToolCall::default() };
                call.add(one, one.error.as_deref());
                calls.push(call);
            }
            continue;
        }
        let place = *place_of.entry(counted).or_insert_with(|| {
            let own = &tree.nodes[counted].step;
            unanswered.push(calls.len());
            calls.push(ToolCall { step: counted, has_step: true, name: &own.name, ..ToolCall::default() });
            calls.len() - 1
        });
        let call = &mut calls[place];
        let has_ended = matches!(step.status, Status::Completed | Status::Failed)
            || (step.status == Status::Unknown && step.has_output);
        call.ran |= has_ended && step.kind == StepKind::Tool;
        call.id = call.id.or(step.span.as_ref().and_then(|span| span.call_id));
        step.tool_uses.iter().filter(|_| has_ended).for_each(|own| call.add(own, step.error.as_deref()));
    }
    calls.retain(|call| !call.has_step || tree.nodes[call.step].step.kind == StepKind::Tool);
    calls
}

/// Adds each result that a model was given to its call, and returns those whose call has no step.
fn answer<'a>(
    calls: &mut [ToolCall<'a>],
    unanswered: &mut Vec<usize>,
    mut results: Vec<&'a ToolUse>,
) -> Vec<&'a ToolUse> {
    // A client may put the server's name before the tool's.
    let is_named = |call: &ToolCall, one: &ToolUse| {
        one.name.as_deref().is_some_and(|name| name.ends_with(call.name) || call.name.ends_with(name))
    };
    unanswered.drain(..unanswered.len().saturating_sub(MOST_COMPARED.max(results.len())));
    // The surest sign first. By the last, a step under another name is taken to be the call, and learns nothing.
    for sign in 0..4 {
        let fits = |call: &ToolCall, one: &ToolUse| match sign {
            0 => call.id.is_some() && call.id == one.id,
            1 => is_named(call, one) && call.arguments == one.arguments,
            2 => is_named(call, one),
            _ => one.cause.is_none() || call.failed || !call.ran,
        };
        results.retain(|one| {
            let found = unanswered.iter().take(MOST_COMPARED).position(|at| fits(&calls[*at], one));
            let call = found.map(|found| unanswered.remove(found));
            call.iter().filter(|_| sign < 3).for_each(|at| calls[*at].add(one, one.error.as_deref()));
            call.is_none()
        });
    }
    results
}

fn mark_made_good(tree: &Tree, calls: &mut [ToolCall]) {
    let mut last_success: HashMap<&str, (usize, bool)> = HashMap::new();
    for call in calls.iter_mut().rev() {
        if call.succeeded() {
            last_success.entry(call.name).or_insert((call.step, call.has_step));
        } else if let Some(&(later, has_step)) = last_success.get(call.name).filter(|_| call.failed) {
            let (failure, success) = (&tree.nodes[call.step].step, &tree.nodes[later].step);
            let times = failure.started_at.zip(failure.ended_at).zip(success.started_at);
            let overlaps = times.is_some_and(|((_, end), start)| start.micros() + SKEW_MICROS < end.micros());
            // Calls side by side are no second attempt.
            call.made_good = if call.has_step && has_step { !overlaps } else { later != call.step };
        }
    }
}

fn loops(calls: &[ToolCall]) -> Vec<Loop> {
    if calls.len() < LOOP_CALLS {
        return Vec::new();
    }
    let (mut alike, mut last) = (HashMap::<_, Vec<usize>>::new(), HashMap::new());
    // The last call that got a new answer to an old question.
    let mut last_change = None;
    for (at, call) in calls.iter().enumerate().filter(|(_, call)| call.ran) {
        let Some((arguments, result)) = call.arguments.zip(call.result) else { continue };
        alike.entry((call.name, arguments, result)).or_default().push(at);
        if last.insert((call.name, arguments), result).is_some_and(|before| before != result) {
            last_change = Some(at);
        }
    }
    let is_loop = |((name, arguments, result), places): &((&str, u32, u32), Vec<usize>)| {
        let Some(&end) = places.last().filter(|_| places.len() >= LOOP_CALLS) else { return false };
        let was_polling = last.get(&(*name, *arguments)) != Some(result);
        let is_pause = || search::spaced(name).split(' ').any(|word| PAUSES.contains(&word));
        let is_hand_off = HAND_OFFS.iter().any(|start| name.starts_with(start));
        calls[end].failed || !(was_polling || is_hand_off || (last_change > Some(end) && is_pause()))
    };
    let mut loops: Vec<_> = alike.into_iter().filter(is_loop).map(|(_, calls)| Loop { calls }).collect();
    loops.sort_unstable_by_key(|one| one.calls[0]);
    loops
}
