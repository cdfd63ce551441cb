//! What waits for a person: approvals, consults, automations' questions and escalations.

use serde_json::{Value, json};
use watchdesk_model::request::{Ask, Call, RequestKind, Verb, Verdict};

use super::transcript;
use super::wire::{Approval, Escalation, Message, Question, Snapshot, Wait};

/// What an ask's key begins with. Fruxon's id follows.
pub const APPROVAL: &str = "approval:";
pub const CONSULT: &str = "consult:";
pub const QUESTION: &str = "question:";
pub const ESCALATION: &str = "escalation:";

const ONLY_SKIPPED: &str = "Only the one who was asked can answer, in their own channel. Skipping lets the run go on \
    without an answer, and the agent may ask again.";
const NOBODY_ASKED: &str =
    "This question reached nobody, so its items wait until someone answers it here or in Fruxon.";
const IN_FRUXON: &str = "An escalation is a conversation that a person takes over. Pick it up in Fruxon.";
const UNREACHED: &str = "No operator could be reached. The customer was told that someone will follow up.";

pub fn of_run(snapshot: &Snapshot) -> Vec<Ask> {
    let approvals = snapshot.approvals.iter().filter(|_| snapshot.record.is_waiting()).map(approval);
    approvals.chain(snapshot.consult().map(|wait| consult(wait, &snapshot.consult))).collect()
}

fn facts<const N: usize>(all: [(&str, Option<String>); N]) -> Vec<(String, String)> {
    all.into_iter()
        .filter_map(|(label, text)| Some((label.to_owned(), text.filter(|text| !text.is_empty())?)))
        .collect()
}

pub fn approval(approval: &Approval) -> Ask {
    let step = approval.step.as_ref().filter(|_| approval.gate.as_deref() == Some("TOOL_FLOW_STEP"));
    let approvers: Vec<_> = approval.approvers.iter().filter_map(Value::as_str).collect();
    Ask {
        key: format!("{APPROVAL}{}", approval.id),
        kind: RequestKind::Approval,
        message: approval.message.clone(),
        facts: facts([("Workflow step", step.cloned()), ("Approvers", Some(approvers.join(", ")))]),
        calls: vec![Call {
            tool: approval.tool.as_ref().or(step).cloned().unwrap_or_else(|| "Unnamed tool".to_owned()),
            arguments: approval.arguments.clone().unwrap_or_else(|| json!({})),
            verbs: vec![Verb::Approve, Verb::Reject],
            ..Call::default()
        }],
        asked_at: approval.created_at,
        expires_at: approval.expires_at,
        ..Ask::default()
    }
}

/// The text that gives this verdict, and the decision that Fruxon must then record.
///
/// Fruxon reads the decision out of free text, so a bare reason such as "yes, but later" could approve.
pub fn response(verdict: &Verdict) -> Option<(String, &'static str)> {
    match verdict {
        Verdict::Approve => Some(("approve".to_owned(), "APPROVE")),
        Verdict::Reject(reason) if reason.is_empty() => Some(("reject".to_owned(), "REJECT")),
        Verdict::Reject(reason) => Some((format!("reject: {reason}"), "REJECT")),
        Verdict::Edit(_) | Verdict::Respond(_) => None,
    }
}

fn consult(wait: &Wait, topic: &[Message]) -> Ask {
    let asked = topic.iter().rfind(|message| transcript::author(message) == Some("agent"));
    let asked = asked.and_then(|message| message.content.as_ref()?.as_str());
    let since = wait.since.map(|since| since.to_string());
    Ask {
        key: format!("{CONSULT}{}", since.or(wait.topic_id.clone()).unwrap_or_default()),
        message: Some(asked.unwrap_or("The agent waits for the answer to a consult.").to_owned()),
        facts: facts([("Asked of", wait.name.clone())]),
        verbs: vec![Verb::Skip],
        warning: Some(ONLY_SKIPPED.to_owned()),
        asked_at: wait.since,
        expires_at: wait.expires_at,
        ..Ask::default()
    }
}

/// It shows how many items wait, so what is left after a partial answer is a new request.
pub fn question(question: &Question) -> Option<Ask> {
    let reached_nobody = matches!(question.delivery.as_deref(), Some("UNDELIVERABLE" | "FAILED"));
    question.is_open().then(|| Ask {
        key: format!("{QUESTION}{}", question.id),
        message: question.text.clone(),
        facts: facts([
            ("Automation", question.automation.clone()),
            ("Asked of", question.slot.clone()),
            ("Items waiting", question.waiting.map(|count| count.to_string())),
            ("Last item joined", question.last_joined_at.map(|at| at.to_string())),
            ("Items can join until", question.gathering_until.map(|at| at.to_string())),
        ]),
        verbs: vec![Verb::Answer],
        warning: reached_nobody.then(|| NOBODY_ASKED.to_owned()),
        agent: question.agent.clone(),
        asked_at: question.created_at,
        expires_at: question.expires_at,
        ..Ask::default()
    })
}

pub fn escalation(row: &Escalation) -> Option<Ask> {
    let id = row.bridge_id.as_ref().or(row.event_id.as_ref()).or(row.topic_id.as_ref());
    (row.status != "WITH_OPERATOR").then(|| Ask {
        key: format!("{ESCALATION}{}", id.map_or("", String::as_str)),
        message: Some(format!("Escalated: {}", row.reason.as_deref().unwrap_or("no reason was given"))),
        facts: facts([
            ("Status", Some(row.status.to_lowercase().replace('_', " "))),
            ("Customer", row.customer.clone()),
            ("Operator", row.operator.clone()),
            ("Goal", row.goal.clone()),
            ("Topic", row.topic_id.clone()),
        ]),
        warning: (row.status == "DEGRADED").then(|| UNREACHED.to_owned()),
        elsewhere: Some(IN_FRUXON.to_owned()),
        agent: row.agent.clone(),
        asked_at: row.since,
        ..Ask::default()
    })
}
