//! What LiveKit Agents writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(UsageObject, 2, &["lk.llm_metrics"])];
