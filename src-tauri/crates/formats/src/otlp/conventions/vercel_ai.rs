//! The Vercel AI SDK. Before version 4, its answers began with `ai.result`.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["ai.operationId"]),
    (ResponseId, 1, &["ai.response.id"]),
    (ToolCallId, 1, &["ai.toolCall.id"]),
    (Conversation, 2, &["ai.telemetry.metadata.threadId"]),
    (Metadata, 1, &["ai.telemetry.metadata", "ai.settings.context"]),
    (Conversation, 2, &["ai.telemetry.metadata.sessionId"]),
    (Agent, 2, &["ai.telemetry.functionId"]),
    (Tool, 1, &["ai.toolCall.name"]),
    (Provider, 1, &["ai.model.provider"]),
    (RequestedModel, 1, &["ai.model.id"]),
    (Model, 1, &["ai.response.model"]),
    (InputTokens, 1, &["ai.usage.inputTokens"]),
    (InputTokens, 1, &["ai.usage.promptTokens"]),
    (InputTokens, 1, &["ai.usage.tokens"]),
    (OutputTokens, 1, &["ai.usage.outputTokens", "ai.usage.completionTokens"]),
    (CachedTokens, 1, &["ai.usage.cachedInputTokens"]),
    (CachedTokens, 1, &["ai.usage.inputTokenDetails.cacheReadTokens"]),
    (UncachedInputTokens, 1, &["ai.usage.inputTokenDetails.noCacheTokens"]),
    (CacheWriteTokens, 1, &["ai.usage.inputTokenDetails.cacheWriteTokens"]),
    (ReasoningTokens, 1, &["ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"]),
    (TotalTokens, 1, &["ai.usage.totalTokens"]),
    (ProviderMetadata, 1, &["ai.response.providerMetadata"]),
    // A stream hands its error to the reader, and its span ends normally.
    (Level, 3, &["ai.response.finishReason"]),
    (ToolArguments, 1, &["ai.toolCall.args"]),
    (ToolResult, 1, &["ai.toolCall.result"]),
    (Input, 1, &["ai.prompt.messages", "ai.prompt"]),
    (Input, 3, &["ai.values", "ai.value"]),
    (Output, 1, &["ai.response.object"]),
    (AnswerText, 1, &["ai.response.text", "ai.result.text"]),
    (AnswerCalls, 1, &["ai.response.toolCalls", "ai.result.toolCalls"]),
    (AlwaysJson, 1, &["ai.toolCall.", "ai.response.object"]),
];
