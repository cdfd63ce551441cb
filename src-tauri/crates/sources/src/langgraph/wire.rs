//! What the Python and the JavaScript server send.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;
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
    /// Runs that are scheduled for later, or were cancelled before their time. They have not touched the state.
    pub unstarted: Vec<Run>,
    /// `None` if the server would not give it, as when the graph is no longer deployed.
    pub state: Option<Checkpoint>,
    /// Newest first, by namespace. The top graph's is the empty one.
    pub history: HashMap<String, Vec<Checkpoint>>,
}

impl Snapshot {
    /// Without history. `runs` may be in any order.
    pub fn new(thread: Thread, runs: Vec<Run>, state: Option<Checkpoint>, now: Timestamp) -> Self {
        let (unstarted, runs) = split_unstarted(runs, now);
        let mut snapshot = Self { thread, runs, unstarted, state: None, history: HashMap::new() };
        snapshot.state = state.filter(|_| !snapshot.has_changed_graph());
        snapshot
    }

    pub fn scheduled(&self) -> impl Iterator<Item = &Run> {
        self.unstarted.iter().filter(|run| run.is_live())
    }

    /// Scheduling another graph hands it the thread at once, and the server then reads the state as that graph's.
    pub fn has_changed_graph(&self) -> bool {
        let (Some(last), Some(graph)) = (self.runs.first(), self.thread.metadata.get("graph_id")) else { return false };
        let is_scheduled = self.unstarted.iter().any(|run| run.configurable()["graph_id"] == *graph);
        is_scheduled && last.configurable().get("graph_id").is_some_and(|ran| ran != graph)
    }
}

/// The runs that have not come to their time, and the others. Each list is newest first.
pub fn split_unstarted(mut runs: Vec<Run>, now: Timestamp) -> (Vec<Run>, Vec<Run>) {
    runs.sort_by(|a, b| (b.created_at, &b.run_id).cmp(&(a.created_at, &a.run_id)));
    runs.into_iter().partition(|run| run.is_unstarted(now))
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

impl Thread {
    pub fn assistant_id(&self) -> Option<&str> {
        self.metadata.get("assistant_id")?.as_str()
    }
}

#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Run {
    pub run_id: String,
    pub assistant_id: Option<String>,
    pub status: String,
    /// For a scheduled run, when it is to start.
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub metadata: Value,
    #[serde_as(as = "DefaultOnNull")]
    pub kwargs: RunArguments,
}

impl Run {
    pub fn is_live(&self) -> bool {
        matches!(self.status.as_str(), "pending" | "running")
    }

    fn is_unstarted(&self, now: Timestamp) -> bool {
        let (Some(due), Some(changed)) = (self.created_at, self.updated_at) else { return false };
        // Both times are the server's, so a clock that runs ahead of ours makes no run look scheduled.
        let is_early = changed.plus(TimeDelta::milliseconds(500)) < due;
        is_early && (self.status == "interrupted" || self.status == "pending" && now < due)
    }

    pub fn configurable(&self) -> &Value {
        self.kwargs.config.as_ref().and_then(|config| config.get("configurable")).unwrap_or(&Value::Null)
    }

    pub fn resumes(&self, interrupt_id: &str) -> bool {
        self.kwargs.command["resume"].get(interrupt_id).is_some()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RunArguments {
    pub input: Option<Value>,
    pub command: Value,
    /// This and the rest can hold a caller's headers, and only the `tags` are stored. They go back with a resume.
    pub context: Option<Value>,
    pub config: Option<Map<String, Value>>,
    pub interrupt_before: Option<Value>,
    pub interrupt_after: Option<Value>,
    pub durability: Option<Value>,
}

/// A thread's state between two steps, with the tasks that were scheduled from it.
#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    /// The JavaScript server gives both ids only in the two fields after them.
    pub checkpoint_id: Option<String>,
    pub parent_checkpoint_id: Option<String>,
    pub checkpoint: Option<Position>,
    pub parent_checkpoint: Option<Position>,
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
    pub fn id(&self) -> Option<&str> {
        self.checkpoint_id.as_deref().or_else(|| self.checkpoint.as_ref()?.checkpoint_id.as_deref())
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.parent_checkpoint_id.as_deref().or_else(|| self.parent_checkpoint.as_ref()?.checkpoint_id.as_deref())
    }

    /// What wrote it: `input`, `loop`, `update` or `fork`.
    pub fn is_from(&self, source: &str) -> bool {
        self.metadata.source.as_deref() == Some(source)
    }

    /// What the caller sent, on a checkpoint that begins a turn.
    pub fn input(&self) -> Option<&Value> {
        self.tasks.iter().find(|task| task.is_start())?.result.as_ref()
    }

    /// Each task with its checkpoint, where a subgraph in progress stands for its own tasks.
    pub fn innermost_tasks(&self) -> Vec<(&Self, &Task)> {
        let mut all = Vec::new();
        for task in &self.tasks {
            match task.state.as_deref().filter(|inner| task.result.is_none() && !inner.tasks.is_empty()) {
                Some(inner) => all.extend(inner.innermost_tasks()),
                None => all.push((self, task)),
            }
        }
        all
    }

    /// The task that raised an interrupt. Its parents list the interrupt too.
    pub fn owner_of(&self, interrupt: &Interrupt) -> Option<(&Self, &Task)> {
        let task = self.tasks.iter().find(|task| task.interrupts.contains(interrupt))?;
        task.state.as_ref().and_then(|inner| inner.owner_of(interrupt)).or(Some((self, task)))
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
    pub checkpoint: Option<Position>,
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
pub struct Position {
    pub checkpoint_id: Option<String>,
    pub checkpoint_ns: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Interrupt {
    pub id: Option<String>,
    pub value: Value,
    pub response_schema: Option<Value>,
}
