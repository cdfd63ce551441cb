//! The usage objects of the providers, and of the frameworks that have one of their own.

use serde_json::{Map, Value};
use watchdesk_model::spend::sum;
use watchdesk_model::usage::Amount;

use super::{Usage, first_count};
use crate::json;

// Paths, with dots between their keys.
const INPUT: &[&str] = &[
    "input_tokens",
    "prompt_tokens",
    "input",
    "inputTokens",
    "promptTokens",
    "prompt_token_count",
    "promptTokenCount",
    "prompt_eval_count",
    "billed_units.input_tokens",
    "tokens.input_tokens",
];
const OUTPUT: &[&str] = &[
    "output_tokens",
    "completion_tokens",
    "output",
    "outputTokens",
    "completionTokens",
    "eval_count",
    "billed_units.output_tokens",
    "tokens.output_tokens",
];
/// Gemini's output, which mostly leaves out the thinking.
const CANDIDATES: &[&str] = &["candidates_token_count", "candidatesTokenCount"];
/// Gemini's input from its own tools, which is not in its prompt's count.
const TOOL_INPUT: &[&str] = &["tool_use_prompt_token_count", "toolUsePromptTokenCount"];
const TOTAL: &[&str] = &["total_tokens", "total", "totalTokens", "total_token_count", "totalTokenCount", "tokens"];
/// Anthropic's and Bedrock's names, beside which the provider's own input leaves out the cache.
const READ_APART: &[&str] = &["cache_read_input_tokens", "cacheReadInputTokens"];
const WRITTEN_APART: &[&str] = &["cache_creation_input_tokens", "cacheCreationInputTokens", "cacheWriteInputTokens"];
const CACHED: &[&str] = &[
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "input_token_details.cache_read",
    "input_token_details.priority_cache_read",
    "input_token_details.flex_cache_read",
    "promptTokensDetails.cachedTokens",
    "inputTokenDetails.cacheReadTokens",
    "cached_content_token_count",
    "cachedContentTokenCount",
    "prompt_cache_hit_tokens",
    "promptCacheHitTokens",
    "num_cached_tokens",
    "cached_tokens",
    "cached_input_tokens",
    "cachedInputTokens",
    "cachedPromptTokens",
    "cache_read_tokens",
    "prompt_cached_tokens",
    "input_cache_read",
    "input_cached_tokens",
    "input_priority_cache_read",
    "input_flex_cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "prompt_tokens_details.cache_write_tokens",
    "prompt_tokens_details.cache_creation_tokens",
    "input_tokens_details.cache_write_tokens",
    "input_token_details.cache_creation",
    "inputTokenDetails.cacheWriteTokens",
    "cache_write_tokens",
    "prompt_cache_creation_tokens",
    "input_cache_creation",
    "input_cache_creation_tokens",
    "input_cache_write",
    "input_cache_write_tokens",
];
/// The same tokens by how long they stay cached. Some senders leave the sum out then.
const WRITTEN_BY_LIFETIME: &[&str] = &[
    "input_token_details.ephemeral_5m_input_tokens",
    "input_token_details.ephemeral_1h_input_tokens",
    "input_ephemeral_5m_input_tokens",
    "input_ephemeral_1h_input_tokens",
    "prompt_cache_creation_5m_tokens",
    "prompt_cache_creation_1h_tokens",
];
/// Langfuse takes these out of `cache_creation_input_tokens`.
const WRITTEN_BESIDES: &[&str] = &["input_cache_creation_5m", "input_cache_creation_1h"];
const REASONING: &[&str] = &[
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_tokens_details.thinking_tokens",
    "output_token_details.reasoning",
    "output_token_details.priority_reasoning",
    "output_token_details.flex_reasoning",
    "completionTokensDetails.reasoningTokens",
    "outputTokenDetails.reasoningTokens",
    "thoughts_token_count",
    "thoughtsTokenCount",
    "reasoning_tokens",
    "reasoningTokens",
    "completion_reasoning_tokens",
    "output_reasoning",
    "output_reasoning_tokens",
    "output_priority_reasoning",
    "output_flex_reasoning",
];
const COST: &[&str] = &["cost", "total_cost", "estimated_cost", "response_cost", "cost.total_cost", "cost.total"];
const COST_PARTS: &[&str] = &["input_cost", "output_cost"];

impl Usage {
    /// Reads a framework's object, whose input is all of the input.
    pub fn of_object(object: &Value) -> Self {
        let count = |paths| first_count(found(object, paths).filter_map(json::count));
        let all = |paths| found(object, paths).filter_map(json::count).reduce(u64::plus);
        let amounts = |paths| found(object, paths).filter_map(json::number);
        let (total, candidates) = (count(TOTAL), count(CANDIDATES));
        let written = sum([count(WRITTEN_APART), all(WRITTEN_BESIDES)]);
        Self {
            input: count(INPUT).and_then(|input| sum([Some(input), count(TOOL_INPUT)])),
            uncached_input: None,
            output: count(OUTPUT).or(candidates),
            // A total says it better.
            answer: candidates.filter(|_| total.is_none()),
            cached: count(READ_APART).max(count(CACHED)),
            cache_write: written.max(count(CACHE_WRITE)).max(all(WRITTEN_BY_LIFETIME)),
            reasoning: count(REASONING),
            total,
            cost: amounts(COST).next().or_else(|| amounts(COST_PARTS).reduce(f64::plus)),
        }
    }

    /// Reads an object that may be as a provider wrote it, or as Langfuse divides it.
    pub fn of_raw_object(object: &Value) -> Self {
        let mut usage = Self::of_object(object);
        let has = |paths| found(object, paths).next().is_some();
        match object.as_object() {
            Some(buckets) if has(&["input", "output"]) => usage.add_buckets(buckets),
            // A gateway that speaks for Anthropic in OpenAI's form has added them up.
            _ if usage.total.is_none() && !has(&["prompt_tokens"]) && (has(READ_APART) || has(WRITTEN_APART)) => {
                usage.uncached_input = usage.input;
            }
            _ => {}
        }
        usage
    }

    /// In Langfuse's form each token is under one key, so `input` and `output` are only what the others leave.
    fn add_buckets(&mut self, buckets: &Map<String, Value>) {
        if self.total.is_some() && self.total == sum([self.input, self.output]) {
            return;
        }
        let besides = |is_part: &dyn Fn(&str) -> bool| {
            // It does not take a service tier's counts out.
            let parts = buckets.iter().filter(|(key, _)| is_part(key) && !key.contains("_priority"));
            parts.filter_map(|(_, count)| json::count(count)).fold(0, u64::plus)
        };
        let more_input = besides(&|key| {
            key.starts_with("input_") || key.ends_with("_input_tokens") || key.starts_with("cached_modality_")
        });
        let more_output = besides(&|key| key.starts_with("output_"));
        self.output = self.output.map(|output| output.plus(more_output));
        // Some integrations list the same tokens under two keys.
        let most = self.total.map_or(u64::MAX, |total| total.saturating_sub(self.output.unwrap_or(0)));
        self.input = self.input.map(|input| input.plus(more_input).min(most.max(input)));
    }
}

fn found<'a>(object: &'a Value, paths: &'static [&str]) -> impl Iterator<Item = &'a Value> {
    let at = move |path: &&str| path.split('.').try_fold(object, |inside, key| inside.get(key));
    paths.iter().filter_map(at).filter(|value| !value.is_null())
}
