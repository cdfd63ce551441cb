//! What LiteLLM writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (UsageObject, 2, &["metadata.usage_object", "hidden_params"]),
    (Cost, 2, &["gen_ai.cost.total_cost", "litellm.cost.total", "llm.response.cost"]),
    (InputCost, 1, &["gen_ai.cost.input_cost", "litellm.cost.input"]),
    (OutputCost, 1, &["gen_ai.cost.output_cost", "litellm.cost.output"]),
];
