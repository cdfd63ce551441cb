//! The tool results that a model call's input ends with. The history before them is not read.

use std::collections::HashMap;

use serde_json::Value;

use super::{Content, message, unless_too_dense};

/// Keys that hold a request's conversation, or hold it further in.
const HOLDERS: [&str; 6] = ["messages", "contents", "input", "prompt", "inputs", "kwargs"];

/// A call and its result.
pub struct Answered {
    pub id: Option<String>,
    pub name: String,
    pub arguments: Option<Value>,
    pub result: Value,
    pub is_error: bool,
    /// The place of the result's message.
    pub turn: usize,
}

/// In their order. One whose tool is not named is left out.
pub fn latest_results(input: &Value) -> Vec<Answered> {
    let (mut results, mut calls) = (Vec::new(), Vec::new());
    for (turn, written) in unless_too_dense(input).and_then(list).unwrap_or_default().iter().enumerate().rev() {
        let Some(message) = message::read(written) else { break };
        let (before, is_answer) = (results.len() + calls.len(), message.role == "assistant");
        for part in message.parts.into_iter().rev() {
            match part {
                Content::ToolCall { id, name, arguments } => calls.push((id, name, arguments)),
                // It answers an earlier turn.
                Content::ToolResult { .. } if !calls.is_empty() => return join(results, calls),
                Content::ToolResult { id, name, result, is_error } if !is_answer => {
                    let name = name.unwrap_or_default();
                    results.push(Answered { id, name, arguments: None, result, is_error, turn });
                }
                _ => {}
            }
        }
        if results.is_empty() || results.len() + calls.len() == before {
            break;
        }
    }
    join(results, calls)
}

/// Both come last first. Without ids, results follow their calls' order.
fn join(mut results: Vec<Answered>, mut calls: Vec<(Option<String>, String, Option<Value>)>) -> Vec<Answered> {
    let by_id: HashMap<_, _> = calls.iter().enumerate().filter_map(|(at, call)| Some((call.0.clone()?, at))).collect();
    let are_paired = results.len() == calls.len();
    for (place, answer) in results.iter_mut().enumerate() {
        let at = answer.id.as_ref().and_then(|id| by_id.get(id).copied()).or(are_paired.then_some(place));
        if let Some((_, name, arguments)) = at.map(|at| &mut calls[at]) {
            answer.name.clone_from(name);
            answer.arguments = arguments.take();
        }
    }
    results.into_iter().rev().filter(|answer| !answer.name.is_empty()).collect()
}

fn list(value: &Value) -> Option<&[Value]> {
    match value {
        // LangChain sends a batch of one conversation.
        Value::Array(items) if items.len() == 1 && items[0].is_array() => list(&items[0]),
        Value::Array(items) => Some(items),
        _ => HOLDERS.iter().find_map(|key| list(value.get(key)?)),
    }
}
