//! A thread's history as steps: each turn, its nodes, and the calls and questions inside them.
//!
//! Ids derive from the server's task and checkpoint ids, so they stay the same between reads.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};
use watchdesk_model::{Status, Step, StepKind, Timestamp};

use super::messages::{self, text};
use super::node::{TOOL_NODE, calls, merged, unrecorded_calls};
use super::waiting;
use super::wire::{Checkpoint, Interrupt, Run, Snapshot, Task};

/// `status` is the thread's, and `open` the interrupts that still wait.
pub fn of(snapshot: &Snapshot, graph: &str, status: Status, open: &[Interrupt]) -> Vec<Step> {
    let mut trace = Trace { snapshot, status, open, steps: Vec::new(), turn_at: 0, entered: HashSet::new() };
    let history = snapshot.history.get("").map_or(&[][..], Vec::as_slice);
    let spans = spans(history, true);
    let begins_turn = |last: &Span, next: &Span| {
        let is_next_run = next.from.metadata.run_id != last.from.metadata.run_id;
        next.from.is_from("input") || is_next_run && unrecorded_start(snapshot, next.from).is_some()
    };
    for turn in spans.chunk_by(|last, next| !begins_turn(last, next)) {
        trace.turn(turn, graph);
    }
    trace.steps
}

/// With `durability: "exit"`, a run's only checkpoint is its last, and just the run knows when it began and with what.
fn unrecorded_start<'a>(snapshot: &'a Snapshot, first: &Checkpoint) -> Option<&'a Run> {
    let run = snapshot.runs.iter().find(|run| Some(&run.run_id) == first.metadata.run_id.as_ref());
    run.filter(|run| first.is_from("loop") && run.kwargs.input.is_some())
}

/// The time between a checkpoint and the one after it, in which its tasks ran.
#[derive(Clone, Copy)]
struct Span<'a> {
    before: Option<&'a Checkpoint>,
    from: &'a Checkpoint,
    to: Option<&'a Checkpoint>,
    /// This is where the thread stands now.
    is_current: bool,
}

/// Oldest first.
fn spans<'a>(history: &'a [Checkpoint], is_current: bool) -> Vec<Span<'a>> {
    // After a fork a checkpoint has several children. The oldest ended its tasks.
    let children: HashMap<_, _> = history.iter().filter_map(|child| Some((child.parent_id()?, child))).collect();
    let by_id: HashMap<_, _> = history.iter().filter_map(|checkpoint| Some((checkpoint.id()?, checkpoint))).collect();
    let span = |(at, from): (usize, &'a Checkpoint)| Span {
        before: from.parent_id().and_then(|id| by_id.get(id).copied()),
        from,
        to: from.id().and_then(|id| children.get(id).copied()),
        is_current: is_current && at == 0,
    };
    history.iter().enumerate().rev().map(span).collect()
}

impl Span<'_> {
    /// Whether work was done on the way to this checkpoint that no task's result tells of.
    fn follows_a_gap(&self) -> bool {
        let is_told = |before: &Checkpoint| {
            let skips = before.metadata.step.zip(self.from.metadata.step).is_some_and(|(was, is)| is > was + 1);
            !skips && before.tasks.iter().all(|task| task.result.is_some())
        };
        self.from.is_from("loop") && !self.before.map_or(self.from.parent_id().is_some(), is_told)
    }
}

struct Trace<'a> {
    snapshot: &'a Snapshot,
    status: Status,
    open: &'a [Interrupt],
    steps: Vec<Step>,
    /// Where the present turn's steps begin.
    turn_at: usize,
    /// Namespaces already drawn, so that a server cannot lead us in a circle.
    entered: HashSet<&'a str>,
}

impl<'a> Trace<'a> {
    fn turn(&mut self, spans: &[Span<'a>], graph: &str) {
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return };
        let status = match last.from.tasks.as_slice() {
            _ if last.is_current && (self.status.is_finished() || !last.from.tasks.is_empty()) => self.status,
            [] => Status::Completed,
            tasks if tasks.iter().any(|task| task.error.is_some()) => Status::Failed,
            _ => Status::Cancelled,
        };
        let id = first.from.id().unwrap_or_default().to_owned();
        let (at, run) = (self.steps.len(), unrecorded_start(self.snapshot, first.from));
        self.turn_at = at;
        self.steps.push(Step {
            id: id.clone(),
            kind: StepKind::Agent,
            name: graph.to_owned(),
            status,
            started_at: run.and_then(|run| run.created_at).or(first.from.created_at),
            input: run.map_or_else(|| first.from.input(), |run| run.kwargs.input.as_ref()).cloned(),
            output: (status == Status::Completed).then(|| last.from.values.clone()),
            ..Step::default()
        });
        self.graph(spans, &id, &Value::Null);
        let ends = self.steps[at..].iter().filter_map(|step| step.ended_at).chain(last.from.created_at);
        self.steps[at].ended_at = ends.max().filter(|_| status.is_finished());
    }

