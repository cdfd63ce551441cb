//! OpenTelemetry's own conventions: GenAI, with its older names, and the resource's.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["gen_ai.operation.name"]),
    (Conversation, 1, &["gen_ai.conversation.id"]),
    (Environment, 1, &["deployment.environment.name", "deployment.environment"]),
    (Revision, 1, &["gen_ai.agent.version", "service.version"]),
    (Agent, 1, &["gen_ai.agent.name"]),
    (Agent, 2, &["gen_ai.workflow.name"]),
    (Tool, 1, &["gen_ai.tool.name"]),
    (Provider, 1, &["gen_ai.provider.name", "gen_ai.system"]),
    (RequestedModel, 1, &["gen_ai.request.model"]),
    (Model, 1, &["gen_ai.response.model"]),
    (InputTokens, 1, &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"]),
    (OutputTokens, 1, &["gen_ai.usage.output_tokens"]),
    (OutputTokens, 1, &["gen_ai.usage.completion_tokens"]),
    (CachedTokens, 1, &["gen_ai.usage.cache_read.input_tokens"]),
    (CachedTokens, 1, &["gen_ai.usage.cache_read_input_tokens"]),
    (Cost, 1, &["gen_ai.usage.cost"]),
    (ToolArguments, 1, &["gen_ai.tool.call.arguments"]),
    (ToolResult, 1, &["gen_ai.tool.call.result"]),
    (Input, 1, &["gen_ai.input.messages"]),
    (Input, 2, &["gen_ai.prompt", "gen_ai.task.input"]),
    (Input, 3, &["gen_ai.retrieval.query.text"]),
    (Output, 1, &["gen_ai.output.messages"]),
    (Output, 2, &["gen_ai.completion", "gen_ai.task.output"]),
    (Output, 3, &["gen_ai.retrieval.documents"]),
    (InputList, 2, &["gen_ai.prompt"]),
    (OutputList, 2, &["gen_ai.completion"]),
];
