//! An OpenTelemetry trace has no record of the run as a whole, so that is derived from the spans that have come.

use chrono::TimeDelta;

use crate::tree::Tree;
use crate::{Diagnostic, Execution, IdKind, Level, Outline, SpanFacts, Status, StepKind, Timestamp};

/// How long after its newest span a trace without a root still counts as running.
const QUIET_PERIOD: TimeDelta = TimeDelta::minutes(10);
/// The source of a trace whose spans name no service.
pub const UNNAMED_SOURCE: &str = "otlp";
pub const PAUSED: &str = "paused_for_approval";

/// The run's facts, without the payloads that [`crate::exchange`] borrows from its steps.
pub fn head(trace_id: &str, source: Option<String>, tree: &Tree, now: Timestamp) -> Execution {
    let roots: Vec<_> = roots(tree).collect();
    let first = roots.first().copied().or_else(|| tree.steps().min_by_key(|step| (step.started_at, &step.id)));
    let fact = |of: fn(&SpanFacts) -> &Option<String>| {
        first.into_iter().chain(tree.steps()).find_map(|step| of(step.span.as_ref()?).clone())
    };
    let any_root = |status| roots.iter().find(|root| root.status == status);
    let status = match incomplete_at(tree) {
        Some(at) if at <= now => Status::Incomplete,
        Some(_) => Status::Running,
        None if roots.is_empty() => Status::Incomplete,
        None => [Status::Failed, Status::Cancelled]
            .into_iter()
            .find(|s| any_root(*s).is_some())
            .unwrap_or(Status::Completed),
    };
    let service = fact(|span| &span.service);
    let agent = agent(tree, roots.first().copied()).or_else(|| service.clone());
    let earliest = || tree.steps().filter_map(|step| step.started_at).min();
    Execution {
        id: trace_id.to_owned(),
        id_kind: Some(IdKind::Trace),
        source: source.or(service).or_else(|| Some(UNNAMED_SOURCE.to_owned())),
        status,
        agent,
        agent_type: agent_type(first.into_iter().chain(tree.steps())),
        revision: fact(|span| &span.revision),
        environment: fact(|span| &span.environment),
        conversation_id: fact(|span| &span.conversation_id),
        started_at: roots.iter().filter_map(|root| root.started_at).min().or_else(earliest),
        ended_at: roots.iter().filter_map(|root| root.ended_at).max(),
        error: any_root(Status::Failed).and_then(|root| root.error.clone()),
        diagnostics: pause(tree).filter(|_| status == Status::Completed).into_iter().collect(),
        ..Execution::default()
    }
}

/// When a trace without a root stops counting as running.
pub fn incomplete_at(tree: &Tree) -> Option<Timestamp> {
    let newest = tree.steps().filter_map(|step| step.ended_at.or(step.started_at)).max();
    newest.filter(|_| roots(tree).next().is_none()).map(|at| at.plus(QUIET_PERIOD))
}

pub(crate) fn roots(tree: &Tree) -> impl Iterator<Item = &Outline> {
    tree.steps().filter(|step| step.parent_id.is_none())
}

fn agent(tree: &Tree, root: Option<&Outline>) -> Option<String> {
    let declared = |step: &Outline| step.span.as_ref()?.agent.clone();
    // A bare root holds only a workflow's title, and the agent is below it.
    let speaking_root = root.filter(|root| root.kind == StepKind::Agent && (root.has_input || root.has_output));
    speaking_root
        .map(|root| declared(root).unwrap_or_else(|| root.name.clone()))
        .or_else(|| tree.steps().find_map(declared))
        .or_else(|| tree.steps().find(|step| step.kind == StepKind::Agent).or(root).map(|step| step.name.clone()))
        .filter(|name| !name.is_empty())
}

/// The first span's, unless a later one is more specific.
fn agent_type<'a>(steps: impl Iterator<Item = &'a Outline>) -> Option<String> {
    // Each says less than the one before. LangGraph is traced through LangChain, so only some of its spans name it.
    const GENERAL: [&str; 4] = ["langchain", "workflow", "agent", "chain"];
    let types = steps.filter_map(|step| step.span.as_ref()?.agent_type.as_ref());
    types.min_by_key(|word| GENERAL.iter().position(|general| general == word)).cloned()
}

fn pause(tree: &Tree) -> Option<Diagnostic> {
    let paused = tree.innermost(|step| step.span.as_ref().is_some_and(|span| span.paused));
    paused.first().map(|(_, step)| Diagnostic {
        level: Level::Warning,
        code: Some(PAUSED.to_owned()),
        message: "The run stopped to wait for a person. If it resumes, that is a new trace in the same conversation."
            .to_owned(),
        step_id: Some(step.id.clone()),
    })
}
