//! Writes a run as OpenInference traces a LangChain agent. Each call stands inside a node of the graph, and a tool's
//! error shows only in its result.

use serde_json::{Value, json};
use watchdesk_model::{Execution, Step, StepKind};

use super::{ROOT_SPAN, counts, resource, span, strings};

pub fn resource_spans(run: &Execution) -> Value {
    let said = |kind, words: &Option<String>| {
        Some(json!({"messages": [{"type": kind, "data": {"content": words.as_ref()?, "type": kind}}]}).to_string())
    };
    let (name, error) = (run.agent.clone().unwrap_or_default(), run.error.clone());
    let root = Step { name, started_at: run.started_at, ended_at: run.ended_at, error, ..Step::default() };
    let mut about_run = shared(run, "CHAIN", None);
    about_run
        .extend(strings([("input.value", said("human", &run.subject)), ("output.value", said("ai", &run.conclusion))]));
    let mut spans = Vec::new();
    for (step, turn) in run.steps.iter().zip(1..) {
        let (node, kind, name, mut attributes) = match step.kind {
            StepKind::Tool => ("tools", "TOOL", step.name.as_str(), tool_call(step, turn)),
            _ => ("model", "LLM", "ChatOpenAI", model_call(step)),
        };
        let named = |name: &str| Step { name: name.into(), error: None, ..step.clone() };
        let node_span = ROOT_SPAN + 2 * turn;
        attributes.extend(shared(run, kind, Some((node, turn))));
        spans.push(span(run, node_span + 1, Some(node_span), &named(name), attributes));
        spans.push(span(run, node_span, Some(ROOT_SPAN), &named(node), shared(run, "CHAIN", Some((node, turn)))));
    }
    spans.push(span(run, ROOT_SPAN, None, &root, about_run));
    let scope = json!({"name": "openinference.instrumentation.langchain"});
    json!({"resource": resource(run), "scopeSpans": [{"scope": scope, "spans": spans}]})
}

/// What every span of the run has.
fn shared(run: &Execution, kind: &str, node: Option<(&str, usize)>) -> Vec<Value> {
    let mut metadata = run.metadata.clone().unwrap_or_default();
    metadata["lc_agent_name"] = json!(run.agent);
    if let Some((name, turn)) = node {
        (metadata["langgraph_node"], metadata["langgraph_step"]) = (json!(name), json!(turn));
    }
    strings([
        ("openinference.span.kind", Some(kind.into())),
        ("user.id", run.user_id.clone()),
        ("tag.tags", Some(json!(run.tags).to_string())),
        ("metadata", Some(metadata.to_string())),
    ])
}

fn tool_call(step: &Step, turn: usize) -> Vec<Value> {
    let status = if step.error.is_some() { "error" } else { "success" };
    let content = step.error.clone().or_else(|| step.output.as_ref().map(Value::to_string));
    let call = format!("call_{turn}");
    let message =
        json!({"content": content, "type": "tool", "name": step.name, "tool_call_id": call, "status": status});
    strings([
        ("tool.name", Some(step.name.clone())),
        ("input.value", step.input.as_ref().map(Value::to_string)),
        ("output.value", Some(json!({"type": "tool", "data": message}).to_string())),
    ])
}

fn model_call(step: &Step) -> Vec<Value> {
    let usage = [("llm.token_count.prompt", step.input_tokens), ("llm.token_count.completion", step.output_tokens)];
    let cost = json!({"key": "llm.cost.total", "value": {"doubleValue": step.cost}});
    let mut attributes = [strings([("llm.model_name", step.model.clone())]), counts(usage), vec![cost]].concat();
    for (side, messages) in [("input", &step.input), ("output", &step.output)] {
        for (index, message) in messages.iter().filter_map(Value::as_array).flatten().enumerate() {
            attributes.extend(flattened(&format!("llm.{side}_messages.{index}.message"), message));
        }
    }
    attributes
}

fn flattened(prefix: &str, message: &Value) -> Vec<Value> {
    let mut fields = vec![("role", &message["role"])];
    for part in message["parts"].as_array().into_iter().flatten() {
        match part["type"].as_str() {
            Some("tool_call") => fields.extend([
                ("tool_calls.0.tool_call.function.name", &part["name"]),
                ("tool_calls.0.tool_call.function.arguments", &part["arguments"]),
            ]),
            Some("tool_call_response") => fields.push(("content", &part["response"])),
            _ => fields.push(("content", &part["content"])),
        }
    }
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    fields.into_iter().flat_map(|(field, value)| strings([(&format!("{prefix}.{field}"), Some(text(value)))])).collect()
}
