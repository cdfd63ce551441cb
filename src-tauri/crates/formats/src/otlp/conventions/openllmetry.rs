//! OpenLLMetry, by Traceloop.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["traceloop.span.kind", "llm.request.type"]),
    (UserName, 1, &["llm.user"]),
    (Metadata, 1, &["traceloop.association.properties"]),
    (Conversation, 2, &["traceloop.association.properties.thread_id"]),
    (Conversation, 2, &["traceloop.association.properties.session_id"]),
    (Entity, 1, &["traceloop.entity.name"]),
    (Workflow, 1, &["traceloop.workflow.name"]),
    (GraphNode, 1, &["traceloop.association.properties.langgraph_node"]),
    (Input, 1, &["traceloop.entity.input"]),
    (Output, 1, &["traceloop.entity.output"]),
    (AlwaysJson, 1, &["traceloop.entity."]),
    (InputTokens, 2, &["llm.usage.prompt_tokens"]),
    (OutputTokens, 2, &["llm.usage.completion_tokens"]),
    (ReasoningTokens, 2, &["llm.usage.reasoning_tokens"]),
    (TotalTokens, 1, &["llm.usage.total_tokens"]),
    (UncachedInputScope, 1, &["opentelemetry.instrumentation.bedrock"]),
];