    /// `given` is the state from which a subgraph was entered.
    fn graph(&mut self, spans: &[Span<'a>], parent: &str, given: &Value) {
        for span in spans {
            if span.follows_a_gap() {
                let before = span.before.map_or(given, |before| &before.values);
                let calls = unrecorded_calls(before, span.from, |message| self.shows(message));
                self.steps.extend(calls.into_iter().map(|call| Step { parent_id: Some(parent.to_owned()), ..call }));
            }
            if span.from.is_from("update") {
                self.steps.push(state_edit(span.from, parent));
            }
            for task in span.from.tasks.iter().filter(|task| !task.is_start()) {
                self.task(*span, task, parent);
            }
        }
    }

    /// Whether the present turn has this message already: in its input, or as a call.
    fn shows(&self, message: &Value) -> bool {
        let [turn, inside @ ..] = &self.steps[self.turn_at..] else { return false };
        let is_its_call = |step: &Step| match (step.kind, &step.output) {
            (StepKind::Model, Some(output)) => messages::is_same(&output[0], message),
            (StepKind::Tool, Some(_)) => step.attributes.get("tool_call_id") == Some(&message["tool_call_id"]),
            _ => false,
        };
        let given = turn.input.as_ref().map(messages::of).unwrap_or_default();
        given.iter().any(|given| messages::is_same(given, message)) || inside.iter().any(is_its_call)
    }

    fn task(&mut self, span: Span<'a>, task: &'a Task, parent: &str) {
        let mut node = self.node(span, task, parent);
        let namespace = task.namespace().filter(|namespace| self.entered.insert(namespace));
        let inside = namespace.and_then(|namespace| self.snapshot.history.get(namespace));
        if let Some(history) = inside.filter(|history| !history.is_empty()) {
            self.steps.push(Step { kind: StepKind::Agent, ..node });
            return self.graph(&spans(history, span.is_current), &task.id, &span.from.values);
        }
        // Work that was passed to a later run, as at a breakpoint, began when that run did.
        let resumed_at = span.to.and_then(|to| self.run(to)).and_then(|run| run.created_at);
        if task.interrupts.is_empty() && task.result.is_some() && span.from.tasks.len() == 1 {
            node.started_at = node.started_at.max(resumed_at);
        }
        let asked = task.interrupts.iter().enumerate();
        let questions: Vec<_> = asked.map(|(nth, asked)| self.question(span, asked, nth, &node)).collect();
        let answered_at = questions.iter().filter_map(|question| question.ended_at).max();
        let mut calls =
            calls(span.from, span.to, task, &node, questions.first().and_then(|first| first.output.as_ref()));
        let is_only_a_call = calls.len() == 1 && (questions.is_empty() || task.name == TOOL_NODE);
        if let Some(call) = calls.pop_if(|_| is_only_a_call) {
            node = merged(node, call, task);
        }
        let calls = calls.into_iter().map(|call| Step {
            parent_id: Some(node.id.clone()),
            started_at: answered_at.or(node.started_at),
            ended_at: node.ended_at,
            ..call
        });
        let children: Vec<_> = questions.into_iter().chain(calls).collect();
        self.steps.push(node);
        self.steps.extend(children);
    }

    fn node(&self, span: Span, task: &Task, parent: &str) -> Step {
        let status = self.task_status(span, task);
        let error = task.error.as_ref().and_then(error_text);
        let ended_at = match span.to {
            Some(to) if to.is_from("loop") => to.created_at,
            _ if span.is_current && task.result.is_none() => self.snapshot.runs.first().and_then(|run| run.updated_at),
            _ => self.run(span.from).and_then(|run| run.updated_at).filter(|_| task.interrupts.is_empty()),
        };
        let facts = [
            ("node", Some(task.name.clone().into())),
            ("step", span.from.metadata.step.map(Value::from)),
            ("checkpoint_id", span.from.id().map(Value::from)),
            ("run_id", span.from.metadata.run_id.clone().map(Value::from)),
        ];
        let input = match status {
            // A node that was sent its own input did not get the state, and what it got is not recorded.
            _ if task.path[0] == "__pregel_push" => None,
            // The model steps already hold the conversation, which would otherwise be repeated on every node.
            Status::Completed => without_messages(&span.from.values),
            _ => Some(span.from.values.clone()),
        };
        Step {
            id: task.id.clone(),
            parent_id: Some(parent.to_owned()),
            kind: StepKind::Phase,
            name: task.name.clone(),
            status,
            started_at: span.from.created_at,
            ended_at: ended_at.filter(|_| status.is_finished()).map(|end| span.from.created_at.unwrap_or(end).max(end)),
            warning: error.as_ref().filter(|_| status == Status::Completed).map(|e| format!("It failed before: {e}")),
            error: error.filter(|_| status == Status::Failed),
            input,
            output: task.result.clone(),
            attributes: facts.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
            ..Step::default()
        }
    }

    fn task_status(&self, span: Span, task: &Task) -> Status {
        let asks_again = span.is_current && task.interrupts.iter().any(|asked| self.open.contains(asked));
        let was_answered = self.status.is_parked() && !self.open.is_empty() && !task.interrupts.is_empty();
        if !asks_again
            && (task.result.is_some()
                || span.is_current && was_answered
                || span.to.is_some_and(|to| to.is_from("loop")))
        {
            return Status::Completed;
        }
        match self.status {
            _ if !span.is_current && task.error.is_some() => Status::Failed,
            _ if !span.is_current => Status::Cancelled,
            // When one task raises, those beside it are stopped.
            Status::Failed if task.error.is_none() && span.from.tasks.iter().any(|other| other.error.is_some()) => {
                Status::Cancelled
            }
            status if status.is_parked() && !task.interrupts.is_empty() => waiting::status(&task.interrupts),
            Status::Completed => Status::Queued,
            status => status,
        }
    }

    fn question(&self, span: Span, asked: &Interrupt, nth: usize, node: &Step) -> Step {
        let answer = self.answer(span, asked);
        let status = match node.status {
            status if status.is_parked() => status,
            Status::Cancelled if answer.is_none() => Status::Cancelled,
            _ => Status::Completed,
        };
        let answer = answer.filter(|_| status == Status::Completed);
        let schema = asked.response_schema.clone().map(|schema| ("response_schema".to_owned(), schema));
        Step {
            id: format!("{}:{}", node.id, asked.id.clone().unwrap_or_else(|| nth.to_string())),
            parent_id: Some(node.id.clone()),
            kind: StepKind::Human,
            name: waiting::title(asked),
            status,
            started_at: span.from.created_at,
            ended_at: answer.and_then(|(_, at)| at).or(node.ended_at),
            input: Some(asked.value.clone()),
            output: answer.map(|(answer, _)| answer.clone()),
            attributes: schema.into_iter().collect(),
            ..Step::default()
        }
    }

    /// The answer and when it was sent. Only the run that carried it has it; a repeat has no effect.
    fn answer(&self, span: Span, asked: &Interrupt) -> Option<(&'a Value, Option<Timestamp>)> {
        let runs = self.snapshot.runs.iter().rev();
        let keyed = runs.filter_map(|run| Some((run.kwargs.command["resume"].get(asked.id.as_deref()?)?, run)));
        let bare = || {
            let run = self.run(span.to.filter(|to| to.is_from("loop"))?)?;
            Some((run.kwargs.command.get("resume").filter(|answer| !answer.is_null())?, run))
        };
        let (answer, run) = keyed.min_by_key(|(_, run)| run.status == "error").or_else(bare)?;
        Some((answer, run.created_at))
    }

    /// The run that wrote a checkpoint.
    fn run(&self, checkpoint: &Checkpoint) -> Option<&'a Run> {
        self.snapshot.runs.iter().find(|run| Some(&run.run_id) == checkpoint.metadata.run_id.as_ref())
    }
}

