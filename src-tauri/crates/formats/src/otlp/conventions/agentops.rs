//! AgentOps.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(Environment, 2, &["agentops.environment"]), (Tags, 1, &["agentops.tags"])];
