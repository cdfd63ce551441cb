//! The model and tool calls that one node made.

use serde_json::Value;
use watchdesk_model::{Status, Step, StepKind};

use super::messages::{self, text};
use super::wire::{Checkpoint, Task};

/// What LangGraph's own agents call the node that runs tools.
pub const TOOL_NODE: &str = "tools";

/// `answer` is a reviewer's decision on this node, which may have changed its call.
pub fn calls(from: &Checkpoint, task: &Task, node: &Step, answer: Option<&Value>) -> Vec<Step> {
    let mut seen = messages::of(&from.values);
    let Some(result) = &task.result else { return unfinished_calls(&seen, task, node) };
    let mut steps = Vec::new();
    for (nth, message) in messages::of(result).into_iter().enumerate() {
        if messages::is_among(message, &seen) {
            continue;
        }
        if messages::is_from_model(message) {
            steps.push(Step { id: format!("{}:{nth}", task.id), ..messages::model_step(message, &seen) });
        } else if message["type"] == "tool" {
            let call = text(&message["tool_call_id"]).unwrap_or_else(|| nth.to_string());
            let per_call = answer.and_then(|answer| answer.get("edited_action"));
            let edit = from.values["hitl_edited_tool_calls"].get(&call).or(per_call);
            steps.push(Step { id: format!("{}:{call}", task.id), ..messages::tool_step(message, &seen, edit) });
        }
        seen.push(message);
    }
    steps
}

/// A tool that raised, waits or still runs has left no message, but the model's request names it.
fn unfinished_calls(seen: &[&Value], task: &Task, node: &Step) -> Vec<Step> {
    if task.name != TOOL_NODE {
        return Vec::new();
    }
    let mut open = messages::open_calls(seen);
    // Parallel calls are tasks of their own, numbered in the order of the request.
    if let Some(nth) = task.path[1].as_u64().and_then(|nth| usize::try_from(nth).ok()) {
        open = open.get(nth).copied().into_iter().collect();
    }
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
