use serde::{Deserialize, Serialize};
use ts_rs::TS;
use watchdesk_model::tree::Detached;
use watchdesk_model::{Risk, Status, StepKind, Timestamp};

use super::{JsonNode, Payload, RunLink};

/// Which steps get no row.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Folding {
    /// Whether steps are folded unless `toggled` lists them.
    pub folded: bool,
    pub toggled: Vec<String>,
    /// Whether a framework's wrappers are shown.
    #[serde(default)]
    pub wrappers: bool,
    /// Wrappers that are shown all the same, since a link or a search led there.
    #[serde(default)]
    pub kept: Vec<String>,
    /// The first steps of the loops that show each repeat.
    #[serde(default)]
    pub open_loops: Vec<String>,
}

/// What a model call used, or those in a loop together.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct StepUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub tokens_partial: bool,
    pub cost: Option<f64>,
    pub cost_estimated: bool,
    pub cost_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct LoopRow {
    pub calls: u32,
    /// The row then stands for all of them, and has the time and the usage of the whole loop.
    pub folded: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TraceRow {
    pub id: String,
    /// The step that it is drawn under.
    pub parent_id: Option<String>,
    pub depth: u32,
    pub kind: StepKind,
    pub name: String,
    pub status: Status,
    pub risk: Option<Risk>,
    pub error: Option<String>,
    /// From the start of the waterfall.
    pub offset_ms: Option<f64>,
    pub duration_ms: Option<f64>,
    /// A tool's arguments, or the model that was called.
    pub detail: Option<String>,
    pub usage: Option<StepUsage>,
    /// Set on the first call of a loop.
    pub repeats: Option<LoopRow>,
    /// Set for a tool call that failed: whether a later one made that good.
    pub made_good: Option<bool>,
    pub is_wrapper: bool,
    pub notes: u32,
    pub descendants: u32,
    pub folded: bool,
    /// A step inside it failed.
    pub failed_inside: bool,
    pub detached: Option<Detached>,
    /// The run that it started.
    pub child: Option<RunLink>,
}

/// A slice of the rows that are visible under a folding.
#[derive(Debug, Clone, Serialize, TS)]
pub struct TracePage {
    pub total: u32,
    pub offset: u32,
    pub rows: Vec<TraceRow>,
    /// How many of the run's steps are wrappers.
    pub wrappers: u32,
    /// The waterfall's width.
    pub span_ms: f64,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TraceTarget {
    /// Failed steps that have no failed step inside them, loops, and the step that ended the run. A search from the top
    /// starts there.
    Error,
    /// Steps whose name, payload or note holds the text.
    Text {
        text: String,
    },
    Step {
        id: String,
    },
}

#[derive(Debug, Clone, Deserialize, TS)]
pub struct TraceSearch {
    pub target: TraceTarget,
    /// The search starts after this step and wraps around. Null starts at the top.
    pub from: Option<String>,
    pub backwards: bool,
    pub folding: Folding,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct TraceHit {
    pub step_id: String,
    /// The folding with the step's ancestors opened.
    pub folding: Folding,
    /// Its row under that folding.
    pub row: u32,
    /// Which hit this is, from 1, and of how many.
    pub ordinal: u32,
    pub hits: u32,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct StepView {
    pub id: String,
    pub kind: StepKind,
    pub name: String,
    pub status: Status,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub duration_ms: Option<f64>,
    pub provider: Option<String>,
    pub requested_model: Option<String>,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub cost: Option<f64>,
    /// The cost comes from the prices, since the source gave none.
    pub cost_estimated: bool,
    pub risk: Option<Risk>,
    pub child: Option<RunLink>,
    pub error: Option<String>,
    pub warning: Option<String>,
    pub input: Option<Payload>,
    pub output: Option<Payload>,
    pub attributes: Option<JsonNode>,
}
