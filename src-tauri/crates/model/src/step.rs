use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::logs::Logs;
use crate::summary::Treatments;
use crate::tool_use::ToolUse;
use crate::{
    Annotation, Classification, Risk, Status, StepKind, Timestamp, exception, folded, marked, tool_result, words,
};

/// One thing that happened inside an execution.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    pub id: String,
    pub parent_id: Option<String>,
    pub kind: StepKind,
    /// For a tool step, the tool's name.
    pub name: String,
    pub status: Status,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub provider: Option<String>,
    pub requested_model: Option<String>,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// A part of `input_tokens`: those read from the provider's cache.
    pub cached_tokens: Option<u64>,
    /// Another part of `input_tokens`: those written to the cache.
    pub cache_write_tokens: Option<u64>,
    /// A part of `output_tokens`: the model's thinking.
    pub reasoning_tokens: Option<u64>,
    pub cost: Option<f64>,
    pub risk: Option<Risk>,
    /// The source's id of the run that this step started.
    pub child_execution_id: Option<String>,
    pub error: Option<String>,
    /// Something to know about the record itself, such as attributes that the sender dropped.
    pub warning: Option<String>,
    #[serde(serialize_with = "folded::write", deserialize_with = "folded::read")]
    pub input: Option<Value>,
    #[serde(serialize_with = "folded::write", deserialize_with = "folded::read")]
    pub output: Option<Value>,
    /// Paths are relative to `input`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub input_agent_visibility: Vec<Annotation>,
    /// Paths are relative to the step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classifications: Vec<Classification>,
    /// Whatever else the source said. Unknown keys of a step land here.
    #[serde(skip_serializing_if = "Map::is_empty")]
    #[serde(serialize_with = "folded::write_map", deserialize_with = "folded::read_map")]
    pub attributes: Map<String, Value>,
    pub span: Option<SpanFacts>,
    /// The OpenTelemetry log records that it holds.
    pub logs: Option<Logs>,
}

/// What an OpenTelemetry span says about the run that it is in.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SpanFacts {
    pub service: Option<String>,
    pub environment: Option<String>,
    pub revision: Option<String>,
    /// Only a name that an attribute declares, never the span's own name.
    pub agent: Option<String>,
    /// A type that an attribute declares, or else the framework, or else the convention's word for the span.
    pub agent_type: Option<String>,
    pub conversation_id: Option<String>,
    /// The run stopped here to wait for a person.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<SpanRole>,
    /// Of a model call or a tool call: a checksum of the name of the instrumentation that recorded it.
    pub recorder: Option<u32>,
    /// A checksum of the id of a model's response, or of a tool call.
    pub call_id: Option<u32>,
}

words! {
    /// What bears on a run's outcome and figures, beside a span's kind.
    SpanRole {
        /// Its sender says that its parent is recorded elsewhere, or nowhere.
        Root = "root",
        /// An agent or a workflow, which may be a whole run.
        Workflow = "workflow",
        /// A web request or a queue's message, which only carries the work inside it.
        Request = "request",
        /// It judges the work, and is no part of it.
        Evaluation = "evaluation",
        Embedding = "embedding",
        McpClient = "mcp_client",
        McpServer = "mcp_server",
        /// Its sender dropped some of its attributes or events.
        Truncated = "truncated",
    }
}

/// A masked step without its payloads: enough to draw the tree and add up the run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    pub id: String,
    pub parent_id: Option<String>,
    /// Its index in the document that it came in, which orders steps that have no times.
    pub position: u32,
    pub kind: StepKind,
    pub name: String,
    pub status: Status,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub has_input: bool,
    pub has_output: bool,
    pub span: Option<Arc<SpanFacts>>,
    /// Its fields are read and set as the outline's own.
    pub details: Option<Box<OutlineDetails>>,
}

/// What most steps of a long run lack, and which would more than double the size of its tree.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct OutlineDetails {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub cost: Option<f64>,
    pub risk: Option<Risk>,
    pub child_execution_id: Option<String>,
    /// The error on one line.
    pub error: Option<String>,
    pub treatments: Treatments,
    /// A tool step's own call, or those whose results are new to a model call.
    pub tool_uses: Box<[ToolUse]>,
}

static NO_DETAILS: LazyLock<OutlineDetails> = LazyLock::new(OutlineDetails::default);

impl OutlineDetails {
    pub fn if_any(self) -> Option<Box<Self>> {
        (self != *NO_DETAILS).then(|| Box::new(self))
    }
}

impl std::ops::Deref for Outline {
    type Target = OutlineDetails;

    fn deref(&self) -> &OutlineDetails {
        self.details.as_deref().unwrap_or_else(|| &NO_DETAILS)
    }
}

impl std::ops::DerefMut for Outline {
    fn deref_mut(&mut self) -> &mut OutlineDetails {
        self.details.get_or_insert_default()
    }
}

impl Outline {
    pub fn of(step: &Step, position: u32) -> Self {
        let status = if tool_result::fails(step) { Status::Failed } else { step.status };
        let (tool_uses, tool_error) = match step.kind {
            StepKind::Tool => {
                let (own, error) = ToolUse::of_tool(step, status == Status::Failed);
                (Vec::from_iter(Some(own).filter(|own| *own != ToolUse::default())), error)
            }
            StepKind::Model => (ToolUse::in_model_call(step), None),
            _ => (Vec::new(), None),
        };
        let details = OutlineDetails {
            provider: step.provider.as_deref().map(marked::preview),
            model: step.model.as_deref().or(step.requested_model.as_deref()).map(marked::preview),
            input_tokens: step.input_tokens,
            output_tokens: step.output_tokens,
            cached_tokens: step.cached_tokens,
            cache_write_tokens: step.cache_write_tokens,
            reasoning_tokens: step.reasoning_tokens,
            cost: step.cost,
            risk: step.risk,
            child_execution_id: step.child_execution_id.clone().filter(|id| !id.is_empty()),
            error: tool_error.or_else(|| step.error.as_deref().map(exception::headline)),
            treatments: Treatments::count(&step.input_agent_visibility),
            tool_uses: tool_uses.into(),
        };
        Self {
            id: step.id.clone(),
            parent_id: step.parent_id.clone(),
            position,
            kind: step.kind,
            name: marked::preview(&step.name),
            status,
            started_at: step.started_at,
            ended_at: step.ended_at,
            has_input: step.input.is_some(),
            has_output: step.output.is_some(),
            span: step.span.clone().map(Arc::new),
            details: details.if_any(),
        }
    }

    pub fn is(&self, role: SpanRole) -> bool {
        self.span.as_ref().is_some_and(|span| span.roles.contains(&role))
    }

    /// Such a call has no output tokens.
    pub fn is_embedding(&self) -> bool {
        let says_so = |name: &String| name.as_bytes().windows(5).any(|part| part.eq_ignore_ascii_case(b"embed"));
        self.is(SpanRole::Embedding) || self.model.iter().chain([&self.name]).any(says_so)
    }

    /// Whether it is work that a model asked for.
    pub fn is_tool_like(&self) -> bool {
        matches!(self.kind, StepKind::Tool | StepKind::Transfer | StepKind::Delegation)
    }
}
