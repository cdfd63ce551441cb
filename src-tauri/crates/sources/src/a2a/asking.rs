//! What a parked task asks of a person.

use serde_json::Value;
use watchdesk_model::request::{Ask, Verb};

use super::wire::{Message, Part, Task, content, prose};

const SIGN_IN: &str = "The agent needs you to sign in somewhere else, as its message says. Then go on from the \
    application that started the task. Watchdesk passes no credentials to an agent.";
const ON_LANGGRAPH: &str = "This is a LangGraph server, which over A2A neither repeats its question nor ties an \
    answer to it. Add the server as a LangGraph source to answer from here.";

pub fn ask(task: &Task) -> Option<Ask> {
    if !task.is_parked() || is_answered(task) {
        return None;
    }
    let ask = match (&task.status.message, interrupts(task).as_slice()) {
        (Some(question), _) => of_message(question),
        (None, []) => without_question(task),
        (None, interrupts) => of_interrupts(interrupts),
    };
    let is_sign_in = task.state() == "auth-required";
    let elsewhere = if is_sign_in { Some(SIGN_IN) } else { is_on_langgraph(task).then_some(ON_LANGGRAPH) };
    let unsaid = if is_sign_in { "The agent waits for a sign-in." } else { "The agent waits for an answer." };
    let asked_at = task.changed_at();
    Some(Ask {
        key: if ask.key.is_empty() { asked_at.map_or_else(|| task.state(), |at| at.to_string()) } else { ask.key },
        message: ask.message.or_else(|| Some(unsaid.to_owned())),
        verbs: if elsewhere.is_some() { Vec::new() } else { vec![Verb::Answer] },
        elsewhere: elsewhere.map(str::to_owned),
        asked_at,
        ..ask
    })
}

/// The server has taken an answer, but the agent has not changed the state yet. It would run again for a second answer.
/// The Python SDK then clears the question, and the JavaScript one leaves it, with the answer after it in the history.
pub fn is_answered(task: &Task) -> bool {
    let [earlier @ .., last] = task.history.as_slice() else { return false };
    let is_past = |asked: &Message| {
        !asked.message_id.is_empty() && earlier.iter().any(|message| message.message_id == asked.message_id)
    };
    let ends_with_answer = !earlier.is_empty() && last.is_callers();
    task.is_parked() && ends_with_answer && task.status.message.as_ref().is_none_or(is_past) && !is_on_langgraph(task)
}

/// Its task ids are `thread:run`, and the thread is the context.
fn is_on_langgraph(task: &Task) -> bool {
    let run = task.context_id.as_ref().and_then(|thread| task.id.strip_prefix(thread)?.strip_prefix(':'));
    run.is_some_and(|run| run.len() == 36) && task.status.message.is_none()
}

fn of_message(question: &Message) -> Ask {
    // A2A has no standard for forms. `{"schema": ...}` in a data part is the plain way to offer one.
    let schema = question.parts.iter().find_map(|part| match part {
        Part::Data(data) if data["schema"]["properties"].is_object() => Some(&data["schema"]),
        _ => None,
    });
    let is_shown_already = |part: &Part| match part {
        Part::Text(_) => true,
        Part::Data(data) => {
            schema.is_some_and(|schema| data["schema"] == *schema) && data.as_object().is_some_and(|all| all.len() == 1)
        }
        Part::Other(_) => false,
    };
    Ask {
        key: question.message_id.clone(),
        message: prose(&question.parts),
        value: content(question.parts.iter().filter(|part| !is_shown_already(part))),
        schema: schema.cloned(),
        ..Ask::default()
    }
}

fn without_question(task: &Task) -> Ask {
    let last = task.history.last();
    let said = last.filter(|last| !last.is_callers()).map(of_message);
    let warning = "The agent stopped without a question.";
    Ask {
        key: last.map(|last| last.message_id.clone()).unwrap_or_default(),
        warning: Some(if said.is_some() {
            format!("{warning} This is the last that it said.")
        } else {
            warning.to_owned()
        }),
        ..said.unwrap_or_default()
    }
}

/// LangGraph's `{id, value}` parts. Their artifact gets a new id at every read.
fn interrupts(task: &Task) -> Vec<&Value> {
    let artifacts = task.artifacts.iter().filter(|artifact| artifact.name.as_deref() == Some("Interrupt"));
    let data = artifacts.flat_map(|artifact| &artifact.parts).filter_map(|part| match part {
        Part::Data(data) if data["id"].is_string() => Some(data),
        _ => None,
    });
    data.collect()
}

fn of_interrupts(interrupts: &[&Value]) -> Ask {
    let ids: Vec<_> = interrupts.iter().filter_map(|interrupt| interrupt["id"].as_str()).collect();
    let parts = interrupts.iter().map(|interrupt| match &interrupt["value"] {
        Value::String(text) => Part::Text(text.clone()),
        value => Part::Data(value.clone()),
    });
    of_message(&Message { message_id: ids.join("+"), parts: parts.collect(), ..Message::default() })
}
