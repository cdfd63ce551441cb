//! Composed traces, and the rows that they give.

use serde_json::{Value, json};
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Outline, Summary, Timestamp, trace};

use crate::reading::{TRACE, attributes, clean, fixture};

const START_MS: u64 = 1_773_133_200_000;

#[derive(Clone)]
pub struct Span {
    scope: &'static str,
    fields: Value,
}

/// The parent 0 is none. Times are in milliseconds from the trace's start.
pub fn span(id: u64, parent: u64, name: &str, (start, end): (u64, u64), plain: Value) -> Span {
    let nanos = |ms: u64| (START_MS + ms) * 1_000_000;
    let fields = json!({
        "traceId": TRACE, "spanId": format!("{id:016x}"), "parentSpanId": format!("{parent:016x}"), "name": name,
        "startTimeUnixNano": nanos(start), "endTimeUnixNano": nanos(end), "attributes": attributes(plain),
    });
    Span { scope: "app", fields }
}

pub fn agent(id: u64, parent: u64, times: (u64, u64)) -> Span {
    span(id, parent, "desk", times, json!({"gen_ai.operation.name": "invoke_agent"}))
}

pub fn chat(id: u64, parent: u64, times: (u64, u64)) -> Span {
    span(id, parent, "chat", times, json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1"}))
}

pub fn tool(id: u64, parent: u64, name: &str, times: (u64, u64)) -> Span {
    span(id, parent, name, times, json!({"gen_ai.operation.name": "execute_tool"}))
}

impl Span {
    pub fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.fields[field] = value.into();
        self
    }

    pub fn with(mut self, plain: Value) -> Self {
        self.fields["attributes"].as_array_mut().unwrap().extend(attributes(plain).as_array().unwrap().clone());
        self
    }

    pub fn by(self, scope: &'static str) -> Self {
        Self { scope, ..self }
    }

    pub fn using(self, input: u64, output: u64) -> Self {
        self.with(json!({"gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output}))
    }

    pub fn failing(self, message: &str) -> Self {
        self.set("status", json!({"code": 2, "message": message}))
    }

    pub fn throwing(self, class: &str, message: &str) -> Self {
        let thrown = attributes(json!({"exception.type": class, "exception.message": message}));
        self.set("events", json!([{"name": "exception", "attributes": thrown}])).failing("")
    }
}

pub fn decoded<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Execution {
    let scoped = |span: &Span| json!({"scope": {"name": span.scope}, "spans": [span.fields]});
    let scopes: Vec<_> = spans.into_iter().map(scoped).collect();
    clean(json!({"resourceSpans": [{"scopeSpans": scopes}]}).to_string()).remove(0)
}

pub fn tree_of(trace: &Execution) -> Tree {
    Tree::build(trace.steps.iter().map(|step| Outline::of(step, 0)).collect())
}

fn summary(trace: &Execution, minutes_later: u64) -> Summary {
    let (tree, now) = (tree_of(trace), Timestamp::from_micros((START_MS + minutes_later * 60_000) as i64 * 1000));
    Summary::of(ExecutionId::of_trace(&trace.id), &trace::head(&trace.id, None, &tree, now), &tree, now)
}

/// It must not depend on the spans' order.
pub fn row_after(minutes: u64, spans: &[Span]) -> Summary {
    let row = summary(&decoded(spans), minutes);
    assert_eq!(row, summary(&decoded(spans.iter().rev()), minutes));
    row
}

/// While more could still come.
pub fn row(spans: &[Span]) -> Summary {
    row_after(1, spans)
}

pub fn rows_of_sender(name: &str) -> Vec<Summary> {
    clean(fixture(&format!("senders/{name}.json"))).iter().map(|trace| summary(trace, 1_000_000)).collect()
}
