//! What an interrupt asks of a person.

use serde_json::{Map, Value, json};
use watchdesk_model::Status;
use watchdesk_model::request::Call;

use super::gate::Gate;
use super::messages::text;
use super::wire::Interrupt;

/// A question has none.
fn gated(interrupt: &Interrupt) -> Vec<Call> {
    Gate::of(interrupt).map_or_else(Vec::new, |gate| gate.calls)
}

pub fn status(interrupts: &[Interrupt]) -> Status {
    let approval = interrupts.iter().any(|interrupt| !gated(interrupt).is_empty());
    if approval { Status::AwaitingApproval } else { Status::InteropPending }
}

/// A name for the step in which a person is asked.
pub fn title(interrupt: &Interrupt) -> String {
    tools(&gated(interrupt)).map_or_else(|| "Question".to_owned(), |tools| format!("Approval for {tools}"))
}

fn tools(calls: &[Call]) -> Option<String> {
    (!calls.is_empty()).then(|| calls.iter().map(|call| call.tool.as_str()).collect::<Vec<_>>().join(", "))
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

pub fn breakpoint_message(next: &[String]) -> String {
    let before = if next.is_empty() { String::new() } else { format!(" before {}", next.join(", ")) };
    format!("Paused at a breakpoint{before}.")
}

pub fn on_breakpoint(next: &[String]) -> Value {
    json!({"kind": "breakpoint", "message": breakpoint_message(next), "next": next})
}

/// The words of a question, if its value has any.
pub fn question(value: &Value) -> Option<String> {
    text(value).or_else(|| ["question", "message", "prompt"].iter().find_map(|key| text(&value[key])))
}

fn describe(interrupt: &Interrupt) -> Map<String, Value> {
    let Interrupt { id, value, response_schema } = interrupt;
    let calls = gated(interrupt);
    let fields = match tools(&calls) {
        Some(tools) => vec![
            ("kind", Some("approval".into())),
            ("message", Some(format!("Approve {tools}?").into())),
            ("calls", Some(calls.iter().map(|call| json!({"tool": call.tool, "arguments": call.arguments})).collect())),
        ],
        None => {
            let message = question(value).unwrap_or_else(|| "The agent waits for an answer.".to_owned());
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
