//! What a trace was asked and what it answered. It has no input or output of its own, and borrows them from its steps.

use std::rc::Rc;

use serde_json::Value;

use crate::about::SpanAbouts;
use crate::trace::roots;
use crate::tree::Tree;
use crate::{Execution, Outline, Status, Step, StepKind, inline, marked, messages};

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

/// The user's words. `load` reads a step, with the run's input if it declares that.
pub fn subject<E>(
    tree: &Tree,
    spans: &SpanAbouts,
    mut load: impl FnMut(&Outline) -> Result<Option<Rc<Step>>, E>,
) -> Result<Option<String>, E> {
    let mut first_words = |steps: &mut dyn Iterator<Item = &Outline>, fits: &dyn Fn(&str) -> bool| {
        let words = |step: Option<Rc<Step>>| messages::request(step?.input.as_ref()?).filter(|words| fits(words));
        let read = |step| load(step).map(words).transpose();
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

/// What a list shows of a run's input and of its answer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Previews {
    /// Only of a run without a subject.
    pub input: Option<String>,
    pub output: Option<String>,
}

impl Previews {
    /// Of a run that is no trace.
    pub fn of(head: &Execution) -> Self {
        let payloads = |own: &Option<Value>, read: fn(&Value) -> Option<String>| {
            let words = [own, &head.messages].into_iter().flatten().find_map(read);
            words.map_or_else(|| own.as_ref().and_then(data), |words| inline::text(&words))
        };
        let has_subject = head.subject.as_ref().is_some_and(|subject| !subject.trim().is_empty());
        Self {
            input: if has_subject { None } else { payloads(&head.input, messages::request) },
            output: head
                .conclusion
                .as_deref()
                .and_then(inline::text)
                .or_else(|| payloads(&head.output, messages::answer)),
        }
    }

    /// `load` reads a step, with the run's input and output if it declares those.
    pub fn of_trace<E>(
        head: &Execution,
        tree: &Tree,
        spans: &SpanAbouts,
        mut load: impl FnMut(&Outline) -> Result<Option<Rc<Step>>, E>,
    ) -> Result<Self, E> {
        let mut read = |step: Option<&Outline>| step.map_or(Ok(None), &mut load);
        let asking = input_step(tree, spans).filter(|step| head.subject.is_none() && !step.is_tool_like());
        let input = read(asking.filter(|step| step.kind != StepKind::Model))?;
        let input = input.and_then(|step| step.input.as_ref().filter(|input| !input.is_string()).and_then(data));

        let answering = read(output_step(tree, spans))?;
        let output = answering.as_ref().and_then(|step| step.output.as_ref());
        let mut words = output.and_then(messages::answer);
        // A framework's own object, as Python prints it, says less than the model's last words.
        if words.is_none() && output.is_some_and(Value::is_string) {
            let last =
                tree.steps().filter(|step| is_prompted(step) && step.has_output).max_by_key(|step| step.ended_at);
            words = read(last)?.and_then(|step| messages::answer(step.output.as_ref()?));
        }
        Ok(Self { input, output: words.map_or_else(|| output.and_then(data), |words| inline::text(&words)) })
    }
}

/// A conversation that has no words to show is no data to show either.
fn data(payload: &Value) -> Option<String> {
    messages::read(payload).is_none().then(|| inline::payload(payload))?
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
