//! A span's tokens and cost. Input includes what was read from the cache and written to it, and output the thinking.

use serde_json::Value;
use watchdesk_model::Step;
use watchdesk_model::spend::sum;

use super::conventions::Fact;
use super::span::Attributes;
use crate::json;

pub fn fill(step: &mut Step, attributes: &Attributes) {
    let usage = Fact::UsageObject.names().iter().find_map(|key| attributes.structure(key));
    let count = |fact: Fact, in_usage: &[&str]| {
        let inside = || in_usage.iter().find_map(|pointer| json::count(usage.as_ref()?.pointer(pointer)?));
        fact.names().iter().find_map(|key| attributes.count(key)).or_else(inside)
    };
    step.cached_tokens =
        count(Fact::CachedTokens, &["/prompt_tokens_details/cached_tokens", "/cache_read_input_tokens"]);
    step.cache_write_tokens = count(Fact::CacheWriteTokens, &[]);
    step.reasoning_tokens = count(Fact::ReasoningTokens, &[]);
    step.input_tokens = count(Fact::InputTokens, &["/input_tokens", "/prompt_tokens", "/input"])
        .or_else(|| sum([Some(count(Fact::UncachedInputTokens, &[])?), step.cached_tokens, step.cache_write_tokens]));
    step.output_tokens = count(Fact::OutputTokens, &["/output_tokens", "/completion_tokens", "/output"])
        .or_else(|| sum([Some(count(Fact::AnswerTokens, &[])?), step.reasoning_tokens]));
    step.cost = cost(attributes);
}

fn cost(attributes: &Attributes) -> Option<f64> {
    let (plain, objects) = (Fact::Cost.names(), Fact::CostObject.names());
    let total = |costs: &Value| {
        let parts = || ["input", "output"].iter().filter_map(|key| json::number(&costs[key])).reduce(|a, b| a + b);
        json::number(&costs["total"]).or_else(|| json::number(&costs["total_cost"])).or_else(parts)
    };
    let nested = || objects.iter().find_map(|key| total(attributes.structure(key)?.as_ref()));
    plain.iter().find_map(|key| json::number(attributes.0.get(*key)?)).or_else(nested).filter(|cost| cost.is_finite())
}
