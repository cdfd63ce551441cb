//! Braintrust's SDKs.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[(UsageObject, 1, &["braintrust.metrics"])];
