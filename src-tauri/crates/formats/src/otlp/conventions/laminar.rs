//! Laminar.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (User, 1, &["lmnr.association.properties.user_id"]),
    (Conversation, 1, &["lmnr.association.properties.session_id"]),
    (Tags, 1, &["lmnr.association.properties.tags"]),
    (Metadata, 1, &["lmnr.association.properties.metadata"]),
    (Input, 2, &["lmnr.span.input"]),
    (Output, 2, &["lmnr.span.output"]),
];
