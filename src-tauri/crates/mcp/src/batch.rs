//! JSON-RPC batches: several messages in one array, whose answers go back in one array.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{ErrorCode, ProtocolVersion};
use serde::de::IgnoredAny;
use serde_json::Value;
use watchdesk_model::folded;

use crate::rpc::{self, Reply};

/// Each may get an answer, and all of those are held until the last.
const MOST_MESSAGES: usize = 1000;

/// Later revisions of MCP have none.
pub fn is_in_revision(version: &str) -> bool {
    version <= ProtocolVersion::V_2025_03_26.as_str()
}

pub fn is_batch(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

/// The text of each message. The error is the answer to give.
pub fn split(line: &str) -> Result<Vec<&str>, Reply> {
    if !is_batch(line) {
        return Ok(vec![line]);
    }
    serde_json::from_str::<IgnoredAny>(line).map_err(|cause| rpc::parse_error(&cause))?;
    let messages: Vec<_> = folded::children(line.trim_start()).take(MOST_MESSAGES + 1).map(|one| one.json).collect();
    if !(1..=MOST_MESSAGES).contains(&messages.len()) {
        let message = format!("a batch must have from 1 to {MOST_MESSAGES} messages");
        return Err(Reply::error(ErrorCode::INVALID_REQUEST, &message));
    }
    Ok(messages)
}

/// Where the answers to one line go. Each of its open requests holds a clone, and a batch is answered when the last
/// is dropped, so a request that is cancelled keeps nobody waiting.
#[derive(Clone)]
pub struct Answers(Arc<Collected>);

struct Collected {
    /// `None` unless the line is a batch.
    lines: Option<Mutex<Vec<String>>>,
    write: Box<dyn Fn(String) + Send + Sync>,
}

impl Answers {
    pub fn new(is_batch: bool, write: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Collected { lines: is_batch.then(Mutex::default), write: Box::new(write) }))
    }

    pub fn send(&self, id: &Value, reply: &Reply) {
        match &self.0.lines {
            Some(lines) => lines.lock().push(reply.line(id)),
            None => (self.0.write)(reply.line(id)),
        }
    }
}

impl Drop for Collected {
    fn drop(&mut self) {
        if let Some(lines) = self.lines.take().map(Mutex::into_inner).filter(|lines| !lines.is_empty()) {
            (self.write)(format!("[{}]", lines.join(",")));
        }
    }
}
