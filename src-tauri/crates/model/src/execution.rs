//! The execution, which is also the own format's document and the stored form.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::notes::Note;
use crate::{Class, IdKind, Level, Score, Status, Step, Timestamp, Treatment, folded};

/// The value of `format` in documents that this version reads and writes.
pub const FORMAT: &str = "watchdesk/1";

/// One run of one agent.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    /// `watchdesk/1`.
    pub format: Option<String>,
    /// The source's id.
    pub id: String,
    pub id_kind: Option<IdKind>,
    /// Written by an export when `id` is masked or a trace is one sender's own, so that an import finds the same execution.
    pub watchdesk_id: Option<String>,
    pub source: Option<String>,
    pub status: Status,
    /// The source's own word for the status.
    pub source_status: Option<String>,
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub revision: Option<String>,
    pub activity: Option<String>,
    /// `draft` or `live`.
    pub target: Option<String>,
    pub environment: Option<String>,
    pub trigger: Option<String>,
    pub automation: Option<String>,
    pub subject: Option<String>,
    pub conversation_id: Option<String>,
    /// The end user that it ran for.
    pub user_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// An object of the sender's own keys, by which runs can be filtered.
    pub metadata: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Score>,
    /// What people have written about it. A snapshot without them removes none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// The source's id of the run that started this one.
    pub parent_id: Option<String>,
    pub root_id: Option<String>,
    pub run_type: Option<String>,
    /// The runs that the source says are in this one's tree: an object with `runs` (each with `id`, `parent_id`,
    /// `agent`, `run_type`, `subject` and `status`) and `truncated`, if the source has dropped some.
    pub run_tree: Option<Value>,
    /// Never inferred from the lineage.
    pub headless: Option<bool>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Between two snapshots of one execution, the greater wins.
    pub updated_at: Option<Timestamp>,
    pub provider: Option<String>,
    pub requested_model: Option<String>,
    pub model: Option<String>,
    /// Totals for the run. Where one is missing, it is added up from the steps.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// A part of `input_tokens`.
    pub cached_tokens: Option<u64>,
    pub cost: Option<f64>,
    pub error: Option<String>,
    #[serde(default, serialize_with = "folded::write", deserialize_with = "folded::read")]
    pub input: Option<Value>,
    #[serde(default, serialize_with = "folded::write", deserialize_with = "folded::read")]
    pub output: Option<Value>,
    /// Markdown prose.
    pub conclusion: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// Paths are relative to `input`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input_agent_visibility: Vec<Annotation>,
    /// Paths are relative to the execution.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classifications: Vec<Classification>,
    /// An object with `used` and `published`.
    pub memory: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_tools: Vec<String>,
    /// The process that started the run: an object with `instance`, `node` and `memory_role`.
    pub process: Option<Value>,
    pub files: Option<Value>,
    /// The conversation so far, or this run's part of it: a list of `{id, role, content, author, name, at, origin}`.
    /// `author` is `person`, `agent`, `operator` or `platform`. `"origin": "orchestration"` marks the platform's own prompt.
    pub messages: Option<Value>,
    /// The message that triggered the run: an object with `sender`, `venue`, `sender_verified`, `provider_vouched`,
    /// `texts`, `reactions`, `attachments` (each with `name`), and the times `sent_at`, `received_at` and `replied_at`.
    pub inbound: Option<Value>,
    /// The source's word for whether the reply reached its recipient. A completed run may not have been delivered.
    pub delivery_status: Option<String>,
    /// What a parked run waits for. `execution_ids` lists the source's ids of the runs that it waits on.
    pub waiting_on: Option<Value>,
    /// Whatever else the source said. Unknown keys of a document land here.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[serde(serialize_with = "folded::write_map", deserialize_with = "folded::read_map")]
    pub details: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Written by an export: the places that hold a masked value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<Protected>,
}

impl Execution {
    pub fn is_trace(&self) -> bool {
        self.id_kind == Some(IdKind::Trace)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
pub struct Diagnostic {
    pub level: Level,
    pub code: Option<String>,
    pub message: String,
    pub step_id: Option<String>,
}

impl Diagnostic {
    /// About a whole run.
    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self { level: Level::Warning, code: Some(code.to_owned()), message: message.into(), step_id: None }
    }

    /// Of a run that is stored in turns, until the last one.
    pub fn partly_stored() -> Self {
        let message =
            "Only some of its steps have been stored. Unless that is still going on, import or send it again.";
        Self::warning("partly_stored", message)
    }

    pub fn is_partly_stored(&self) -> bool {
        self.code.as_deref() == Some("partly_stored")
    }
}

/// What the agent could receive at one path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Annotation {
    /// A JSON Pointer in which `*` matches any one segment, or a dotted path.
    pub path: String,
    pub treatment: Treatment,
}

/// What the operator may read at one path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Classification {
    /// A JSON Pointer in which `*` matches any one segment, or a dotted path.
    pub path: String,
    pub class: Class,
}

/// One masked value at one place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Protected {
    /// Null for a value that was masked at its source, which leaves nothing to reveal.
    pub id: Option<String>,
    pub step_id: Option<String>,
    /// A JSON Pointer, relative to the step or else the execution.
    pub path: String,
    pub class: Class,
    pub kind: String,
    /// Six hex digits.
    pub fingerprint: Option<String>,
}
