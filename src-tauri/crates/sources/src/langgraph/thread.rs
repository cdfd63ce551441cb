//! A thread as an execution.

use serde_json::{Map, Value, json};
use watchdesk_model::about::About;
use watchdesk_model::{Diagnostic, Execution, Level, Status, Timestamp, messages};

use super::messages::text;
use super::wire::{Checkpoint, Interrupt, Run, Snapshot, Task};
use super::{steps, waiting};

pub fn execution(snapshot: &Snapshot) -> Execution {
    let Snapshot { thread, runs, state, .. } = snapshot;
    let interrupts = open_interrupts(snapshot);
    let status = status(snapshot, &interrupts);
    let values = state.as_ref().map(|state| &state.values).or(thread.values.as_ref()).unwrap_or(&Value::Null);
    let given = || runs.iter().rev().chain(&snapshot.unstarted).find_map(|run| run.kwargs.input.as_ref());
    let input = top_history(snapshot).last().and_then(Checkpoint::input).or_else(given);
    let input = input.or_else(|| top_history(snapshot).iter().rev().find_map(Checkpoint::input));
    let subject = messages::request(input.unwrap_or(values));
    let completed = status == Status::Completed;
    let agent = thread.metadata.get("graph_id").and_then(text);
    let waiting_on = match status {
        Status::Failed => waiting::on_interrupts(&interrupts),
        _ if status.is_parked() => waiting::on_interrupts(&interrupts)
            .or_else(|| Some(waiting::on_breakpoint(state.as_ref().map_or(&[], |state| &state.next)))),
        _ => None,
    };
    about(snapshot).fill(Execution {
        id: thread.thread_id.clone(),
        status,
        agent_type: thread.metadata.get("agent_type").and_then(text).or_else(|| Some("langgraph".to_owned())),
        source_status: Some(thread.status.clone()),
        conversation_id: Some(thread.thread_id.clone()),
        started_at: runs.last().and_then(|run| run.created_at).or(thread.created_at),
        ended_at: ended_at(snapshot, status),
        updated_at: Some(thread.updated_at),
        error: (status == Status::Failed).then(|| error(snapshot)),
        input: input.cloned(),
        output: completed.then(|| values.clone()),
        // The state still holds the input, which must not pass for an answer.
        conclusion: messages::answer(values).filter(|answer| completed && Some(answer) != subject.as_ref()),
        subject,
        messages: values.get("messages").filter(|all| all.as_array().is_some_and(|all| !all.is_empty())).cloned(),
        diagnostics: diagnostics(snapshot, status, &interrupts),
        waiting_on,
        details: details(snapshot, Some(values).filter(|_| !completed)),
        steps: steps::of(snapshot, agent.as_deref().unwrap_or("graph"), status, &interrupts),
        agent,
        ..Execution::default()
    })
}

/// From the thread's metadata, and then from its runs', oldest first.
fn about(Snapshot { thread, runs, .. }: &Snapshot) -> About {
    const SERVERS_OWN: [&str; 6] = ["graph_id", "assistant_id", "run_id", "run_attempt", "created_by", "agent_type"];
    let of_runs = runs.iter().rev().filter_map(|run| run.metadata.as_object()).flatten();
    let given = thread.metadata.iter().chain(of_runs).map(|(key, value)| (key.as_str(), value));
    let mut about = About::default();
    about.add_metadata(given.filter(|(key, _)| !SERVERS_OWN.contains(key)));
    runs.iter().rev().filter_map(|run| run.kwargs.config.as_ref()?.get("tags")).for_each(|tags| about.add_tags(tags));
    about
}

fn top_history(snapshot: &Snapshot) -> &[Checkpoint] {
    snapshot.history.get("").map_or(&[], Vec::as_slice)
}

pub(super) fn open_interrupts(snapshot: &Snapshot) -> Vec<Interrupt> {
    let Some(state) = &snapshot.state else { return snapshot.thread.interrupts.values().flatten().cloned().collect() };
    // Older servers list them only on the tasks, and keep listing those that were answered.
    let on_tasks = state.tasks.iter().flat_map(|task| &task.interrupts).filter(|_| state.interrupts.is_empty());
    let is_answered = |task: &Task| task.result.as_ref().is_some_and(|result| *result != json!({}));
    // On the JavaScript server, a node that took its answer and wrote nothing has no result to show for it.
    let is_used_up = |interrupt: &Interrupt| {
        let took_it = |run: &Run| run.status == "success" && interrupt.id.as_ref().is_some_and(|id| run.resumes(id));
        let is_hinted = snapshot.thread.interrupts.values().flatten().any(|hint| hint.id == interrupt.id);
        !is_hinted && snapshot.runs.iter().any(took_it)
    };
    let on_tasks = on_tasks.filter(|interrupt| !is_used_up(interrupt));
    let is_open = |interrupt: &&Interrupt| !state.owner_of(interrupt).is_some_and(|(_, task)| is_answered(task));
    state.interrupts.iter().chain(on_tasks).filter(is_open).cloned().collect()
}

