use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::{Status, StepKind, Summary, words};

use super::JsonNode;

words! {
    /// What two runs or two steps can differ in.
    Aspect {
        Status = "status",
        Error = "error",
        Model = "model",
        Input = "input",
        Output = "output",
        Conclusion = "conclusion",
    }
}

/// Pairs hold the run that is open first, and the one that it is compared with second.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Difference {
    pub aspect: Aspect,
    /// A JSON Pointer into it.
    pub path: String,
    pub values: [Option<JsonNode>; 2],
    /// It was masked at its source without a fingerprint, so the two may be the same.
    pub uncertain: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Differences {
    pub listed: Vec<Difference>,
    /// Left out for their number.
    pub more: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ComparedStep {
    pub id: String,
    pub status: Status,
    pub duration_ms: Option<f64>,
    pub tokens: Option<u64>,
}

/// A step that both runs took, or only one.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AlignedRow {
    pub depth: u32,
    pub kind: StepKind,
    pub name: String,
    pub steps: [Option<ComparedStep>; 2],
    pub differs: Vec<Aspect>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ToolCalls {
    pub name: String,
    pub calls: [u32; 2],
    pub failed: [u32; 2],
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct Comparison {
    pub runs: [Summary; 2],
    pub differences: Differences,
    pub tools: Vec<ToolCalls>,
    pub rows: Vec<AlignedRow>,
    /// The first row at which their courses part or, if they never do, at which any content differs.
    pub divergence: Option<u32>,
    /// Set if a run has more steps than this, and so is compared only that far.
    pub cut_at: Option<u32>,
}
