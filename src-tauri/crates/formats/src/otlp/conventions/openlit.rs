//! What OpenLIT writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (CachedTokens, 2, &["gen_ai.usage.prompt_tokens_details.cached_tokens"]),
    (CacheWriteTokens, 2, &["gen_ai.usage.prompt_tokens_details.cache_creation_tokens"]),
    (ReasoningTokens, 2, &["gen_ai.usage.completion_tokens_details.reasoning_tokens"]),
    (UncachedInputScope, 1, &["openlit.instrumentation.anthropic", "openlit.instrumentation.bedrock"]),
    (ZeroForUnknownScope, 1, &["openlit."]),
    (Conversation, 2, &["gen_ai.agent.session_id", "gen_ai.openai.conversation.id", "gen_ai.openai.thread.id"]),
    (Environment, 2, &["gen_ai.environment"]),
    (Tags, 1, &["gen_ai.framework.tags"]),
    (ScorePrefix, 1, &["gen_ai.eval."]),
];
