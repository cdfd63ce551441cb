//! The `used` column: the tools, models and risks of an execution's steps and the kinds that its models saw, so that a
//! filter on them reads no step.

use std::collections::BTreeSet;

use watchdesk_model::query::Field;
use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::{Outline, StepKind, Word, names};

/// What the column holds somewhere if a step has this value. The quoting keeps one entry from imitating another.
pub fn entry(field: Field, value: &str) -> String {
    format!("\n{}{}", field.as_str(), serde_json::Value::from(names::fold(value)))
}

/// What the column holds somewhere if a step has any value of this field.
pub fn start(field: Field) -> String {
    format!("\n{}\"", field.as_str())
}

pub fn values(entries: &str, field: Field) -> impl Iterator<Item = String> {
    entries.lines().filter_map(move |entry| serde_json::from_str(entry.strip_prefix(field.as_str())?).ok())
}

pub fn by<'a>(steps: impl Iterator<Item = &'a Outline>, calls: &ToolCalls<'a>, saw: &'a BTreeSet<String>) -> String {
    let (mut tools, mut models, mut risks) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for step in steps {
        tools.extend((step.kind == StepKind::Tool).then_some(step.name.as_str()));
        models.extend(step.model.as_deref());
        risks.extend(step.risk.map(Word::as_str));
    }
    tools.extend(calls.calls.iter().map(|call| call.name).filter(|name| !name.is_empty()));
    let failing = calls.failures().map(|call| call.name).collect();
    let saw = saw.iter().map(String::as_str).collect();
    let fields = [
        (Field::Tool, tools),
        (Field::Model, models),
        (Field::Risk, risks),
        (Field::Saw, saw),
        (Field::ToolError, failing),
    ];
    fields.iter().flat_map(|(field, values)| values.iter().map(|value| entry(*field, value))).collect()
}
