//! The Langfuse SDK.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["langfuse.observation.type"]),
    (RootMark, 1, &["langfuse.internal.as_root", "langfuse.internal.is_app_root"]),
    (User, 1, &["langfuse.user.id"]),
    (Tags, 1, &["langfuse.trace.tags", "langfuse.tags"]),
    (Metadata, 1, &["langfuse.trace.metadata", "langfuse.metadata"]),
    (Metadata, 2, &["langfuse.observation.metadata"]),
    (NotMetadata, 1, &["langfuse.observation.metadata.color", "langfuse.observation.metadata.tool_call_id"]),
    (NotMetadata, 1, &["langfuse.observation.metadata.is_langchain_root"]),
    (Revision, 2, &["langfuse.version"]),
    (RunInput, 1, &["langfuse.trace.input"]),
    (RunOutput, 1, &["langfuse.trace.output"]),
    (Conversation, 1, &["langfuse.session.id"]),
    (Environment, 1, &["langfuse.environment"]),
    (Revision, 1, &["langfuse.release"]),
    (TraceName, 1, &["langfuse.trace.name"]),
    (GraphNode, 1, &["langfuse.observation.metadata.langgraph_node"]),
    (Provider, 2, &["langfuse.observation.metadata.ls_provider"]),
    (Model, 2, &["langfuse.observation.model.name"]),
    (RawUsageObject, 1, &["langfuse.observation.usage_details"]),
    (CostObject, 1, &["langfuse.observation.cost_details"]),
    (Input, 1, &["langfuse.observation.input", "langfuse.trace.input"]),
    (Output, 1, &["langfuse.observation.output", "langfuse.trace.output"]),
    (Level, 1, &["langfuse.observation.level"]),
    (StatusMessage, 1, &["langfuse.observation.status_message"]),
];
