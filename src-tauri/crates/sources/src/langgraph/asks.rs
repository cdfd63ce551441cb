//! What a thread waits for, as requests that a person can decide.

use watchdesk_model::Status;
use watchdesk_model::request::{Ask, RequestKind, Verb};

use super::gate::Gate;
use super::messages::text;
use super::wire::{Checkpoint, Interrupt, Run, Snapshot, Task};
use super::{steps, thread, waiting};
use crate::Asks;

const BREAKPOINT: &str = "breakpoint:";
const OWN_CLIENT: &str = "Answer it with the agent's own client.";

/// An ask's key: an interrupt's id or a breakpoint's checkpoint, and the run that left it open again, if one did.
pub struct Key<'a> {
    subject: &'a str,
    pub after_run: Option<&'a str>,
}

impl<'a> Key<'a> {
    pub fn parse(key: &'a str) -> Self {
        let (subject, after_run) = key.split_once('/').map_or((key, None), |(subject, run)| (subject, Some(run)));
        Self { subject, after_run }
    }

    /// `None` for a breakpoint.
    pub fn interrupt_id(&self) -> Option<&'a str> {
        Some(self.subject).filter(|subject| !subject.starts_with(BREAKPOINT))
    }

    fn text(&self) -> String {
        self.after_run.map_or_else(|| self.subject.to_owned(), |run| format!("{}/{run}", self.subject))
    }
}

/// Reads no history, so the re-read before a send can do without it.
pub fn asks(snapshot: &Snapshot) -> Asks {
    let interrupts = thread::open_interrupts(snapshot);
    let status = thread::status(snapshot, &interrupts);
    if matches!(status, Status::Running | Status::Queued) {
        return None;
    }
    let mut asks: Vec<_> = match &snapshot.state {
        Some(state) if interrupts.is_empty() && status.is_parked() => vec![at_breakpoint(snapshot, state)],
        _ if status.is_parked() || status == Status::Failed => {
            (0..interrupts.len()).map(|index| on_interrupt(snapshot, &interrupts, index)).collect()
        }
        _ => Vec::new(),
    };
    let no_graph = snapshot.state.is_none() || snapshot.thread.assistant_id().is_none();
    for ask in &mut asks {
        if snapshot.has_changed_graph() {
            ask.elsewhere = Some(format!("A run of another graph was scheduled on this thread. {OWN_CLIENT}"));
        } else if no_graph {
            ask.elsewhere = Some("The server does not know this thread's graph. Deploy it again to go on.".to_owned());
        }
        if !ask.is_answerable() {
            ask.verbs.clear();
            ask.calls.iter_mut().for_each(|call| call.verbs.clear());
        }
    }
    Some(asks)
}

fn at_breakpoint(snapshot: &Snapshot, state: &Checkpoint) -> Ask {
    // A subgraph moves from one breakpoint to the next while its parent's checkpoint stays.
    let innermost: Vec<_> = state.innermost_tasks().into_iter().filter(|(_, task)| task.result.is_none()).collect();
    let checkpoint = innermost.iter().map(|(at, _)| *at).max_by_key(|at| at.created_at).unwrap_or(state);
    let next: Vec<_> = innermost.iter().map(|(_, task)| task.name.clone()).collect();
    let subject = format!("{BREAKPOINT}{}", checkpoint.id().unwrap_or_default());
    Ask {
        key: Key { subject: &subject, after_run: snapshot.runs.first().map(|run| run.run_id.as_str()) }.text(),
        message: Some(waiting::breakpoint_message(&next)),
        verbs: vec![Verb::Accept],
        warning: checkpoint.is_from("update").then(|| "The thread's state was edited after it stopped.".to_owned()),
        asked_at: checkpoint.created_at,
        ..Ask::default()
    }
}

fn on_interrupt(snapshot: &Snapshot, all: &[Interrupt], index: usize) -> Ask {
    let interrupt = &all[index];
    let mut ask = match Gate::of(interrupt) {
        Some(gate) => {
            Ask { kind: RequestKind::Approval, value: gate.rest(&interrupt.value), calls: gate.calls, ..Ask::default() }
        }
        None => Ask {
            message: waiting::question(&interrupt.value),
            value: text(&interrupt.value).is_none().then(|| interrupt.value.clone()),
            verbs: vec![Verb::Answer],
            schema: interrupt.response_schema.clone(),
            ..Ask::default()
        },
    };
    // Not the thread's or a run's time, which move when a sibling is answered.
    let owner = snapshot.state.as_ref().and_then(|state| state.owner_of(interrupt));
    let checkpoint = owner.map(|(at, _)| at).or(snapshot.state.as_ref());
    ask.asked_at = checkpoint.and_then(|at| at.created_at);

    let is_unique = all.iter().filter(|other| other.id == interrupt.id).count() == 1;
    let Some(id) = interrupt.id.as_deref().filter(|id| is_unique && is_interrupt_id(id)) else {
        ask.key = format!("unnamed:{}:{index}", checkpoint.and_then(Checkpoint::id).unwrap_or(""));
        ask.elsewhere =
            Some(format!("It has no id of its own, so an answer could reach another question. {OWN_CLIENT}"));
        return ask;
    };
    let answered = snapshot.runs.iter().find(|run| run.resumes(id));
    ask.key = Key { subject: id, after_run: answered.map(|run| run.run_id.as_str()) }.text();
    if ask.calls.iter().any(|call| call.verbs.is_empty()) {
        ask.elsewhere = Some(format!("The agent does not say which decisions it takes. {OWN_CLIENT}"));
    }
    let was_stopped = answered.is_some_and(|run| run.status != "success");
    note_failure(&mut ask, snapshot, interrupt, was_stopped);
    ask
}

