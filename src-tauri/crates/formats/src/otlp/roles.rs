//! What a span is to its run, beside its kind, and how two records of one call can be told.

use serde_json::Value;
use watchdesk_model::{SpanRole, Step, StepKind};

use super::agent_type;
use super::conventions::Fact;
use super::kind;
use super::span::{Attributes, CONSUMER, SERVER, Span};

/// What Langfuse's manual gives as a parent to whoever brings a trace id of their own.
const STAND_IN_PARENT: [u8; 8] = [0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef];
const EVALUATIONS: [&str; 7] =
    ["evaluator", "evaluation", "evaluate", "score", "feedback", "user_feedback", "user-feedback"];
const EVALUATION_EVENT: &str = "gen_ai.evaluation.result";
/// Where clients and LangChain put a response's id in the raw answer.
const RESPONSE_IDS: [&str; 5] = [
    "/id",
    "/llm_output/id",
    "/response_id",
    "/response_metadata/id",
    "/generations/0/0/message/kwargs/response_metadata/id",
];

/// `framework` is what the span's scope traces.
pub fn of(span: &Span, kind: StepKind, framework: Option<&str>) -> Vec<SpanRole> {
    let attributes = &span.attributes;
    let words: Vec<_> = kind::words(attributes).map(|(_, word)| word).collect();
    let says = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let (is_other, is_served) = (kind == StepKind::Other, [SERVER, CONSUMER].contains(&span.kind));
    let is_request = is_served || (is_other && attributes.has_fact(Fact::Request));
    let is_mcp = kind == StepKind::Tool && attributes.has_fact(Fact::McpMethod);

    // Other frameworks also call one turn of their loop a chain.
    let is_chain = says(&["chain"])
        && (matches!(framework, Some("langchain" | "langgraph")) || attributes.has_fact(Fact::OwnKind));
    let is_workflow = kind == StepKind::Agent || (is_other && (is_chain || says(&["workflow"])));
    let lead = span.name.split([' ', ':']).next().unwrap_or_default();
    let is_named_so = EVALUATIONS.iter().chain([&EVALUATION_EVENT]).any(|word| word.eq_ignore_ascii_case(lead));
    let has_score = attributes.has_fact(Fact::EvaluationMark) || span.events.iter().any(|e| e.name == EVALUATION_EVENT);
    // A chain or a request with a score is what was judged.
    let may_judge = !is_request && (!is_other || !says(&["chain", "workflow"]));
    let is_evaluation = says(&EVALUATIONS) || (may_judge && (has_score || (is_other && is_named_so)));
    let roles = [
        (SpanRole::Root, span.has_parent() && (span.has_remote_parent || is_served || is_marked_as_root(span))),
        (SpanRole::Workflow, is_workflow && !agent_type::is_graph_node(attributes)),
        (SpanRole::Request, is_request),
        (SpanRole::Evaluation, is_evaluation),
        (SpanRole::Embedding, kind == StepKind::Model && words.iter().any(|word| word.contains("embed"))),
        (SpanRole::McpClient, is_mcp && !is_served),
        (SpanRole::McpServer, is_mcp && is_served),
        (SpanRole::Truncated, span.dropped_attributes > 0 || span.dropped_events > 0),
    ];
    roles.into_iter().filter(|(_, holds)| *holds).map(|(role, _)| role).collect()
}

fn is_marked_as_root(span: &Span) -> bool {
    let is_true = |value: &Value| *value == true || value.as_str().is_some_and(|v| v.eq_ignore_ascii_case("true"));
    // LangSmith makes up a parent from the run's id, which for the root is also the trace's.
    let is_made_up = span.attributes.has_fact(Fact::OwnKind) && span.trace_id.starts_with(&span.parent_id);
    Fact::RootMark.names().iter().any(|key| span.attributes.0.get(*key).is_some_and(is_true))
        || is_made_up
        || span.parent_id == STAND_IN_PARENT
}

/// The scope's checksum and the convention, since one scope may relay the spans of several libraries.
pub fn recorder(kind: StepKind, scope: Option<u32>, attributes: &Attributes) -> Option<u32> {
    let convention = || kind::words(attributes).next().and_then(|(key, _)| key.split('.').next()).unwrap_or("gen_ai");
    matches!(kind, StepKind::Model | StepKind::Tool).then(|| scope.unwrap_or(0) ^ checksum(convention()))
}

/// Once the step has its output.
pub fn call_id(step: &Step, attributes: &Attributes) -> Option<u32> {
    let in_answer = |answer: &Value| {
        let mut ids = RESPONSE_IDS.iter().filter_map(|pointer| answer.pointer(pointer)?.as_str());
        ids.find(|id| is_providers(id)).map(checksum)
    };
    match step.kind {
        StepKind::Tool => attributes.fact(Fact::ToolCallId).map(|id| checksum(&id)),
        StepKind::Model => {
            let declared = attributes.fact(Fact::ResponseId).filter(|id| is_providers(id));
            declared.map(|id| checksum(&id)).or_else(|| in_answer(step.output.as_ref()?))
        }
        _ => None,
    }
}

/// These names are only ever compared, so a step's row need not hold their text.
pub fn checksum(name: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(name.as_bytes());
    crc.sum()
}

/// LangChain and the Vercel AI SDK make one up where they did not learn the provider's.
fn is_providers(id: &str) -> bool {
    !id.is_empty() && !["run-", "lc_run-", "aitxt-", "aiobj-"].iter().any(|start| id.starts_with(start))
}
