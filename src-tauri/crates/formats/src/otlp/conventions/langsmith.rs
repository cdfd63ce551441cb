//! LangSmith, which otherwise writes GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 0, &["langsmith.span.kind"]),
    (OwnKind, 1, &["langsmith.span.kind"]),
    (EarlyOk, 1, &["langsmith.span.kind"]),
    (RootMark, 1, &["langsmith.is_root", "langsmith.root_span"]),
    (Ending, 1, &["langsmith.metadata.ls_run_status"]),
    (GraphNode, 1, &["langsmith.metadata.langgraph_node"]),
    // Its `gen_ai.system` is a guess from the model's name.
    (Provider, 0, &["langsmith.metadata.ls_provider"]),
    (InputDetails, 1, &["gen_ai.usage.input_token_details"]),
    (OutputDetails, 1, &["gen_ai.usage.output_token_details"]),
    (UsageObject, 1, &["langsmith.usage_metadata", "langsmith.metadata.usage_metadata"]),
    // Not `langsmith.trace.session_id`, which is the project's.
    (Conversation, 2, &["langsmith.metadata.thread_id", "langsmith.metadata.session_id"]),
    (Conversation, 2, &["langsmith.metadata.conversation_id"]),
    (Tags, 1, &["langsmith.span.tags"]),
    (Metadata, 1, &["langsmith.metadata"]),
    (NotMetadata, 1, &["langsmith.metadata.model", "langsmith.metadata.model_name", "langsmith.metadata.stream"]),
];
