//! What a mapped platform asks of a person.

use serde_json::{Value, json};
use watchdesk_model::request::{Ask, Call, RequestKind};
use watchdesk_model::{Execution, Risk, Status, Word};

use super::classified;
use super::items::Item;
use super::protection::Protection;
use crate::mapped::syntax::{Mapping, Requests};

const ELSEWHERE: &str = "This source's mapping declares no call that decides it. Decide it on the platform.";
const NO_ARGUMENTS: &str = "The source gave no arguments where the mapping looks for them. The call may have some.";

/// A request, with the record from which its decision takes values.
#[derive(Debug, Clone)]
pub struct Waiting {
    pub ask: Ask,
    pub item: Item,
}

fn elsewhere(mapping: &Mapping) -> String {
    mapping.elsewhere.clone().unwrap_or_else(|| ELSEWHERE.to_owned())
}

impl Waiting {
    pub fn new(mapping: &Mapping, requests: &Requests, protection: &Protection, item: Item) -> Self {
        let verbs: Vec<_> = requests.deciding.iter().map(|one| one.verb).collect();
        let value = |key: &str| item.fields.get(key).cloned();
        // A message that is no text is shown all the same.
        let structured = value("message").filter(|message| message.is_object() || message.is_array());
        let mut ask = Ask {
            key: format!("{}:{}", requests.kind, item.id),
            kind: requests.kind,
            message: item.text("message"),
            value: match (structured, value("details")) {
                (Some(message), Some(details)) => Some(json!({"message": message, "details": details})),
                (message, details) => message.or(details),
            },
            schema: value("schema").filter(Value::is_object),
            elsewhere: verbs.is_empty().then(|| elsewhere(mapping)),
            agent: item.text("agent"),
            asked_at: item.time("asked_at"),
            expires_at: item.time("expires_at"),
            classifications: classified::of_request(mapping, requests, protection, &item),
            ..Ask::default()
        };
        match requests.kind {
            RequestKind::Question => ask.verbs = verbs,
            RequestKind::Approval => {
                ask.warning = value("arguments").is_none().then(|| NO_ARGUMENTS.to_owned());
                ask.calls.push(Call {
                    tool: item.text("tool").unwrap_or_default(),
                    arguments: value("arguments").unwrap_or_else(|| json!({})),
                    risk: item.text("risk").and_then(|risk| Risk::parse(&risk)),
                    verbs,
                    ..Call::default()
                });
            }
        }
        Self { ask, item }
    }

    /// The kind and the source's id in an ask's key.
    pub fn parts(key: &str) -> Option<(RequestKind, &str)> {
        let (kind, id) = key.split_once(':')?;
        Some((RequestKind::parse(kind)?, id))
    }

    pub fn run(&self) -> Option<String> {
        self.item.text("execution")
    }
}

/// A parked run is in the inbox even if the mapping cannot list what it asks.
pub fn waits_elsewhere(mapping: &Mapping, run: &Execution) -> Option<Ask> {
    let kind = if run.status == Status::AwaitingApproval { RequestKind::Approval } else { RequestKind::Question };
    (run.status.is_parked() && mapping.requests.iter().all(|listed| listed.kind != kind)).then(|| Ask {
        // A later pause has more steps before it.
        key: format!("parked after {} steps", run.steps.len()),
        kind,
        message: run.subject.clone(),
        value: run.waiting_on.clone(),
        elsewhere: Some(elsewhere(mapping)),
        asked_at: run.updated_at.or(run.started_at),
        ..Ask::default()
    })
}
