//! What pydantic-ai writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (StopClass, 1, &["pydantic_ai.tool.deferral.name"]),
    (InputTokens, 1, &["gen_ai.aggregated_usage.input_tokens"]),
    (Metadata, 1, &["pydantic_ai.run.metadata"]),
    (ScoreRecords, 1, &["scores", "assertions", "labels"]),
    (OutputTokens, 1, &["gen_ai.aggregated_usage.output_tokens"]),
    (Cost, 1, &["operation.cost"]),
    (CachedTokens, 2, &["gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cached_tokens"]),
    (CachedTokens, 2, &["gen_ai.usage.details.cache_read_input_tokens", "gen_ai.usage.details.cached_content_tokens"]),
    (CachedTokens, 2, &["gen_ai.aggregated_usage.cache_read.input_tokens"]),
    (CachedTokens, 2, &["gen_ai.aggregated_usage.details.cache_read_tokens"]),
    (CacheWriteTokens, 2, &["gen_ai.usage.details.cache_write_tokens"]),
    (CacheWriteTokens, 2, &["gen_ai.usage.details.cache_creation_input_tokens"]),
    (CacheWriteTokens, 2, &["gen_ai.aggregated_usage.cache_creation.input_tokens"]),
    (CacheWriteTokens, 2, &["gen_ai.aggregated_usage.details.cache_write_tokens"]),
    (ReasoningTokens, 2, &["gen_ai.usage.details.reasoning_tokens", "gen_ai.usage.details.thoughts_tokens"]),
    (ReasoningTokens, 2, &["gen_ai.aggregated_usage.reasoning.output_tokens"]),
    (ReasoningTokens, 2, &["gen_ai.aggregated_usage.details.reasoning_tokens"]),
    (ToolArguments, 1, &["tool_arguments"]),
    (ToolResult, 1, &["tool_response"]),
    (Output, 1, &["final_result"]),
];
