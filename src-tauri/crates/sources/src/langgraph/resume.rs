//! The run that carries a decision, and what the list of runs says became of it.

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_model::Timestamp;
use watchdesk_model::request::{Ask, Decision};

use super::asks::{Key, asks, is_interrupt_id};
use super::gate::Gate;
use super::settings;
use super::thread::open_interrupts;
use super::wire::{Run, Snapshot};
use crate::Delivery;

pub const DECISION_ID: &str = "watchdesk_decision_id";
/// The newest run when the ask was last seen open. Any run between that and ours raced with us.
pub const AFTER_RUN: &str = "watchdesk_after_run";
/// A scheduled run that is due sooner might start before the resume, which would then hit that run's question.
const HEAD_START: TimeDelta = TimeDelta::seconds(10);

pub const BUSY: &str = "The thread is busy with another run, perhaps someone else's answer.";

/// The body of the run that resumes the thread, or why none may be sent.
pub fn resume(snapshot: &Snapshot, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<Value, String> {
    if !asks(snapshot).ok_or(BUSY)?.contains(ask) {
        return Err("The thread no longer waits for this as it was shown.".to_owned());
    }
    if let Some(reason) = &ask.elsewhere {
        return Err(reason.clone());
    }
    let soon = Timestamp::now().plus(HEAD_START);
    if snapshot.scheduled().any(|run| run.created_at < Some(soon)) {
        return Err("A scheduled run is about to start on this thread.".to_owned());
    }
    let mut run = json!({"assistant_id": snapshot.thread.assistant_id()});
    for (key, value) in settings::for_decision(snapshot, decision)? {
        run[key] = value;
    }
    // `reject` lets no resume run beside or after another answer, but a scheduled run makes it refuse every one.
    run["multitask_strategy"] = if snapshot.scheduled().next().is_some() { "enqueue" } else { "reject" }.into();
    run["metadata"][DECISION_ID] = decision_id.into();
    run["metadata"][AFTER_RUN] = json!(snapshot.runs.first().map(|run| &run.run_id));
    let id = Key::parse(&ask.key).interrupt_id();
    let interrupt = open_interrupts(snapshot).into_iter().find(|open| id.is_some() && open.id.as_deref() == id);
    match (id, interrupt.as_ref().and_then(Gate::of), decision) {
        (None, _, Decision::Accept) => run["input"] = Value::Null,
        (Some(id), None, Decision::Answer(answer)) => run["command"] = json!({"resume": {id: answer}}),
        (Some(id), Some(gate), Decision::Verdicts(verdicts)) => {
            run["command"] = json!({"resume": {id: gate.answer(verdicts)?}});
        }
        _ => return Err("This request does not take that kind of decision.".to_owned()),
    }
    Ok(run)
}

/// `runs` is newest first. `was_refused` says that the interrupt's failed answers were refused, and so not stored.
pub fn delivery(runs: &[Run], key: &str, decision_id: &str, was_refused: bool) -> Delivery {
    let key = Key::parse(key);
    let ours = runs.iter().rposition(|run| run.metadata[DECISION_ID] == decision_id);
    let seen_open = ours.and_then(|ours| runs[ours].metadata[AFTER_RUN].as_str());
    let since = seen_open.or(key.after_run);
    let earlier = runs[ours.map_or(0, |ours| ours + 1)..].iter();
    let mut rivals = earlier.take_while(|run| Some(run.run_id.as_str()) != since);
    let settled_it = |run: &Run| {
        let concerns_it = match key.interrupt_id() {
            // What names no interrupt hits whatever is pending, so it counts only where that is known to be ours.
            Some(id) => run.resumes(id) || seen_open.is_some() && hits_any(run),
            None => true,
        };
        concerns_it
            && match run.status.as_str() {
                "error" => !was_refused,
                "interrupted" | "timeout" => false,
                _ => true,
            }
    };
    match (rivals.any(settled_it), ours) {
        (true, _) => Delivery::Overtaken,
        (false, Some(_)) => Delivery::Arrived,
        (false, None) => Delivery::NotFound,
    }
}

/// New input drops every question, and an answer that is not keyed by id goes to the pending one.
fn hits_any(run: &Run) -> bool {
    let resume = &run.kwargs.command["resume"];
    let is_keyed = resume.as_object().is_some_and(|map| map.keys().all(|key| is_interrupt_id(key)));
    run.kwargs.input.is_some() || !(resume.is_null() || is_keyed)
}
