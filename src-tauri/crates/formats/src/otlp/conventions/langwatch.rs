//! LangWatch.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (User, 1, &["langwatch.user.id"]),
    (Conversation, 1, &["langwatch.thread.id"]),
    (Tags, 1, &["langwatch.labels"]),
    (ScoreRecords, 1, &["json_encoded_event"]),
    (Input, 2, &["langwatch.input"]),
    (Output, 2, &["langwatch.output"]),
];
