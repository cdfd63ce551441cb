//! Finds a span's tokens and cost, wherever its sender put them.

use std::borrow::Cow;

use serde_json::{Map, Value};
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
    let objects = |fact: Fact| fact.names().iter().filter_map(|key| attributes.structure(key));
    let is_from = |fact: Fact| fact.names().iter().any(|start| scope.starts_with(start));
    let answer = step.output.as_ref().filter(|output| step.kind == StepKind::Model && output.is_object());
    let mut usage = (objects(Fact::UsageObject).map(|object| Usage::of_object(&object)))
        .chain(objects(Fact::RawUsageObject).map(|object| Usage::of_raw_object(&object)))
        .chain(objects(Fact::ProviderMetadata).map(|by_provider| of_providers(&by_provider)))
        .chain(answer.into_iter().flat_map(|answer| {
            IN_ANSWER.iter().filter_map(|pointer| answer.pointer(pointer)).map(Usage::of_raw_object)
        }))
        .fold(flat(attributes), Usage::or);
    if is_from(Fact::UncachedInputScope) {
        usage.uncached_input = usage.input;
    }
    // A zero for a call that was refused says nothing about what the run's other calls cost.
    let was_refused = step.status == Status::Failed && usage.input.is_none();
    let stated = cost(attributes).filter(|cost| *cost != 0.0 || !(was_refused || is_from(Fact::ZeroForUnknownScope)));
    Usage { cost: stated.or(usage.cost), ..usage }.fill(step);
}

fn flat(attributes: &Attributes) -> Usage {
    let count = |fact: Fact| first_count(fact.names().iter().filter_map(|key| attributes.count(key)));
    let sides = Usage {
        input: count(Fact::InputTokens),
        uncached_input: count(Fact::UncachedInputTokens),
        output: count(Fact::OutputTokens),
        answer: count(Fact::AnswerTokens),
        total: count(Fact::TotalTokens),
        ..Usage::default()
    };
    // Most spans have no usage.
    if sides == Usage::default() {
        return sides;
    }
    let details = [("input_token_details", Fact::InputDetails), ("output_token_details", Fact::OutputDetails)];
    let details: Map<_, _> = (details.into_iter())
        .filter_map(|(key, fact)| Some((key.to_owned(), fact.names().iter().find_map(|key| dict(attributes, key))?)))
        .collect();
    let (cached, cache_write) = (count(Fact::CachedTokens), count(Fact::CacheWriteTokens));
    let usage = Usage { cached, cache_write, reasoning: count(Fact::ReasoningTokens), ..sides };
    if details.is_empty() { usage } else { usage.or(Usage::of_object(&details.into())) }
}

/// An object of counts, as JSON or as Python prints it.
fn dict(attributes: &Attributes, key: &str) -> Option<Value> {
    let printed = || json::embedded(&attributes.text(key)?.replace('\'', "\"").replace(": None", ": null"));
    attributes.structure(key).map(Cow::into_owned).or_else(printed)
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
