//! What Strands Agents writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] =
    &[(StopClass, 1, &["strands.cancellation.type"]), (Level, 2, &["gen_ai.tool.status", "tool.status"])];
