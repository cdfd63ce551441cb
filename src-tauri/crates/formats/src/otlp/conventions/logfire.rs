//! Pydantic Logfire.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Input, 3, &["raw_input"]),
    (RawRequest, 1, &["request_data"]),
    (RawAnswer, 1, &["response_data"]),
    (Tags, 1, &["logfire.tags"]),
    (Metadata, 1, &["logfire.metadata"]),
    (ScoreName, 1, &["logfire.feedback.name"]),
    (ScoreComment, 1, &["logfire.feedback.comment"]),
];
