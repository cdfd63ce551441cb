//! What an interrupt asks of a person.

use serde_json::{Map, Value, json};
use watchdesk_model::Status;

use super::messages::text;
use super::wire::Interrupt;

/// A tool call that needs consent.
struct Gated<'a> {
    tool: &'a str,
    arguments: &'a Value,
}

/// The calls in the middleware's batched and per-call shapes and the Agent Inbox shape. A question has none.
fn gated(value: &Value) -> Vec<Gated<'_>> {
    fn call<'a>(request: &'a Value, name: &str) -> Option<Gated<'a>> {
        Some(Gated { tool: request[name].as_str()?, arguments: &request["args"] })
    }
    if let Some(requests) = value["action_requests"].as_array() {
        return requests.iter().filter_map(|request| call(request, "name")).collect();
    }
    if value["type"] == "tool_approval" {
        return call(value, "name").into_iter().collect();
    }
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(|item| call(&item["action_request"], "action")).collect()
}

pub fn status(interrupts: &[Interrupt]) -> Status {
    let approval = interrupts.iter().any(|interrupt| !gated(&interrupt.value).is_empty());
    if approval { Status::AwaitingApproval } else { Status::InteropPending }
}

/// A name for the step in which a person is asked.
pub fn title(interrupt: &Interrupt) -> String {
    tools(&gated(&interrupt.value)).map_or_else(|| "Question".to_owned(), |tools| format!("Approval for {tools}"))
}

fn tools(calls: &[Gated]) -> Option<String> {
    (!calls.is_empty()).then(|| calls.iter().map(|call| call.tool).collect::<Vec<_>>().join(", "))
}

/// The interrupt that gives the run its status, and under `others` any that wait beside it.
pub fn on_interrupts(interrupts: &[Interrupt]) -> Option<Value> {
    let mut all: Vec<_> = interrupts.iter().map(describe).collect();
    all.sort_by_key(|one| one["kind"] != "approval");
    let mut all = all.into_iter();
    let mut first = all.next()?;
    if all.len() > 0 {
        first.insert("others".to_owned(), all.map(Value::Object).collect());
    }
    Some(first.into())
}

pub fn on_breakpoint(next: &[String]) -> Value {
    let before = if next.is_empty() { String::new() } else { format!(" before {}", next.join(", ")) };
    json!({"kind": "breakpoint", "message": format!("Paused at a breakpoint{before}."), "next": next})
}

fn describe(Interrupt { id, value, response_schema }: &Interrupt) -> Map<String, Value> {
    let calls = gated(value);
    let fields = match tools(&calls) {
        Some(tools) => vec![
            ("kind", Some("approval".into())),
            ("message", Some(format!("Approve {tools}?").into())),
            ("calls", Some(calls.iter().map(|call| json!({"tool": call.tool, "arguments": call.arguments})).collect())),
        ],
        None => {
            let named = || ["question", "message", "prompt"].iter().find_map(|key| text(&value[key]));
            let message = text(value).or_else(named).unwrap_or_else(|| "The agent waits for an answer.".to_owned());
            vec![
                ("kind", Some("question".into())),
                ("message", Some(message.into())),
                ("value", (!value.is_string()).then(|| value.clone())),
                ("schema", response_schema.clone()),
            ]
        }
    };
    let fields = fields.into_iter().chain([("interrupt_id", id.clone().map(Value::from))]);
    fields.filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
