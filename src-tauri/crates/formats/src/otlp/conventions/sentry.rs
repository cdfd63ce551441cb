//! What Sentry's SDKs write beside GenAI's names. OpenRouter counts tokens under the same.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (CachedTokens, 2, &["gen_ai.usage.input_tokens.cached"]),
    (CacheWriteTokens, 2, &["gen_ai.usage.input_tokens.cache_write"]),
    (ReasoningTokens, 2, &["gen_ai.usage.output_tokens.reasoning"]),
    (Cost, 2, &["gen_ai.cost.total_tokens"]),
    (InputCost, 1, &["gen_ai.cost.input_tokens"]),
    (OutputCost, 1, &["gen_ai.cost.output_tokens"]),
];
