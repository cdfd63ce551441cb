//! A task as an execution. A2A has no spans, so each message and each artifact is a step.

use serde_json::{Map, Value, json};
use watchdesk_model::about::About;
use watchdesk_model::request::Ask;
use watchdesk_model::{Diagnostic, Execution, Level, Status, Step, StepKind};

use super::asking;
use super::wire::{Artifact, Message, Task, content, is_blank, prose, steady};
use crate::Fetched;

const ANSWERED: &str = "The task still says that it needs input, but the last message is a caller's, so the agent is \
    taken to be working on it.";

pub fn fetched(task: &Task, agent: Option<&str>) -> Fetched {
    let ask = asking::ask(task);
    let is_answered = asking::is_answered(task);
    let status = if is_answered { Status::Running } else { status(task) };
    let request = task.history.first().filter(|first| first.is_callers());
    let last_word = task.status.message.as_ref().and_then(|message| prose(&message.parts));
    let made: Vec<_> = task.artifacts.iter().flat_map(|artifact| artifact.parts.clone()).collect();
    let said = task.status.message.as_ref().and_then(|message| content(&message.parts));
    let completed = status == Status::Completed;
    let conversation: Vec<_> = messages(task).map(as_chat).collect();
    let answered = Diagnostic {
        level: Level::Info,
        code: Some("answered".to_owned()),
        message: ANSWERED.to_owned(),
        step_id: None,
    };
    let execution = Execution {
        id: task.id.clone(),
        status,
        source_status: Some(task.state()).filter(|state| !state.is_empty()),
        agent: agent.map(str::to_owned),
        agent_type: Some(agent_type(task).to_owned()),
        conversation_id: task.context_id.clone().filter(|id| !id.is_empty()),
        subject: request.and_then(|request| prose(&request.parts)),
        ended_at: task.changed_at().filter(|_| status.is_finished()),
        updated_at: task.changed_at(),
        error: (status == Status::Failed).then(|| last_word.clone().unwrap_or_else(|| unexplained(task))),
        input: request.and_then(|request| content(&request.parts)),
        output: content(&made).or(said).filter(|_| completed),
        conclusion: prose(&made).or(last_word).filter(|_| completed),
        messages: (!conversation.is_empty()).then(|| conversation.into()),
        diagnostics: is_answered.then_some(answered).into_iter().collect(),
        waiting_on: ask.as_ref().map(|ask| waiting_on(task, ask)),
        details: present([("metadata", task.metadata.clone())]),
        steps: steps(task, status),
        ..Execution::default()
    };
    let noted = [Some(&task.metadata), request.map(|request| &request.metadata)].into_iter().flatten();
    let mut about = About::default();
    about.add_metadata(noted.filter_map(Value::as_object).flatten().map(|(key, value)| (key.as_str(), value)));
    Fetched { execution: about.fill(execution), asks: Some(ask.into_iter().collect()) }
}

pub(super) fn status(task: &Task) -> Status {
    match task.state().as_str() {
        "submitted" => Status::Queued,
        "working" => Status::Running,
        "input-required" | "auth-required" => Status::InteropPending,
        "completed" => Status::Completed,
        "failed" | "rejected" => Status::Failed,
        "canceled" | "cancelled" => Status::Cancelled,
        _ => Status::Unknown,
    }
}

/// The protocol has no field for it, so it is the protocol's name unless the agent notes one.
fn agent_type(task: &Task) -> &str {
    let noted = ["agent_type", "agentType"].into_iter().find_map(|key| task.metadata[key].as_str());
    noted.filter(|noted| !noted.is_empty()).unwrap_or("a2a")
}

fn unexplained(task: &Task) -> String {
    let what = if task.state() == "rejected" { "rejected the task" } else { "failed" };
    format!("The agent {what}, and did not say why.")
}

fn waiting_on(task: &Task, ask: &Ask) -> Value {
    let kind = if task.state() == "auth-required" { "sign_in" } else { "question" };
    let Ask { message, value, schema, .. } = ask;
    present([("kind", kind.into()), ("message", json!(message)), ("value", json!(value)), ("schema", json!(schema))])
        .into()
}

/// The status's message, unless the history holds it too. Most servers add it only once it is superseded.
fn latest(task: &Task) -> Option<&Message> {
    let is_listed = |id: &str| !id.is_empty() && task.history.iter().any(|earlier| earlier.message_id == id);
    task.status.message.as_ref().filter(|message| !is_listed(&message.message_id))
}

pub(super) fn messages(task: &Task) -> impl Iterator<Item = &Message> {
    task.history.iter().chain(latest(task))
}

fn as_chat(message: &Message) -> Value {
    json!({"role": if message.is_callers() { "user" } else { "assistant" }, "content": content(&message.parts)})
}

/// Ids are positions, because some servers draw new ids for the same message or artifact at every read.
fn steps(task: &Task, status: Status) -> Vec<Step> {
    let all: Vec<_> = messages(task).collect();
    let mut steps = Vec::new();
    for (at, message) in all.iter().enumerate() {
        let is_open = status.is_parked() && at + 1 == all.len();
        let name = match (message.is_callers(), all.get(at + 1)) {
            (true, _) if at == 0 => "Request",
            (true, _) => "Answer",
            (false, None) if is_open && task.state() == "auth-required" => "Sign-in needed",
            (false, next) if is_open || next.is_some_and(|next| next.is_callers()) => "Question",
            (false, _) => "Message",
        };
        steps.push(Step {
            id: format!("message-{at}"),
            kind: if message.is_callers() { StepKind::Human } else { StepKind::Agent },
            name: name.to_owned(),
            status: if is_open && !message.is_callers() { status } else { Status::Completed },
            output: content(&message.parts),
            attributes: present([("metadata", message.metadata.clone())]),
            ..Step::default()
        });
    }
    // Nothing says when an artifact was made, only that it was before the present status.
    let before_latest = task.history.len();
    steps.splice(before_latest..before_latest, task.artifacts.iter().enumerate().map(artifact_step));
    steps
}

fn artifact_step((at, artifact): (usize, &Artifact)) -> Step {
    Step {
        id: format!("artifact-{at}"),
        name: artifact.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| "Artifact".to_owned()),
        status: Status::Completed,
        output: content(&artifact.parts),
        attributes: present([("description", json!(artifact.description)), ("metadata", artifact.metadata.clone())]),
        ..Step::default()
    }
}

fn present<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields
        .into_iter()
        .filter(|(_, value)| !is_blank(value))
        .map(|(key, value)| (key.to_owned(), steady(value)))
        .collect()
}
