//! OpenInference, which Arize Phoenix's instrumentations write.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["openinference.span.kind"]),
    (ToolCallId, 1, &["tool.id", "tool_call.id"]),
    (Tags, 1, &["tag.tags", "arize.tags"]),
    (Metadata, 1, &["metadata"]),
    (ScoreList, 1, &["evaluations", "trace.evaluations", "session.evaluations"]),
    (ScoreList, 1, &["annotations", "trace.annotations", "session.annotations"]),
    (ScorePrefix, 1, &["eval.", "trace_eval.", "session_eval.", "annotation."]),
    (Conversation, 1, &["session.id"]),
    (Agent, 1, &["agent.name"]),
    (Tool, 1, &["tool.name"]),
    (Provider, 1, &["llm.provider", "llm.system"]),
    (Model, 2, &["llm.model_name", "embedding.model_name"]),
    (InputTokens, 1, &["llm.token_count.prompt"]),
    (OutputTokens, 1, &["llm.token_count.completion"]),
    (CachedTokens, 1, &["llm.token_count.prompt_details.cache_read"]),
    (Cost, 1, &["llm.cost.total"]),
    (CachedTokens, 2, &["llm.token_count.prompt_details.cache_input"]),
    (CacheWriteTokens, 1, &["llm.token_count.prompt_details.cache_write"]),
    (ReasoningTokens, 1, &["llm.token_count.completion_details.reasoning"]),
    (TotalTokens, 1, &["llm.token_count.total"]),
    (InputCost, 1, &["llm.cost.prompt"]),
    (OutputCost, 1, &["llm.cost.completion"]),
    (Input, 1, &["input.value"]),
    (Output, 1, &["output.value"]),
    (InputList, 1, &["llm.input_messages"]),
    (InputList, 2, &["llm.prompts"]),
    (OutputList, 1, &["llm.output_messages"]),
    (OutputList, 2, &["retrieval.documents"]),
];
