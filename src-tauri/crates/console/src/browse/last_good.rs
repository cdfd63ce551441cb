//! Chooses the good run that another is best compared with.

use std::cmp::Reverse;
use std::collections::HashSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use watchdesk_model::cause::cause;
use watchdesk_model::query::{self, Field, with_term};
use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::tree::Tree;
use watchdesk_model::usage::Metering;
use watchdesk_model::{Cursor, ExecutionId, Outline, PageRequest, StepKind, Summary, marked, wrappers};

use super::{Browse, find_stored};
use crate::{Caller, Error, Result};

/// Each search gives this many runs on either side in time.
const NEAREST: u32 = 25;
const MOST_TOOLS: usize = 8;
const LONGEST_COURSE: usize = 500;
/// Of all the candidates together. Those that no longer fit count as having taken no course.
const MOST_STEPS_READ: u32 = 300_000;

type Course = Vec<(StepKind, String)>;

/// What a run did, in order. Model calls are in every run, and a loop's repeats are what went wrong.
fn course(tree: &Tree) -> Course {
    let metering = Metering::of(tree);
    let (mut left_out, tools) = (wrappers::of(tree, &metering), ToolCalls::with(tree, &metering));
    let repeats = tools.loops.iter().flat_map(|one| one.calls.iter().skip(1)).map(|call| &tools.calls[*call]);
    repeats.for_each(|call| left_out[call.step] = true);
    let taken = tree.steps().zip(left_out).filter(|(step, left_out)| !left_out && step.kind != StepKind::Model);
    // Other names than a tool's often hold an order's number.
    let name =
        |step: &Outline| if step.is_tool_like() { marked::render(&step.name).into_owned() } else { cause(&step.name) };
    taken.take(LONGEST_COURSE).map(|(step, _)| (step.kind, name(step))).collect()
}

/// A run that went wrong stops early, so a step that the good one lacks weighs more than one that it adds.
fn similarity(ours: &[(StepKind, String)], theirs: &[(StepKind, String)]) -> i64 {
    let operations = capture_diff_slices(Algorithm::Myers, ours, theirs);
    let equal = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
    let shared: usize = equal.map(|operation| operation.old_range().len()).sum();
    5 * shared as i64 - (theirs.len() - shared) as i64
}

impl Browse {
    /// Of the same agent's runs that completed and are not degraded, the one with the most similar course. Among
    /// equals, the nearest earlier one, or else the nearest later one.
    pub fn last_good_run(&self, by: &Caller, id: &ExecutionId) -> Result<ExecutionId> {
        let (run, ours) = self.with_run(id, |_, run| Ok((run.stored.summary.clone().rendered(), course(&run.tree))))?;
        let (mut budget, mut ranked) = (MOST_STEPS_READ, Vec::new());
        for good in self.good_runs_near(by, &run, &ours)? {
            let mut theirs = Course::new();
            if let Some(left) = budget.checked_sub(good.step_count) {
                budget = left;
                theirs = self.store.read(|reader| match find_stored(reader, &good.id) {
                    Err(Error::NotFound(_)) => Ok(Course::new()),
                    stored => Ok::<_, Error>(course(&reader.open_run(stored?)?.tree)),
                })?;
            }
            let gap = good.began().micros() - run.began().micros();
            ranked.push((Reverse(similarity(&ours, &theirs)), gap > 0, gap.abs(), good.id));
        }
        let missing = "This agent has no run in Watchdesk that completed and is not degraded.";
        ranked.into_iter().min().map(|(.., id)| id).ok_or_else(|| Error::NotFound(missing.to_owned()))
    }

    /// A rare course may lie far back, so those that called the same tools, or the last one, are asked for too.
    fn good_runs_near(&self, by: &Caller, run: &Summary, ours: &[(StepKind, String)]) -> Result<Vec<Summary>> {
        let good = with_term("status:completed -is:degraded", Field::Source, &run.source);
        let good = with_term(&good, Field::Agent, run.agent.as_deref().unwrap_or_default());
        let mut seen = HashSet::new();
        let tools = ours.iter().rev().filter(|(kind, name)| *kind == StepKind::Tool && seen.insert(name));
        let terms: Vec<_> = tools.take(MOST_TOOLS).map(|(_, name)| query::term(Field::Tool, "", name)).collect();
        let mut narrowings = vec![terms.join(" "), terms.first().cloned().unwrap_or_default(), String::new()];
        narrowings.dedup();
        let (mut found, mut known) = (Vec::new(), HashSet::from([run.id.clone()]));
        for narrowing in narrowings {
            for ascending in [false, true] {
                let (query, after) = (format!("{good} {narrowing}"), Some(Cursor::by_time(run)));
                let request = PageRequest { query, after, ascending, limit: NEAREST, ..PageRequest::default() };
                found.extend(self.list(by, &request)?.rows.into_iter().filter(|row| known.insert(row.id.clone())));
            }
        }
        Ok(found)
    }
}
