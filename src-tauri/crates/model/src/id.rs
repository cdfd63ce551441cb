use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

/// Watchdesk's id of an execution. It derives from the execution's key, so it is the same on every machine.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct ExecutionId(String);

impl ExecutionId {
    const DIGITS: usize = 16;

    pub fn of(source: &str, external_id: &str) -> Self {
        Self::derive(&["source", source, external_id])
    }

    pub fn of_trace(trace_id: &str) -> Self {
        Self::derive(&["trace", &trace_id.to_ascii_lowercase()])
    }

    /// A sender whose token fixes its source has traces of its own, so that no trace id leads it into another's run.
    pub fn of_trace_from(sender: Option<&str>, trace_id: &str) -> Self {
        match sender {
            Some(source) => Self::derive(&["trace", &trace_id.to_ascii_lowercase(), source]),
            None => Self::of_trace(trace_id),
        }
    }

    /// Whether the execution with this id, source and id there is a trace.
    pub fn is_of_trace(&self, source: &str, external_id: &str) -> bool {
        [None, Some(source)].into_iter().any(|sender| *self == Self::of_trace_from(sender, external_id))
    }

    /// The id of a request, from whatever makes it unique.
    pub fn of_request(key: &[&str]) -> Self {
        Self::derive(&[&["request"], key].concat())
    }

    /// The id of a problem, from its cause.
    pub fn of_problem(cause: &[&str]) -> Self {
        Self::derive(&[&["problem"], cause].concat())
    }

    pub fn from_number(number: u64) -> Self {
        Self(format!("{number:016x}"))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let valid = text.len() == Self::DIGITS && text.bytes().all(|b| b.is_ascii_hexdigit());
        valid.then(|| Self(text.to_ascii_lowercase()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn number(&self) -> u64 {
        u64::from_str_radix(&self.0, 16).unwrap_or_default()
    }

    fn derive(parts: &[&str]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        Self(hex::encode(&hash.finalize()[..Self::DIGITS / 2]))
    }
}

impl std::fmt::Display for ExecutionId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}
