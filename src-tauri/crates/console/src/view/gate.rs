use serde::Serialize;
use ts_rs::TS;

/// A server that a gate has stood in front of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ServerTools {
    pub name: String,
    /// How many names it has listed, or was called by.
    pub tools: u32,
    /// The tools that it calls read-only and that no rule speaks of.
    pub read_only: Vec<String>,
}
