use serde::Serialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;
use watchdesk_model::query::Field;
use watchdesk_model::summary::Treatments;
use watchdesk_model::{ConversationKey, Diagnostic, ExecutionId, Status, Summary, Timestamp, Treatment, marked};

use super::{JsonNode, NoteView, Observed, Payload};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct AnnotationRow {
    pub path: String,
    pub treatment: Treatment,
    /// Whether the input holds a value there.
    pub recorded: bool,
    /// Set when it annotates a step's input and not the run's.
    pub step_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ToolUse {
    pub name: String,
    pub required: bool,
    pub calls: u32,
    pub failed: u32,
}

/// Another execution, by the source's id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct RunLink {
    pub external_id: String,
    /// Null when that execution is not in the cache.
    pub id: Option<ExecutionId>,
    pub agent: Option<String>,
    pub status: Option<Status>,
}

/// A warning or an error of a run further down in the tree.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct ChildWarning {
    pub run: RunLink,
    pub diagnostic: Diagnostic,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct ChildWarnings {
    /// Those of the nearest runs first.
    pub entries: Vec<ChildWarning>,
    /// There are too many runs or warnings to give all.
    pub cut: bool,
}

impl ChildWarnings {
    /// The fields of `show --json`, with each mask as its label.
    pub fn fields(&self) -> Map<String, Value> {
        let plain = |text: Option<&String>| text.map(|text| marked::render(text).into_owned());
        let entry = |ChildWarning { run, diagnostic }: &ChildWarning| {
            json!({
                "execution_id": run.id, "external_id": marked::render(&run.external_id), "agent": plain(run.agent.as_ref()),
                "level": diagnostic.level, "code": plain(diagnostic.code.as_ref()),
                "message": marked::render(&diagnostic.message), "step_id": plain(diagnostic.step_id.as_ref()),
            })
        };
        let entries = ("child_warnings".to_owned(), self.entries.iter().map(entry).collect());
        [entries].into_iter().chain(self.cut.then(|| ("child_warnings_cut".to_owned(), true.into()))).collect()
    }
}

/// A run's user, or one of its tags, metadata values or scores.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Dimension {
    pub field: Field,
    /// The metadata's key, or the score's name.
    pub key: Option<String>,
    pub value: String,
    pub comment: Option<String>,
    /// Lists the runs that share it, or that scored no higher.
    pub query: Option<String>,
}

/// One tool's part in a degraded run: its loop, its failed calls, or a loop of failed calls.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Degradation {
    pub tool: String,
    /// The first of the calls.
    pub step_id: String,
    /// Those that no later call made good.
    pub failed_calls: u32,
    pub error: Option<String>,
    /// The calls of its longest loop, or zero.
    pub loop_calls: u32,
}

/// The step at which a failed run went wrong.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct FailedStep {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ExecutionView {
    pub summary: Summary,
    pub source_status: Option<String>,
    pub revision: Option<String>,
    pub activity: Option<String>,
    pub target: Option<String>,
    pub environment: Option<String>,
    pub trigger: Option<String>,
    pub automation: Option<String>,
    pub run_type: Option<String>,
    pub headless: Option<bool>,
    pub parent: Option<RunLink>,
    pub root: Option<RunLink>,
    /// It is in a tree with other runs.
    pub has_lineage: bool,
    pub waits_for: Vec<RunLink>,
    pub conversation: Option<ConversationKey>,
    pub delivery_status: Option<String>,
    pub updated_at: Option<Timestamp>,
    pub provider: Option<String>,
    /// The model asked for. The one used is the summary's.
    pub requested_model: Option<String>,
    /// The query that lists its conversation.
    pub conversation_query: Option<String>,
    pub dimensions: Vec<Dimension>,
    pub notes: Vec<NoteView>,
    /// Empty unless it is degraded.
    pub degraded_by: Vec<Degradation>,
    /// The whole reason why it failed.
    pub error: Option<String>,
    /// Its exception, if `error` is a stack trace.
    pub exception: Option<String>,
    pub failed_step: Option<FailedStep>,
    pub diagnostics: Vec<Diagnostic>,
    pub child_warnings: ChildWarnings,
    /// Markdown.
    pub conclusion: Option<String>,
    pub input: Option<Payload>,
    pub output: Option<Payload>,
    /// What its output can be saved as, such as `process-flow manifest`.
    pub savable_as: Option<&'static str>,
    pub messages: Option<Payload>,
    pub waiting_on: Option<JsonNode>,
    pub memory_used: Option<JsonNode>,
    pub memory_published: Option<JsonNode>,
    /// Required tools first, then the others that were called.
    pub tools: Vec<ToolUse>,
    pub annotations: Vec<AnnotationRow>,
    pub treatments: Treatments,
    pub observed: Observed,
    /// Usually an object with `instance`, `node` and `memory_role`.
    pub process: Option<JsonNode>,
    pub files: Option<JsonNode>,
    pub inbound: Option<JsonNode>,
    pub details: Option<JsonNode>,
    /// It has not ended, and its source can cancel it.
    pub can_cancel: bool,
    /// The `watchdesk://` link to it.
    pub link: String,
    /// Its page in its platform's own console.
    pub platform_url: Option<String>,
}
