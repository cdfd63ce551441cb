//! Finds a span's tokens and cost, wherever its sender put them.

use std::borrow::Cow;

use serde_json::{Map, Value, json};
use watchdesk_model::usage::Amount;
use watchdesk_model::{Status, Step, StepKind};

use super::conventions::Fact;
use super::span::Attributes;
use crate::json;
use crate::usage::{Usage, first_count};

/// Where a model's recorded answer has the provider's usage object, or LangChain's.
const IN_ANSWER: [&str; 5] = [
    "/usage",
    "/usage_metadata",
    "/usageMetadata",
    "/generations/0/0/message/kwargs/usage_metadata",
    "/generations/0/0/message/usage_metadata",
];

/// The step must have its model and its output. `scope` names the library that made the span.
pub fn fill(step: &mut Step, attributes: &Attributes, scope: &str) {
    let objects = |fact: Fact| fact.names().iter().filter_map(|key| object(attributes, key));
    let is_from = |fact: Fact| fact.names().iter().any(|start| scope.starts_with(start));
    let mut usage = (objects(Fact::UsageObject).map(|object| Usage::of_object(&object)))
        .chain(objects(Fact::RawUsageObject).map(|object| Usage::of_raw_object(&object)))
        .chain(objects(Fact::ProviderMetadata).map(|by_provider| of_providers(&by_provider)))
        .chain((step.kind == StepKind::Model).then(|| of_answer(step, attributes)))
        .fold(sides(attributes), Usage::or);
    // Most spans have no usage.
    if usage != Usage::default() {
        usage = parts(attributes).or(usage);
    }
    if is_from(Fact::UncachedInputScope) {
        usage.uncached_input = usage.input;
    }
    // A zero for a call that was refused says nothing about what the run's other calls cost.
    let was_refused = step.status == Status::Failed && usage.input.is_none();
    let stated = cost(attributes).filter(|cost| *cost != 0.0 || !(was_refused || is_from(Fact::ZeroForUnknownScope)));
    Usage { cost: stated.or(usage.cost), ..usage }.fill(step);
}

fn count(attributes: &Attributes, fact: Fact) -> Option<u64> {
    first_count(fact.names().iter().filter_map(|key| attributes.count(key)))
}

fn sides(attributes: &Attributes) -> Usage {
    Usage {
        input: count(attributes, Fact::InputTokens),
        uncached_input: count(attributes, Fact::UncachedInputTokens),
        output: count(attributes, Fact::OutputTokens),
        answer: count(attributes, Fact::AnswerTokens),
        total: count(attributes, Fact::TotalTokens),
        ..Usage::default()
    }
}

fn parts(attributes: &Attributes) -> Usage {
    let usage = Usage {
        cached: count(attributes, Fact::CachedTokens),
        cache_write: count(attributes, Fact::CacheWriteTokens),
        reasoning: count(attributes, Fact::ReasoningTokens),
        ..Usage::default()
    };
    let details = [("input_token_details", Fact::InputDetails), ("output_token_details", Fact::OutputDetails)];
    let found = details.into_iter().filter_map(|(key, fact)| {
        let details = fact.names().iter().find_map(|name| object(attributes, name))?;
        Some(Usage::of_object(&json!({key: details})))
    });
    found.fold(usage, Usage::or)
}

/// An object of counts, as JSON or as Python prints it.
fn object<'a>(attributes: &'a Attributes, key: &str) -> Option<Cow<'a, Value>> {
    let printed = || {
        let text = attributes.text(key)?.replace('\'', "\"").replace(": None", ": null");
        json::embedded(&text.replace(": False", ": false").replace(": True", ": true")).map(Cow::Owned)
    };
    attributes.structure(key).or_else(printed)
}

/// A raw answer stays among the attributes where its messages stand beside it.
fn of_answer(step: &Step, attributes: &Attributes) -> Usage {
    let raw = Fact::Output.names().iter().filter_map(|key| attributes.0.get(*key));
    let beside = Fact::RawAnswer.names().iter().find_map(|key| attributes.structure(key));
    let answers = step.output.iter().chain(raw).chain(beside.as_deref()).filter(|answer| answer.is_object());
    let objects = answers.flat_map(|answer| IN_ANSWER.iter().filter_map(move |pointer| answer.pointer(pointer)));
    objects.map(Usage::of_raw_object).fold(Usage::default(), Usage::or)
}

fn of_providers(by_provider: &Value) -> Usage {
    let providers = by_provider.as_object().into_iter().flat_map(Map::values);
    let objects = providers.flat_map(|said| [said.get("usage"), said.get("usageMetadata"), Some(said)]);
    objects.flatten().map(Usage::of_raw_object).fold(Usage::default(), Usage::or)
}

/// A total, or else the sum of its parts.
fn cost(attributes: &Attributes) -> Option<f64> {
    let plain = |fact: Fact| fact.names().iter().find_map(|key| json::number(attributes.0.get(*key)?));
    let total = |costs: &Value| {
        let parts = || costs.as_object()?.values().filter_map(json::number).reduce(f64::plus);
        json::number(&costs["total"]).or_else(|| json::number(&costs["total_cost"])).or_else(parts)
    };
    plain(Fact::Cost)
        .or_else(|| Fact::CostObject.names().iter().find_map(|key| total(attributes.structure(key)?.as_ref())))
        .or_else(|| [Fact::InputCost, Fact::OutputCost].into_iter().filter_map(plain).reduce(f64::plus))
}
