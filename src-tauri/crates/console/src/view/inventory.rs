//! Counts of values, and never a value: each name here is plain text, in which a mask shows only its kind.

use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::{Class, ExecutionId, StepKind};

/// How much of what a query matches was read, from the newest execution back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
pub struct Coverage {
    pub read: u64,
    pub matching: u64,
    /// Of those read: the ones that could be read only in part.
    pub damaged: u64,
}

/// Why a value that a detector or a rule knows is stored in clear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ClearReason {
    DetectorOff,
    Allowed,
    /// It arrived before the rule or the detector.
    StoredEarlier,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Recipient {
    /// Null for model calls that name none.
    pub provider: Option<String>,
    pub runs: u64,
}

/// A value counts once for each place where it stands.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Handling {
    pub runs: u64,
    pub masked: u64,
    pub in_clear: u64,
    pub reasons: Vec<ClearReason>,
    /// Those whose models were sent one of these values, from this field or another.
    pub providers: Vec<Recipient>,
}

/// One kind of value in one field of one agent's runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FieldUse {
    pub agent: Option<String>,
    pub source: String,
    /// Null for the run's own fields.
    pub step: Option<StepKind>,
    pub tool: Option<String>,
    /// A rule's path: `*` stands for an index, and for a key that may itself be a value.
    pub field: String,
    /// What its masks show, or `text` for clear text in which nothing is known.
    pub kind: String,
    /// Null for `text`.
    pub class: Option<Class>,
    #[serde(flatten)]
    pub handling: Handling,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct KindUse {
    pub kind: String,
    #[serde(flatten)]
    pub handling: Handling,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct AgentData {
    pub agent: Option<String>,
    pub source: String,
    pub runs: u64,
    pub kinds: Vec<KindUse>,
    /// Known values in clear first, then masked ones, then text: the more it varies, the earlier.
    pub fields: Vec<FieldUse>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct InventoryView {
    pub coverage: Coverage,
    /// Those with known values in clear first, then by their number of runs.
    pub agents: Vec<AgentData>,
}

/// What would be masked by one rule or detector, or in one field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct MaskCount {
    pub name: String,
    pub values: u64,
    pub runs: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct MaskedRun {
    pub id: ExecutionId,
    pub agent: Option<String>,
    pub values: u64,
}

/// What applying some settings to the stored executions would mask in addition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct DryRun {
    /// How the settings differ from the saved ones.
    pub changes: String,
    pub coverage: Coverage,
    pub values: u64,
    /// Every rule in its order, then the detectors that found something.
    pub by_rule: Vec<MaskCount>,
    /// Largest first.
    pub by_field: Vec<MaskCount>,
    /// Newest first.
    pub by_run: Vec<MaskedRun>,
}
