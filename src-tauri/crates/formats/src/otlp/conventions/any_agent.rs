//! Mozilla's any-agent.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(ToolArguments, 2, &["gen_ai.tool.args"]), (Output, 3, &["gen_ai.output"])];
