//! Names without a convention, as VoltAgent, Strands' trace attributes, baggage and hand-written spans have them.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (UserName, 0, &["user_id", "userId"]),
    (Conversation, 3, &["conversation.id", "conversation_id", "conversationId", "session_id", "sessionId"]),
    (Tags, 3, &["tags"]),
    (Input, 4, &["input"]),
    (Output, 4, &["output"]),
];
