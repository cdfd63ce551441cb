//! The model and tool calls that one node made.

use serde_json::Value;
use watchdesk_model::{Status, Step, StepKind};

use super::messages::{self, text};
use super::wire::{Checkpoint, Task};

/// What LangGraph's own agents call the node that runs tools.
pub const TOOL_NODE: &str = "tools";
/// Where the Python middleware keeps the calls of a batch that a reviewer changed, by their ids.
const EDITS: &str = "hitl_edited_tool_calls";

/// `answer` is a reviewer's decision on this node, which may have changed its call. `to` is the checkpoint after it.
pub fn calls(
    from: &Checkpoint,
    to: Option<&Checkpoint>,
    task: &Task,
    node: &Step,
    answer: Option<&Value>,
) -> Vec<Step> {
    let seen = messages::of(&from.values);
    let written = match (&task.result, to.filter(|_| node.status == Status::Completed)) {
        (Some(result), _) => messages::of(result),
        // The task's result was not kept, but its tools' results are in the state.
        (None, Some(to)) => {
            let (later, asked) = (messages::of(&to.values), its_calls(&seen, task));
            let result = |call: &Value| later.iter().rfind(|message| message["tool_call_id"] == call["id"]).copied();
            asked.into_iter().filter_map(result).collect()
        }
        (None, None) => return unfinished_calls(&seen, task, node),
    };
    let edited_alone = answer.and_then(|answer| answer.get("edited_action"));
    in_messages(&task.id, written, seen, |call| from.values[EDITS].get(call).or(edited_alone))
}

/// The calls behind the messages that a checkpoint has gained since `before`, for a run that kept no task's result.
/// `is_shown` picks those that have a step already.
pub fn unrecorded_calls(before: &Value, at: &Checkpoint, is_shown: impl Fn(&Value) -> bool) -> Vec<Step> {
    let (earlier, all) = (messages::of(before), messages::of(&at.values));
    let mut steps = Vec::new();
    let kept = earlier.iter().zip(&all).take_while(|(earlier, now)| earlier == now).count();
    for (nth, message) in all.iter().copied().enumerate().skip(kept) {
        if !messages::is_among(message, &earlier) && !is_shown(message) {
            let id = format!("{}:{nth}", at.id().unwrap_or_default());
            steps.extend(call(message, &all[..nth], |call| at.values[EDITS].get(call)).map(|step| Step { id, ..step }));
        }
    }
    steps
}

fn in_messages<'a>(
    task_id: &str,
    written: Vec<&'a Value>,
    mut seen: Vec<&'a Value>,
    edit: impl Fn(&str) -> Option<&'a Value>,
) -> Vec<Step> {
    let mut steps = Vec::new();
    for (nth, message) in written.into_iter().enumerate() {
        if !messages::is_among(message, &seen) {
            let id = format!("{task_id}:{}", text(&message["tool_call_id"]).unwrap_or_else(|| nth.to_string()));
            steps.extend(call(message, &seen, &edit).map(|step| Step { id, ..step }));
            seen.push(message);
        }
    }
    steps
}

/// The call that wrote a message, if one did.
fn call<'a>(message: &Value, earlier: &[&Value], edit: impl Fn(&str) -> Option<&'a Value>) -> Option<Step> {
    if messages::is_from_model(message) {
        return Some(messages::model_step(message, earlier));
    }
    let edit = edit(message["tool_call_id"].as_str().unwrap_or_default());
    (message["type"] == "tool").then(|| messages::tool_step(message, earlier, edit))
}

/// The model's requests that are this task's to run.
fn its_calls<'a>(seen: &[&'a Value], task: &Task) -> Vec<&'a Value> {
    let open = if task.name == TOOL_NODE { messages::open_calls(seen) } else { Vec::new() };
    // Parallel calls are tasks of their own, numbered in the order of the request.
    match task.path[1].as_u64().and_then(|nth| usize::try_from(nth).ok()) {
        Some(nth) => open.get(nth).copied().into_iter().collect(),
        None => open,
    }
}

/// A tool that raised, waits or still runs has left no message, but the model's request names it.
fn unfinished_calls(seen: &[&Value], task: &Task, node: &Step) -> Vec<Step> {
    let open = its_calls(seen, task);
    let cannot_tell_which = node.status == Status::Failed && open.len() > 1;
    let status = if cannot_tell_which { Status::Unknown } else { node.status };
    let step = |(nth, call): (usize, &Value)| {
        let id = format!("{}:{}", task.id, text(&call["id"]).unwrap_or_else(|| nth.to_string()));
        Step { id, status, ..messages::call_step(call) }
    };
    open.into_iter().enumerate().map(step).collect()
}

/// A node that made a single call is shown as that call.
pub fn merged(node: Step, mut call: Step, task: &Task) -> Step {
    let Step { id, parent_id, started_at, ended_at, error, warning, mut attributes, .. } = node;
    attributes.append(&mut call.attributes);
    let written = task.result.as_ref().and_then(super::steps::without_messages);
    attributes.extend(written.map(|written| ("state_update".to_owned(), written)));
    let name = if call.kind == StepKind::Model { task.name.clone() } else { call.name };
    let (error, warning) = (call.error.or(error), call.warning.or(warning));
    Step { id, parent_id, name, started_at, ended_at, error, warning, attributes, ..call }
}
