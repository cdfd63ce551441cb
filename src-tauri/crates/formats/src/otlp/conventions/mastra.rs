//! What Mastra writes beside GenAI's names. Its resource is the owner of a thread.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 2, &["mastra.span.type"]),
    (Ending, 1, &["mastra.workflow_run.status", "workflow.status"]),
    (User, 2, &["mastra.metadata.userId", "mastra.metadata.resourceId"]),
    (Conversation, 2, &["mastra.metadata.threadId"]),
    (Tags, 1, &["mastra.tags"]),
    (Metadata, 1, &["mastra.metadata"]),
    (Input, 2, &["mastra.agent_run.input", "mastra.workflow_run.input"]),
    (Output, 2, &["mastra.agent_run.output", "mastra.workflow_run.output"]),
];
