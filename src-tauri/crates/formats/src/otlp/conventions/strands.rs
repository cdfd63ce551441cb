//! What Strands Agents writes beside GenAI's names.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(StopClass, 1, &["strands.cancellation.type"])];
