//! An execution record as an execution.

use serde_json::{Map, Value, json};
use watchdesk_model::request::Ask;
use watchdesk_model::{Diagnostic, Execution, Status, Step, messages};

use super::wire::{IN_PROGRESS, Record, Snapshot, WAITING, object};
use super::{asks, steps, transcript};
use crate::Fetched;

pub fn fetched(snapshot: &Snapshot) -> Fetched {
    let Snapshot { record, outcome, .. } = snapshot;
    let asks = asks::of_run(snapshot);
    let status = match asks.first() {
        Some(ask) if ask.calls.is_empty() => Status::InteropPending,
        Some(_) => Status::AwaitingApproval,
        None => status(record),
    };
    let steps = snapshot.traced.trace.clone().map(|trace| steps::steps(trace, status)).unwrap_or_default();
    let said = transcript::part_of(&snapshot.topic, &record.id);
    let trigger = record.rest.get("trigger").and_then(|trigger| trigger["type"].as_str().or(trigger["kind"].as_str()));
    // An open run's totals are zeros until they are added up.
    let counted = |count: Option<u64>| count.filter(|count| *count > 0 || record.is_finished());
    let execution = Execution {
        id: record.id.clone(),
        status,
        source_status: Some(record.status.clone()).filter(|word| !word.is_empty()),
        agent: Some(record.agent.clone()),
        agent_type: snapshot.agent_type.clone(),
        revision: record.revision.clone(),
        target: Some(if snapshot.is_test { "draft" } else { "live" }.to_owned()),
        environment: record.environment.clone(),
        trigger: trigger.map(str::to_lowercase),
        automation: record.automation.clone(),
        subject: record.subject.clone().or_else(|| messages::request(outcome.parameters.as_ref()?)),
        conversation_id: said.iter().find_map(|one| one.session_id.clone()).or(snapshot.session_id.clone()),
        parent_id: record.parent_id.clone(),
        root_id: record.root_id.clone(),
        run_type: run_type(record),
        run_tree: run_tree(snapshot),
        started_at: record.started_at,
        ended_at: record.ended_at,
        updated_at: record.changed_at(&snapshot.approvals),
        input_tokens: counted(record.input_tokens),
        output_tokens: counted(record.output_tokens),
        cached_tokens: counted(record.cached_tokens),
        cost: record.cost.filter(|cost| *cost > 0.0 || record.is_finished()),
        error: error(snapshot, &steps),
        input: outcome.parameters.clone(),
        output: outcome.result.clone().filter(|result| !result.is_string()),
        conclusion: outcome.result.as_ref().and_then(Value::as_str).map(str::to_owned),
        diagnostics: diagnostics(snapshot, status),
        messages: transcript::chat(said),
        inbound: record.venue().map(|venue| json!({"venue": venue})),
        delivery_status: record.delivery_status.as_deref().map(str::to_lowercase),
        waiting_on: record.is_waiting().then(|| waiting_on(snapshot, asks.first()).into()),
        details: record.rest.clone(),
        steps,
        ..Execution::default()
    };
    Fetched { execution, asks: Some(asks) }
}

/// A record alone cannot tell a wait on a person from any other.
fn status(record: &Record) -> Status {
    match record.status.as_str() {
        IN_PROGRESS => Status::Running,
        WAITING => Status::Waiting,
        "COMPLETED" => Status::Completed,
        "FAILED" | "REJECTED" => Status::Failed,
        "CANCELLED" => Status::Cancelled,
        _ => Status::Unknown,
    }
}

fn run_type(record: &Record) -> Option<String> {
    record.run_type.as_deref().map(str::to_lowercase)
}

fn run_tree(Snapshot { tree, .. }: &Snapshot) -> Option<Value> {
    let truncated = tree.totals.as_ref().is_some_and(|totals| totals["truncatedByRetention"] == true);
    let member = |node: &Record| {
        object([
            ("id", json!(node.id)),
            ("parent_id", json!(node.parent_id)),
            ("agent", json!(node.agent)),
            ("run_type", json!(run_type(node))),
            ("subject", json!(node.subject)),
            ("status", json!(status(node))),
        ])
    };
    let runs: Vec<_> = tree.nodes.iter().map(member).collect();
    (runs.len() > 1 || truncated).then(|| json!({"runs": runs, "truncated": truncated, "totals": tree.totals}))
}

fn error(Snapshot { record, approvals, .. }: &Snapshot, steps: &[Step]) -> Option<String> {
    match record.status.as_str() {
        "REJECTED" => {
            let why: Vec<_> =
                [&record.rejection_reason, &record.rejection_detail].into_iter().flatten().cloned().collect();
            Some(
                format!("Fruxon stopped the run before it reached the model. {}", why.join(": ")).trim_end().to_owned(),
            )
        }
        "FAILED" if !approvals.is_empty() => {
            Some("Its approval was cancelled in Fruxon, which fails a run.".to_owned())
        }
        "FAILED" if steps.iter().all(|step| step.error.is_none()) => {
            Some("It failed, and Fruxon does not say why.".to_owned())
        }
        _ => None,
    }
}

fn diagnostics(Snapshot { record, refused, .. }: &Snapshot, status: Status) -> Vec<Diagnostic> {
    let delivery = record.delivery_status.as_deref().filter(|word| !matches!(*word, "DELIVERED" | "NOT_APPLICABLE"));
    let undelivered = delivery.filter(|_| record.is_finished()).map(|word| {
        let why = format!("The reply is not known to have reached anyone: its delivery status is {word}.");
        Diagnostic::warning("not_delivered", why)
    });
    let unknown = (status == Status::Unknown).then(|| {
        let why = format!("Watchdesk does not know the status {:?}. The run may go on.", record.status);
        Diagnostic::warning("unknown_status", why)
    });
    let refused = refused
        .iter()
        .map(|part| Diagnostic::warning("not_readable", format!("The token may not read this run's {part}.")));
    undelivered.into_iter().chain(unknown).chain(refused).collect()
}

fn waiting_on(snapshot: &Snapshot, ask: Option<&Ask>) -> Map<String, Value> {
    let wait = snapshot.wait().cloned().unwrap_or_default();
    let is_awaited = |node: &&Record| node.parent_id.as_ref() == Some(&snapshot.record.id) && !node.is_finished();
    let call = ask.and_then(|ask| ask.calls.first());
    let children = snapshot.tree.nodes.iter().filter(is_awaited).filter(|_| call.is_none());
    let kind = if call.is_some() { Some("approval".to_owned()) } else { Some(wait.kind.to_lowercase()) };
    let mut all = object([
        ("kind", json!(kind.filter(|kind| !kind.is_empty()))),
        ("message", json!(ask.and_then(|ask| ask.message.as_ref()).or(wait.name.as_ref()))),
        ("tool", json!(call.map(|call| &call.tool))),
        ("arguments", json!(call.map(|call| &call.arguments))),
        ("execution_ids", children.map(|node| node.id.as_str()).collect()),
        ("since", json!(wait.since)),
        ("expires_at", json!(wait.expires_at)),
        ("messages", json!(transcript::chat(&snapshot.consult))),
    ]);
    all.extend(wait.rest);
    all
}
