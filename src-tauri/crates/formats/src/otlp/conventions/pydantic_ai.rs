//! What pydantic-ai writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (StopClass, 1, &["pydantic_ai.tool.deferral.name"]),
    (InputTokens, 1, &["gen_ai.aggregated_usage.input_tokens"]),
    (OutputTokens, 1, &["gen_ai.aggregated_usage.output_tokens"]),
    (Cost, 1, &["operation.cost"]),
    (ToolArguments, 1, &["tool_arguments"]),
    (ToolResult, 1, &["tool_response"]),
    (Output, 1, &["final_result"]),
];
