//! Braintrust.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (UsageObject, 1, &["braintrust.metrics"]),
    (Tags, 1, &["braintrust.tags"]),
    (Metadata, 1, &["braintrust.metadata"]),
    (ScoreValues, 1, &["braintrust.scores"]),
    (Input, 2, &["braintrust.input_json", "braintrust.input"]),
    (Output, 2, &["braintrust.output_json", "braintrust.output"]),
];
