//! Writes a run as the spans that an instrumented agent would export, by the GenAI conventions.

use serde_json::{Value, json};
use watchdesk_model::{Execution, Score, Step, StepKind, Word};

use super::{ROOT_SPAN, counts, resource, strings};
use crate::run::{message, text};

/// One `ResourceSpans`. A run without an end lost its root span, as when its process is killed.
pub fn resource_spans(run: &Execution) -> Value {
    let said = |role, words: &Option<String>| Some(json!([message(role, text(words.as_deref()?))]).to_string());
    let root = Step {
        name: format!("invoke_agent {}", run.agent.as_deref().unwrap_or_default()),
        started_at: run.started_at,
        ended_at: run.ended_at,
        error: run.error.clone(),
        ..Step::default()
    };
    let about_run = strings([
        ("gen_ai.operation.name", Some("invoke_agent".into())),
        ("gen_ai.input.messages", said("user", &run.subject)),
        ("gen_ai.output.messages", said("assistant", &run.conclusion)),
        ("user.id", run.user_id.clone()),
        ("tag.tags", (!run.tags.is_empty()).then(|| json!(run.tags).to_string())),
        ("metadata", run.metadata.as_ref().map(Value::to_string)),
    ]);
    let mut root = span(run, ROOT_SPAN, &root, about_run);
    root["events"] = run.scores.iter().map(evaluation).collect();
    let root = run.ended_at.map(|_| root);
    let steps = run.steps.iter().zip(ROOT_SPAN + 1..).map(|(step, number)| span(run, number, step, attributes(step)));
    json!({"resource": resource(run), "scopeSpans": [{"spans": steps.chain(root).collect::<Vec<_>>()}]})
}

fn span(run: &Execution, number: usize, step: &Step, mut attributes: Vec<Value>) -> Value {
    attributes.extend(strings([
        ("gen_ai.agent.name", run.agent.clone()),
        ("gen_ai.conversation.id", run.conversation_id.clone()),
    ]));
    super::span(run, number, (number != ROOT_SPAN).then_some(ROOT_SPAN), step, attributes)
}

fn evaluation(score: &Score) -> Value {
    let attributes = json!([
        {"key": "gen_ai.evaluation.name", "value": {"stringValue": score.name}},
        {"key": "gen_ai.evaluation.score.value", "value": {"doubleValue": score.number()}},
    ]);
    json!({"name": "gen_ai.evaluation.result", "attributes": attributes})
}

fn attributes(step: &Step) -> Vec<Value> {
    let [input, output] = [&step.input, &step.output].map(|payload| payload.as_ref().map(Value::to_string));
    if step.kind == StepKind::Tool {
        return strings([
            ("gen_ai.operation.name", Some("execute_tool".into())),
            ("gen_ai.tool.name", Some(step.name.clone())),
            ("gen_ai.tool.call.arguments", input),
            ("gen_ai.tool.call.result", output),
            ("watchdesk.tool.risk", step.risk.map(|risk| risk.as_str().into())),
        ]);
    }
    let mut attributes = strings([
        ("gen_ai.operation.name", Some("chat".into())),
        ("gen_ai.provider.name", step.provider.clone()),
        ("gen_ai.request.model", step.requested_model.clone()),
        ("gen_ai.response.model", step.model.clone()),
        ("gen_ai.input.messages", input),
        ("gen_ai.output.messages", output),
    ]);
    let usage = [("gen_ai.usage.input_tokens", step.input_tokens), ("gen_ai.usage.output_tokens", step.output_tokens)];
    attributes.extend(counts(usage));
    attributes
}
