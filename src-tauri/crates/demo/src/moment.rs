//! Shows a run that is known to its end as it looked on the way there.

use chrono::TimeDelta;
use watchdesk_model::{Execution, Status, Timestamp};

/// What the run's source would have said at `now`.
pub fn as_of(run: &Execution, now: Timestamp) -> Execution {
    let past = |time: &Option<Timestamp>| time.filter(|time| *time <= now);
    let mut run = run.clone();
    if past(&run.ended_at).is_some() {
        return run;
    }
    (run.ended_at, run.error, run.output, run.conclusion) = (None, None, None, None);
    run.started_at = past(&run.started_at);
    run.status = if run.started_at.is_some() { Status::Running } else { Status::Queued };
    if let Some(memory) = run.memory.as_mut().and_then(|memory| memory.as_object_mut()) {
        memory.remove("published");
    }
    run.scores.clear();
    run.steps.retain(|step| past(&step.started_at).is_some());
    for step in run.steps.iter_mut().filter(|step| past(&step.ended_at).is_none()) {
        (step.ended_at, step.error, step.output, step.model) = (None, None, None, None);
        (step.input_tokens, step.output_tokens, step.cached_tokens, step.cost) = (None, None, None, None);
        (step.cache_write_tokens, step.reasoning_tokens) = (None, None);
        step.status = match step.input.as_ref().and_then(|request| request["kind"].as_str()) {
            Some("approval") => Status::AwaitingApproval,
            Some("question") => Status::InteropPending,
            Some("timer" | "consult") => Status::Waiting,
            _ => Status::Running,
        };
        if step.status != Status::Running {
            (run.status, run.waiting_on) = (step.status, step.input.clone());
        }
    }
    let ended = |id: &String| run.steps.iter().any(|step| step.id == *id && step.ended_at.is_some());
    run.diagnostics.retain(|diagnostic| diagnostic.step_id.as_ref().is_some_and(ended));
    let events = run.steps.iter().flat_map(|step| [step.started_at, step.ended_at]);
    run.updated_at = events.chain([run.started_at]).flatten().max();
    run
}

/// Ends a run part of the way through.
pub fn cut_short(run: &mut Execution, status: Status) {
    let Some(at) = run.steps.last().and_then(|step| step.started_at) else { return };
    let at = at.plus(TimeDelta::milliseconds(40));
    *run = as_of(run, at);
    (run.status, run.updated_at, run.waiting_on) = (status, Some(at), None);
    run.ended_at = status.is_finished().then_some(at);
    if run.is_trace() {
        // A span is exported only once it has ended.
        run.steps.retain(|step| step.ended_at.is_some());
    }
    for step in run.steps.iter_mut().filter(|step| step.ended_at.is_none()) {
        (step.status, step.ended_at) = (status, run.ended_at);
    }
}

/// Slows down runs that began at `start` until they last for `length`, so that a person can watch them grow.
pub fn stretch(runs: &mut [Execution], start: Timestamp, length: TimeDelta) {
    let took = runs.iter().filter_map(|run| run.ended_at).max().map_or(0, |end| end.micros_since(start));
    let factor = (length.num_milliseconds() * 1000 / took.max(1)).max(1);
    for run in runs {
        let of_steps = run.steps.iter_mut().flat_map(|step| [&mut step.started_at, &mut step.ended_at]);
        for time in of_steps.chain([&mut run.started_at, &mut run.ended_at, &mut run.updated_at]).flatten() {
            *time = start.plus(TimeDelta::microseconds(time.micros_since(start) * factor));
        }
    }
}
