//! An OpenTelemetry trace has no record of the run as a whole, so that is derived from the spans that have come.

use crate::outcome::Outcome;
pub(crate) use crate::outcome::roots;
use crate::tree::Tree;
use crate::{Diagnostic, Execution, IdKind, Level, Outline, SpanFacts, SpanRole, Status, StepKind, Timestamp};

/// The source of a trace whose spans name no service.
pub const UNNAMED_SOURCE: &str = "otlp";
pub const PAUSED: &str = "paused_for_approval";
const TRUNCATED: &str = "span_truncated";

/// The run's facts, without the payloads that [`crate::exchange`] borrows from its steps.
pub fn head(trace_id: &str, source: Option<String>, tree: &Tree, now: Timestamp) -> Execution {
    let roots: Vec<_> = roots(tree).collect();
    let first = roots.first().copied().or_else(|| tree.steps().min_by_key(|step| (step.started_at, &step.id)));
    let fact = |of: fn(&SpanFacts) -> &Option<String>| {
        first.into_iter().chain(tree.steps()).find_map(|step| of(step.span.as_ref()?).clone())
    };
    let Outcome { status, ended_at, error, .. } = Outcome::of(tree, now);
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
        ended_at,
        error,
        diagnostics: pause(tree).filter(|_| status == Status::Completed).into_iter().chain(truncation(tree)).collect(),
        ..Execution::default()
    }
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

fn truncation(tree: &Tree) -> Option<Diagnostic> {
    tree.steps().find(|step| step.is(SpanRole::Truncated)).map(|step| Diagnostic {
        step_id: Some(step.id.clone()),
        ..Diagnostic::warning(
            TRUNCATED,
            "The sender dropped attributes or events, so tokens, cost or messages may be missing. \
             Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT or OTEL_SPAN_EVENT_COUNT_LIMIT there.",
        )
    })
}
