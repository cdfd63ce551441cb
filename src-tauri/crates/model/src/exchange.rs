//! What a trace was asked and what it answered. It has no input or output of its own, and borrows them from its steps.

use crate::trace::roots;
use crate::tree::Tree;
use crate::{Execution, Outline, Status, Step, StepKind, marked, messages};

/// The step whose input stands for the run's: the root's, or under a bare root the first that has one.
pub fn input_step(tree: &Tree) -> Option<&Outline> {
    roots(tree).chain(tree.steps()).find(|step| step.has_input)
}

/// The step whose output stands for the run's: the root's, or the last answer of a run that completed.
pub fn output_step(tree: &Tree) -> Option<&Outline> {
    let root = roots(tree).next()?;
    let answers = tree.steps().filter(|step| matches!(step.kind, StepKind::Agent | StepKind::Model) && step.has_output);
    let last_answer = || answers.max_by_key(|step| step.ended_at).filter(|_| root.status != Status::Failed);
    Some(root).filter(|root| root.has_output).or_else(last_answer)
}

/// The subject of a trace whose input is this step's.
pub fn subject(step: &Step) -> Option<String> {
    step.input.as_ref().and_then(messages::request).map(|text| marked::preview(&text))
}

pub fn add_input(head: &mut Execution, step: Step) {
    head.subject = subject(&step);
    head.input = step.input;
    head.input_agent_visibility = step.input_agent_visibility;
}

pub fn add_output(head: &mut Execution, step: Step) {
    head.conclusion = step.output.as_ref().and_then(messages::answer);
    head.output = step.output;
}