pub(super) fn status(snapshot: &Snapshot, interrupts: &[Interrupt]) -> Status {
    let Snapshot { thread, runs, unstarted, .. } = snapshot;
    let any_run = |status: &str| runs.iter().any(|run| run.status == status);
    let last_run = runs.first().map(|run| run.status.as_str());
    let stopped = thread.error.as_ref().is_some_and(|error| error["error"] == "UserInterrupt");
    let called_off = unstarted.iter().any(|run| run.updated_at > runs.first().and_then(|last| last.updated_at));
    match (source_requests(snapshot, interrupts), last_run) {
        // The runs are read after the thread, so they know better.
        _ if any_run("running") => Status::Running,
        _ if any_run("pending") => Status::Queued,
        ("busy", _) => Status::Running,
        ("idle", _) if snapshot.scheduled().next().is_some() => Status::Queued,
        ("error", _) => Status::Failed,
        ("interrupted", _) if !interrupts.is_empty() => waiting::status(interrupts),
        ("interrupted" | "idle", Some("error" | "timeout")) => Status::Failed,
        ("interrupted" | "idle", Some("interrupted")) => Status::Cancelled,
        ("interrupted", None) if stopped => Status::Cancelled,
        ("interrupted", _) => Status::InteropPending,
        ("idle", _) if called_off || was_abandoned(snapshot) => Status::Cancelled,
        ("idle", None) if never_ran(snapshot) => Status::Unknown,
        ("idle", _) => Status::Completed,
        _ => Status::Unknown,
    }
}

/// The thread's status, corrected by its state where the server is known to leave it behind.
fn source_requests<'a>(snapshot: &'a Snapshot, interrupts: &[Interrupt]) -> &'a str {
    let state = snapshot.state.as_ref();
    let has_work = !interrupts.is_empty() || state.is_some_and(|state| !state.next.is_empty());
    let last_run = snapshot.runs.first().map(|run| run.status.as_str());
    // A scheduled run makes the thread busy, and cancelling that run makes it idle, whatever it was waiting for.
    let is_overwritten = match snapshot.thread.status.as_str() {
        "busy" => snapshot.scheduled().next().is_some(),
        "idle" => !snapshot.unstarted.is_empty() || state.is_some() && !interrupts.is_empty(),
        // The JavaScript server keeps the status when the state is edited.
        "interrupted" => !has_work && state.is_some_and(|state| state.is_from("update")),
        _ => false,
    };
    match last_run {
        _ if !is_overwritten => &snapshot.thread.status,
        Some("error") if !interrupts.is_empty() => "error",
        Some("success") | None if has_work => "interrupted",
        _ if !interrupts.is_empty() => "interrupted",
        _ => "idle",
    }
}

fn never_ran(snapshot: &Snapshot) -> bool {
    snapshot.runs.is_empty()
        && snapshot.unstarted.is_empty()
        && snapshot.thread.values.is_none()
        && top_history(snapshot).is_empty()
}

/// Someone ended the thread by editing its state while it still had work to do.
fn was_abandoned(snapshot: &Snapshot) -> bool {
    matches!(top_history(snapshot), [last, before, ..]
        if last.is_from("update") && last.next.is_empty() && before.tasks.iter().any(|task| task.result.is_none()))
}

/// Not the thread's `updated_at`, which a later change of metadata or a stale resume moves too.
fn ended_at(snapshot: &Snapshot, status: Status) -> Option<Timestamp> {
    let last_step = top_history(snapshot).first().and_then(|last| last.created_at);
    let last_run = snapshot.runs.first().and_then(|run| run.updated_at);
    let ended = if status == Status::Completed { last_step.or(last_run) } else { last_run.max(last_step) };
    status.is_finished().then(|| ended.unwrap_or(snapshot.thread.updated_at))
}

pub(super) fn error(snapshot: &Snapshot) -> String {
    let of_thread = snapshot.thread.error.as_ref().and_then(steps::error_text);
    let of_task = || snapshot.state.as_ref()?.tasks.iter().find_map(|task| steps::error_text(task.error.as_ref()?));
    of_thread.or_else(of_task).unwrap_or_else(|| match snapshot.runs.first() {
        Some(run) if run.status == "timeout" => "The run timed out.".to_owned(),
        _ => "The run failed, and the server did not say why.".to_owned(),
    })
}

fn diagnostics(snapshot: &Snapshot, status: Status, interrupts: &[Interrupt]) -> Vec<Diagnostic> {
    let scheduled = snapshot.scheduled().filter_map(|run| run.created_at).min().map(|due| {
        let risk = if status.is_parked() { " If it brings new input, what still waits then is dropped." } else { "" };
        format!("A run is scheduled on this thread for {due}.{risk}")
    });
    let notes = [
        (scheduled.is_some(), Level::Info, "scheduled", scheduled.as_deref().unwrap_or_default()),
        (
            snapshot.state.is_none(),
            Level::Warning,
            "no_history",
            "The server would not give this thread's steps. Its graph may have been replaced, or no longer be deployed.",
        ),
        (
            status == Status::Failed && !interrupts.is_empty(),
            Level::Warning,
            "failed_after_answer",
            "The run failed with its question still open: either the answer was refused, or the node failed after it.",
        ),
        (was_abandoned(snapshot), Level::Info, "abandoned", "The thread was ended by an edit of its state."),
        (never_ran(snapshot), Level::Info, "no_runs", "Nothing has run on this thread yet."),
    ];
    let note = |(applies, level, code, message): (bool, Level, &str, &str)| {
        applies.then(|| Diagnostic { level, code: Some(code.to_owned()), message: message.to_owned(), step_id: None })
    };
    notes.into_iter().filter_map(note).collect()
}

/// `state` is what a run that has no output yet holds so far.
fn details(snapshot: &Snapshot, state: Option<&Value>) -> Map<String, Value> {
    let runs = snapshot.runs.iter().rev().chain(snapshot.unstarted.iter().rev()).map(|run| {
        json!({
            "run_id": run.run_id,
            "status": run.status,
            "created_at": run.created_at,
            "updated_at": run.updated_at,
            "metadata": run.metadata,
        })
    });
    let mut details = Map::new();
    details.insert("metadata".to_owned(), snapshot.thread.metadata.clone().into());
    details.insert("runs".to_owned(), runs.collect());
    details.extend(state.and_then(steps::without_messages).map(|state| ("state".to_owned(), state)));
    details
}