fn state_edit(checkpoint: &Checkpoint, parent: &str) -> Step {
    Step {
        id: format!("{}:update", checkpoint.id().unwrap_or_default()),
        parent_id: Some(parent.to_owned()),
        name: "State edited".to_owned(),
        status: Status::Completed,
        started_at: checkpoint.created_at,
        ended_at: checkpoint.created_at,
        output: Some(checkpoint.values.clone()),
        ..Step::default()
    }
}

/// `{error, message}` on a thread. On a task it is text, in which the JavaScript server writes `{name, message}`.
pub fn error_text(error: &Value) -> Option<String> {
    let embedded =
        error.as_str().and_then(watchdesk_formats::json::embedded).filter(|inner| inner["message"].is_string());
    let error = embedded.as_ref().unwrap_or(error);
    let parts = [error, &error["error"], &error["name"], &error["message"]];
    parts.into_iter().filter_map(text).reduce(|kind, message| format!("{kind}: {message}"))
}

pub fn without_messages(values: &Value) -> Option<Value> {
    let Value::Object(values) = values else { return Some(values.clone()).filter(|values| !values.is_null()) };
    let rest = values.iter().filter(|(key, _)| *key != "messages").map(|(key, value)| (key.clone(), value.clone()));
    Some(rest.collect::<Map<_, _>>()).filter(|rest| !rest.is_empty()).map(Value::Object)
}
