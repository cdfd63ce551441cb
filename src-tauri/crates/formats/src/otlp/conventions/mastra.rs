//! What Mastra writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] =
    &[(Kind, 2, &["mastra.span.type"]), (Ending, 1, &["mastra.workflow_run.status", "workflow.status"])];
