//! LangSmith, which otherwise writes GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 0, &["langsmith.span.kind"]),
    (OwnKind, 1, &["langsmith.span.kind"]),
    (RootMark, 1, &["langsmith.is_root", "langsmith.root_span"]),
    (Ending, 1, &["langsmith.metadata.ls_run_status"]),
    (GraphNode, 1, &["langsmith.metadata.langgraph_node"]),
];
