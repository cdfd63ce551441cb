//! What Google's Agent Development Kit writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (ToolArguments, 1, &["gcp.vertex.agent.tool_call_args"]),
    (Conversation, 2, &["gcp.vertex.agent.session_id"]),
    (ToolResult, 1, &["gcp.vertex.agent.tool_response"]),
    (Input, 2, &["gcp.vertex.agent.llm_request"]),
    (Output, 2, &["gcp.vertex.agent.llm_response"]),
    (ReasoningTokens, 2, &["gen_ai.usage.experimental.reasoning_tokens"]),
];
