//! What the server sends. A run's and a thread's `config` is left out on purpose: it can hold a caller's headers.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Map, Value};
use serde_with::{DefaultOnNull, serde_as};
use watchdesk_model::Timestamp;

/// Everything that was read about one thread.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    pub thread: Thread,
    /// Newest first.
    pub runs: Vec<Run>,
    /// `None` if the server would not give it, as when the graph is no longer deployed.
    pub state: Option<Checkpoint>,
    /// Newest first, by namespace. The top graph's is the empty one.
    pub history: HashMap<String, Vec<Checkpoint>>,
}

#[serde_as]
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Thread {
    pub thread_id: String,
    pub created_at: Option<Timestamp>,
    pub updated_at: Timestamp,
    #[serde(default)]
    pub status: String,
    #[serde(default)]
    #[serde_as(as = "DefaultOnNull")]
    pub metadata: Map<String, Value>,
    pub values: Option<Value>,
    /// `{error, message}`.
    pub error: Option<Value>,
    /// By task id. Only a hint: the state is the authority.
    #[serde(default)]
    #[serde_as(as = "DefaultOnNull")]
    pub interrupts: BTreeMap<String, Vec<Interrupt>>,
}

#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Run {
    pub run_id: String,
    pub status: String,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub metadata: Value,
    #[serde_as(as = "DefaultOnNull")]
    pub kwargs: RunArguments,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RunArguments {
    pub input: Option<Value>,
    pub command: Value,
}

/// A thread's state between two steps, with the tasks that were scheduled from it.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub checkpoint_id: Option<String>,
    pub parent_checkpoint_id: Option<String>,
    pub created_at: Option<Timestamp>,
    #[serde_as(as = "DefaultOnNull")]
    pub metadata: CheckpointMetadata,
    pub values: Value,
    #[serde_as(as = "DefaultOnNull")]
    pub next: Vec<String>,
    #[serde_as(as = "DefaultOnNull")]
    pub tasks: Vec<Task>,
    #[serde_as(as = "DefaultOnNull")]
    pub interrupts: Vec<Interrupt>,
}

impl Checkpoint {
    /// What wrote it: `input`, `loop`, `update` or `fork`.
    pub fn is_from(&self, source: &str) -> bool {
        self.metadata.source.as_deref() == Some(source)
    }

    /// What the caller sent, on a checkpoint that begins a turn.
    pub fn input(&self) -> Option<&Value> {
        self.tasks.iter().find(|task| task.is_start())?.result.as_ref()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct CheckpointMetadata {
    pub step: Option<i64>,
    pub source: Option<String>,
    pub run_id: Option<String>,
}

#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub name: String,
    pub path: Value,
    pub error: Option<Value>,
    /// Answered ones stay listed.
    #[serde_as(as = "DefaultOnNull")]
    pub interrupts: Vec<Interrupt>,
    /// Set if the node is a subgraph.
    pub checkpoint: Option<Namespace>,
    /// A subgraph's state, which moves while its parent's does not.
    pub state: Option<Box<Checkpoint>>,
    pub result: Option<Value>,
}

impl Task {
    pub fn is_start(&self) -> bool {
        self.name == "__start__"
    }

    pub fn namespace(&self) -> Option<&str> {
        self.checkpoint.as_ref()?.checkpoint_ns.as_deref().filter(|namespace| !namespace.is_empty())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Namespace {
    pub checkpoint_ns: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Interrupt {
    pub id: Option<String>,
    pub value: Value,
    pub response_schema: Option<Value>,
}
