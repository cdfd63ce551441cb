//! Writes runs as OTLP, with a module for each instrumentation that the demo's agents use.

mod gen_ai;
mod langchain;

use serde_json::{Value, json};
use watchdesk_model::{Execution, Step, Timestamp};

use crate::agents::trade;

const ROOT_SPAN: usize = 1;

pub fn resource_spans(run: &Execution) -> Value {
    match run.source.as_deref() {
        Some(trade::SERVICE) => langchain::resource_spans(run),
        _ => gen_ai::resource_spans(run),
    }
}

fn resource(run: &Execution) -> Value {
    let attributes = strings([
        ("service.name", run.source.clone()),
        ("service.version", run.revision.clone()),
        ("deployment.environment.name", run.environment.clone()),
    ]);
    json!({"attributes": attributes})
}

fn span(run: &Execution, number: usize, parent: Option<usize>, step: &Step, attributes: Vec<Value>) -> Value {
    let id = |number| format!("{:.12}{number:04x}", run.id);
    let nanos = |time: Option<Timestamp>| time.map(|time| format!("{}000", time.micros()));
    json!({
        "traceId": run.id,
        "spanId": id(number),
        "parentSpanId": parent.map(id).unwrap_or_default(),
        "name": step.name,
        "startTimeUnixNano": nanos(step.started_at),
        "endTimeUnixNano": nanos(step.ended_at),
        "attributes": attributes,
        "status": step.error.as_ref().map_or(json!({}), |error| json!({"code": 2, "message": error})),
    })
}

fn strings<const N: usize>(pairs: [(&str, Option<String>); N]) -> Vec<Value> {
    pairs.into_iter().filter_map(|(key, text)| Some(json!({"key": key, "value": {"stringValue": text?}}))).collect()
}

fn counts<const N: usize>(pairs: [(&str, Option<u64>); N]) -> Vec<Value> {
    pairs.into_iter().filter_map(|(key, count)| Some(json!({"key": key, "value": {"intValue": count?}}))).collect()
}
