//! What a trace was asked and what it answered. It has no input or output of its own, and borrows them from its steps.

use serde_json::Value;

use crate::about::SpanAbouts;
use crate::trace::roots;
use crate::tree::Tree;
use crate::{Execution, Outline, Status, Step, StepKind, marked, messages};

/// The search for a subject reads this many steps of each sort at most.
const MOST_TRIED: usize = 3;

/// The step whose input stands for the run's: one that declares it, the root, or under a bare root the first agent.
pub fn input_step<'a>(tree: &'a Tree, spans: &SpanAbouts) -> Option<&'a Outline> {
    let others = || tree.steps().filter(|step| !step.is_tool_like()).chain(tree.steps());
    declaring_input(tree, spans).or_else(|| speakers(tree).chain(others()).find(|step| step.has_input))
}

/// The step whose output stands for the run's: the last that declares it, the root, or the last answer of a run that
/// completed.
pub fn output_step<'a>(tree: &'a Tree, spans: &SpanAbouts) -> Option<&'a Outline> {
    let declaring = tree.steps().filter(|step| spans.get(&step.id).is_some_and(|span| span.declares_output));
    // Of two that end together, the outer one has the last word.
    declaring.rev().max_by_key(|step| step.ended_at).or_else(|| {
        let root = roots(tree).next()?;
        let is_answer = |step: &&Outline| matches!(step.kind, StepKind::Agent | StepKind::Model) && step.has_output;
        let last_answer = || tree.steps().filter(is_answer).max_by_key(|step| step.ended_at);
        Some(root).filter(|root| root.has_output).or_else(|| last_answer().filter(|_| root.status != Status::Failed))
    })
}

/// The user's words. `input` reads a step's input, or the run's if the step declares that.
pub fn subject<E>(
    tree: &Tree,
    spans: &SpanAbouts,
    mut input: impl FnMut(&Outline) -> Result<Option<Value>, E>,
) -> Result<Option<String>, E> {
    let mut first_words = |steps: &mut dyn Iterator<Item = &Outline>, fits: &dyn Fn(&str) -> bool| {
        let read = |step| input(step).map(|input| messages::request(&input?).filter(|words| fits(words))).transpose();
        steps.take(MOST_TRIED).find_map(read).transpose()
    };
    if let Some(declared) = first_words(&mut declaring_input(tree, spans).into_iter(), &|_| true)? {
        return Ok(Some(marked::preview(&declared)));
    }
    let given = first_words(&mut speakers(tree).filter(|step| step.has_input), &|_| true)?;
    // One word may as well be an id that a function was called with.
    if let Some(sentence) = given.as_ref().filter(|words| words.trim().contains(char::is_whitespace)) {
        return Ok(Some(marked::preview(sentence)));
    }
    let with_input = || tree.steps().filter(|step| step.has_input);
    let prompt = first_words(&mut with_input().filter(|step| is_prompted(step)), &|_| true)?;
    // A template may have wrapped the user's words, which an earlier step then has bare.
    let is_in_prompt = |words: &str| prompt.as_ref().is_none_or(|prompt| prompt.contains(words.trim()));
    let mut before_model = with_input().take_while(|step| !is_prompted(step)).filter(|s| !s.is_tool_like());
    let bare = match given.filter(|word| is_in_prompt(word)) {
        None => first_words(&mut before_model, &is_in_prompt)?,
        word => word,
    };
    Ok(bare.or(prompt).map(|words| marked::preview(&words)))
}

/// The subject of a trace that takes it from this step's own input.
pub fn subject_in(step: &Step) -> Option<String> {
    step.input.as_ref().and_then(messages::request).map(|text| marked::preview(&text))
}

pub fn add_input(head: &mut Execution, step: Step) {
    head.input = step.input;
    head.input_agent_visibility = step.input_agent_visibility;
}

pub fn add_output(head: &mut Execution, step: Step) {
    head.conclusion = step.output.as_ref().and_then(messages::answer);
    head.output = step.output;
}

fn declaring_input<'a>(tree: &'a Tree, spans: &SpanAbouts) -> Option<&'a Outline> {
    tree.steps().find(|step| spans.get(&step.id).is_some_and(|span| span.declares_input))
}

/// The steps that a user's words go to: the roots, and the agents that start before any model call.
fn speakers(tree: &Tree) -> impl Iterator<Item = &Outline> {
    // A later agent gets its task from a model.
    let early = tree.steps().take_while(|step| !is_prompted(step));
    roots(tree).chain(early.filter(|step| step.kind == StepKind::Agent && step.parent_id.is_some()))
}

/// An embedding's input may be any document.
fn is_prompted(step: &Outline) -> bool {
    step.kind == StepKind::Model && !step.is_embedding()
}
