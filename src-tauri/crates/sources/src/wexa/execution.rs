//! An execution, and the question that it is parked on.

use serde_json::{Value, json};
use watchdesk_model::request::Ask;
use watchdesk_model::{Execution, Status};

use super::wire::{Record, text};
use crate::Fetched;

const PARKED_ON: &str = "waiting_on_external_agent";
const ELICITATION_SECONDS: u32 = 180;
const MANIFEST_KEYS: [&str; 3] = ["flow", "agents", "wiring"];
const ONLY_THERE: &str = "Only Wexa's console takes the answer: find the run under Orchestrate, then Executions.";
const WHILE_PARKED: &str = "The run cannot be cancelled from here, and it blocks deleting its flow.";

/// The full set of words is not published.
pub(super) fn status(word: &str) -> Status {
    match word.trim().to_ascii_lowercase().as_str() {
        "running" => Status::Running,
        "interop_pending" => Status::InteropPending,
        "completed" => Status::Completed,
        "failed" => Status::Failed,
        "canceled" | "cancelled" => Status::Cancelled,
        _ => Status::Unknown,
    }
}

/// `console` is where a person answers. The error names the field that is missing.
pub fn fetched(mut record: Record, console: Option<&str>) -> Result<Fetched, &'static str> {
    let id = take_text(&mut record, "execution_id").ok_or("execution_id")?;
    let word = take_text(&mut record, "status").ok_or("status")?;
    let status = status(&word);
    let ask = (status == Status::InteropPending).then(|| question(&id, &record, console));
    let subject = text(&record, "goal").map(str::to_owned);
    let input: Record =
        ["goal", "input_variables"].iter().filter_map(|key| Some((key.to_string(), take(&mut record, key)?))).collect();
    // Wexa's console filters by agent type, but no published answer has a key for it.
    let by_id = ["process_flow", "agentflow"].into_iter().find(|kind| text(&record, &format!("{kind}_id")).is_some());
    let mut execution = Execution {
        id,
        status,
        source_status: Some(word),
        agent: take_text(&mut record, "agentflow_id"),
        agent_type: take_text(&mut record, "agent_type").or(by_id.map(str::to_owned)),
        subject,
        input: (!input.is_empty()).then(|| input.into()),
        output: take(&mut record, "last_agent_output"),
        conclusion: take_text(&mut record, "conclusion"),
        files: take(&mut record, "files").filter(|files| *files != json!([])),
        waiting_on: ask.as_ref().map(waiting_on),
        ..Execution::default()
    };
    record.retain(|_, value| !value.is_null());
    execution.details = record;
    Ok(Fetched { execution, asks: Some(ask.into_iter().collect()) })
}

fn take(record: &mut Record, key: &str) -> Option<Value> {
    record.shift_remove(key).filter(|value| !value.is_null())
}

/// A value of another type stays, and so lands in the details.
fn take_text(record: &mut Record, key: &str) -> Option<String> {
    let found = text(record, key)?.to_owned();
    record.shift_remove(key);
    Some(found)
}

fn question(id: &str, record: &Record, console: Option<&str>) -> Ask {
    let unsaid = Record::new();
    let parked = record.get(PARKED_ON).and_then(Value::as_object).unwrap_or(&unsaid);
    let (limit, at_most_s) = match text(parked, "question_mechanism") {
        Some("mcp_elicitation") => {
            ("At most 3 minutes, and then Wexa cancels the question".to_owned(), Some(ELICITATION_SECONDS))
        }
        Some("a2a_pending") => ("No limit".to_owned(), None),
        Some(other) => (format!("Not known for {other}"), None),
        None => ("Not known".to_owned(), None),
    };
    let facts = [
        ("Time limit", Some(limit.as_str())),
        ("Agent's registration", text(parked, "registration_id")),
        ("External agent", text(parked, "agent_id")),
        ("Execution", Some(id)),
        ("While parked", Some(WHILE_PARKED)),
    ];
    let message = text(parked, "question").unwrap_or("The run waits on an external agent. Wexa gave no question.");
    Ask {
        key: "external".to_owned(),
        message: Some(message.to_owned()),
        schema: parked.get("question_schema").filter(|schema| !schema.is_null()).cloned(),
        facts: facts.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?.to_owned()))).collect(),
        elsewhere: Some(ONLY_THERE.to_owned()),
        elsewhere_url: console.map(str::to_owned),
        at_most_s,
        ..Ask::default()
    }
}

/// In the own format's words, from which an imported run gets its card.
fn waiting_on(ask: &Ask) -> Value {
    let mut waiting = json!({"kind": "question", "message": ask.message});
    if let Some(schema) = &ask.schema {
        waiting["schema"] = schema.clone();
    }
    waiting["facts"] = ask.facts.iter().cloned().collect();
    waiting
}

/// The part of a run's output that `create-process-flow` takes as its manifest.
pub fn manifest(output: &Value) -> Option<&Value> {
    [&output["output_data"], output].into_iter().find(|part| MANIFEST_KEYS.iter().all(|key| part.get(key).is_some()))
}
