//! LangSmith, which otherwise writes GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(GraphNode, 1, &["langsmith.metadata.langgraph_node"])];