/// A resume runs every unfinished node again, and a node that failed after its answer uses that answer again.
fn note_failure(ask: &mut Ask, snapshot: &Snapshot, interrupt: &Interrupt, was_stopped: bool) {
    let tasks = snapshot.state.iter().flat_map(Checkpoint::innermost_tasks).map(|(_, task)| task);
    let failed = tasks.filter(|task| task.result.is_none());
    let failed: Vec<_> = failed.filter_map(|task| Some((task, steps::error_text(task.error.as_ref()?)?))).collect();
    let holds_answer = |task: &Task| !task.interrupts.is_empty() && !refused_its_answer(task, &snapshot.runs);

    ask.warning = if let Some((task, error)) = failed.iter().find(|(task, _)| holds_answer(task)) {
        ask.elsewhere = Some(
            "The server keeps the earlier answer and would use it again, whatever is sent now. \
             Check what the agent did, then cancel the run or repair the thread on the server."
                .to_owned(),
        );
        Some(format!("{} failed after an earlier answer, and may have acted on it. Error: {error}", task.name))
    } else if let Some((task, error)) = failed.iter().find(|(task, _)| task.interrupts.is_empty()) {
        Some(format!("{} failed. Answering runs it again, so it may act twice. Error: {error}", task.name))
    } else if let Some((_, error)) = failed.iter().find(|(task, _)| task.interrupts.contains(interrupt)) {
        Some(format!(
            "The server refused an earlier answer, and takes a new one. The node then runs again from its start. \
             Error: {error}"
        ))
    } else if snapshot.thread.status == "error" {
        Some(format!(
            "The last run failed. Answering runs its unfinished nodes again, so they may act twice. Error: {}",
            thread::error(snapshot)
        ))
    } else {
        was_stopped.then(|| {
            "The run was stopped after an earlier answer, and may have acted on it. Answering may make it act twice."
                .to_owned()
        })
    };
}

/// The task's error is that an answer did not fit its interrupt's type. Such an answer is not stored.
pub fn refused_its_answer(task: &Task, runs: &[Run]) -> bool {
    refused_by_pydantic(task) || refused_by_zod(task, runs)
}

/// Zod's error does not say what was parsed, so the answer itself must be seen not to fit.
fn refused_by_zod(task: &Task, runs: &[Run]) -> bool {
    let error = task.error.as_ref().and_then(steps::error_text).unwrap_or_default();
    let misfit = |interrupt: &Interrupt| {
        let (id, schema) = (interrupt.id.as_deref()?, interrupt.response_schema.as_ref()?);
        let validator = jsonschema::validator_for(schema).ok()?;
        let failed = runs.iter().filter(|run| run.status == "error");
        let answers = failed.filter_map(|run| run.kwargs.command["resume"].get(id));
        answers.map(|answer| !validator.is_valid(answer)).reduce(|all, next| all && next)
    };
    error.trim_start_matches('$').starts_with("ZodError") && task.interrupts.iter().any(|one| misfit(one) == Some(true))
}

fn refused_by_pydantic(task: &Task) -> bool {
    // Pydantic's first line names the type, which tells this from a model that the node itself failed to build.
    let first_line = task.error.as_ref().and_then(|error| error.as_str()?.lines().next());
    let named = first_line.and_then(|line| {
        let (count, rest) = line.split_once(" validation error")?;
        count.parse::<u32>().ok().and(rest.trim_start_matches('s').strip_prefix(" for "))
    });
    let mut schemas = task.interrupts.iter().filter_map(|interrupt| interrupt.response_schema.as_ref());
    // Unions and plain types have no title, and names in lower case.
    named.is_some_and(|name| schemas.any(|schema| schema["title"] == name || name.starts_with(char::is_lowercase)))
}

/// Under any other key, the server takes the whole map as the answer to whatever is pending.
pub fn is_interrupt_id(id: &str) -> bool {
    id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
