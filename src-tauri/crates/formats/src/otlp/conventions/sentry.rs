//! What Sentry's SDKs write beside GenAI's names. OpenRouter counts tokens under the same.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (InputTokens, 2, &["ai.prompt_tokens.used"]),
    (OutputTokens, 2, &["ai.completion_tokens.used"]),
    (TotalTokens, 2, &["ai.total_tokens.used"]),
    (CachedTokens, 2, &["gen_ai.usage.input_tokens.cached"]),
    (CacheWriteTokens, 2, &["gen_ai.usage.input_tokens.cache_write"]),
    (ReasoningTokens, 2, &["gen_ai.usage.output_tokens.reasoning"]),
    (Cost, 2, &["gen_ai.cost.total_tokens", "ai.total_cost"]),
    (InputCost, 1, &["gen_ai.cost.input_tokens"]),
    (OutputCost, 1, &["gen_ai.cost.output_tokens"]),
];
