//! What a span is, and what to call it.

use serde_json::Value;
use watchdesk_model::Step;
use watchdesk_model::StepKind::{self, Agent, Guardrail, Model, Other, Retrieval, Tool, Transfer};

use super::conventions::Fact;
use super::pending;
use super::span::{Attributes, STATUS_ERROR, Span};

const TEMPLATE: &str = "logfire.msg_template";
const CLIENT: i64 = 3;
/// Google's ADK gathers the results of parallel tool calls in one more span, under this name.
const MERGED_TOOLS: [&str; 2] = ["(merged tools)", "execute_tool (merged)"];
/// OpenInference names the span of a CrewAI, smolagents or Agno agent after it and one of these.
const AGENT_METHODS: [&str; 5] = ["run", "arun", "_execute_core", "_aexecute_core", "kickoff"];
const MCP_CALL: &str = "tools/call";

pub fn of(span: &Span) -> StepKind {
    if is_no_call(span) {
        return Other;
    }
    let mut declared = words(&span.attributes).map(|(key, word)| named(key, &word)).peekable();
    if declared.peek().is_none() {
        return inferred(span);
    }
    declared.find(|kind| *kind != Other).unwrap_or(Other)
}

/// What the span calls itself in each convention that it follows, best first, with the attribute that says so.
pub fn words(attributes: &Attributes) -> impl Iterator<Item = (&'static str, String)> {
    Fact::Kind.names().iter().filter_map(|key| Some((*key, attributes.text(key)?.to_ascii_lowercase())))
}

/// Whether it has a call's operation without being one. LangSmith writes `chat` for a prompt template.
pub fn is_no_call(span: &Span) -> bool {
    let is_merged = |name: &str| MERGED_TOOLS.contains(&name);
    span.attributes.fact(Fact::OwnKind).is_some_and(|word| word.eq_ignore_ascii_case("prompt"))
        || is_merged(&span.name)
        || span.attributes.text("gen_ai.tool.name").is_some_and(|name| is_merged(&name))
        // OpenInference takes every method of a LlamaIndex model for a call.
        || (span.name.contains("._prepare_") && !span.attributes.has("llm.token_count.prompt"))
        || pending::is_announcement(span)
        || only_opens_stream(span)
}

/// Logfire's span for a streamed call ends before the answer, and a second one records the call with its usage.
fn only_opens_stream(span: &Span) -> bool {
    let attributes = &span.attributes;
    let has_answer = || {
        attributes.has_fact(Fact::RawAnswer)
            || ["gen_ai.response.", "gen_ai.usage."].iter().any(|prefix| attributes.has_prefix(prefix))
    };
    attributes.has("async")
        && attributes.text(TEMPLATE).is_some_and(|template| template.contains(" with {"))
        && attributes.has_fact(Fact::RawRequest)
        && (span.status_code != STATUS_ERROR && span.end_nanos > 0 && !has_answer())
}

/// MCP's spans are named after the method and the tool.
fn mcp_tool(span_name: &str) -> Option<&str> {
    span_name.split_once(MCP_CALL)?.1.strip_prefix(' ').filter(|name| !name.is_empty())
}

/// The conventions' words do not clash, but for `workflow`.
fn named(key: &str, word: &str) -> StepKind {
    match word {
        "invoke_agent" | "invoke_workflow" | "agent" => Agent,
        "ai.generatetext" | "ai.streamtext" | "ai.generateobject" | "ai.streamobject" => Agent,
        "agent_run" | "workflow_run" | "agent_call" | "user_prompt" | "system_prompt" => Agent,
        "workflow" if key == "traceloop.span.kind" => Agent,
        "chat" | "generate_content" | "text_completion" | "completion" | "embeddings" | "embedding" => Model,
        "llm" | "llm_call" | "call_llm" | "chat_model" | "generation" => Model,
        "chat.completions" | "chat.streaming_completions" | "model_generation" | "llm_generation" => Model,
        _ if [".dogenerate", ".dostream", ".doembed"].iter().any(|end| word.ends_with(end)) => Model,
        "execute_tool" | "tool" | "ai.toolcall" => Tool,
        "tool_call" | "mcp_tool_call" => Tool,
        "retrieval" | "retriever" | "reranker" | "rerank" => Retrieval,
        "guardrail" => Guardrail,
        "handoff" | "agent_handoff" => Transfer,
        _ => Other,
    }
}

/// Logfire tells the spans of OpenAI's Agents SDK apart only by their messages' templates, and in older versions
/// model calls too.
fn by_template(attributes: &Attributes) -> Option<StepKind> {
    let template = attributes.text(TEMPLATE)?;
    if template.contains("{request_data[model]!r}") {
        return Some(Model);
    }
    match template.split_once(": {")?.0 {
        "Agent run" => Some(Agent),
        "Function" => Some(Tool),
        "Handoff" => Some(Transfer),
        _ => None,
    }
}

/// Older instrumentations name no kind. A model's name is then not enough: the span must show signs of a call.
fn inferred(span: &Span) -> StepKind {
    let attributes = &span.attributes;
    if let Some(kind) = by_template(attributes) {
        return kind;
    }
    let has_any = |keys: &[&str]| keys.iter().any(|key| attributes.has(key));
    let names_provider = has_any(&["gen_ai.system", "gen_ai.provider.name"]);
    let names_model = has_any(&["gen_ai.request.model", "gen_ai.response.model", "llm.model_name"]);
    let signs = ["gen_ai.usage.", "gen_ai.response.", "gen_ai.prompt", "gen_ai.completion", "llm.token_count."];
    let was_called = || {
        signs.iter().any(|prefix| attributes.has_prefix(prefix))
            || span.events.iter().any(|event| event.name.starts_with("gen_ai."))
            || has_any(&["gen_ai.input.messages", "gen_ai.output.messages"])
            || (names_provider && (span.kind == CLIENT || span.status_code == STATUS_ERROR))
    };
    // The conventions name a span after its operation.
    let operation = span.name.split(' ').next().filter(|_| attributes.has_prefix("gen_ai."));
    match operation {
        Some("invoke_agent" | "invoke_workflow") => Agent,
        Some("execute_tool") => Tool,
        Some("chat" | "generate_content" | "text_completion" | "embeddings") if names_model => Model,
        _ if attributes.has_fact(Fact::McpMethod) && mcp_tool(&span.name).is_some() => Tool,
        _ if !names_model && has_any(&["gen_ai.tool.name", "ai.toolCall.name"]) => Tool,
        _ if (names_model && was_called()) || (names_provider && attributes.has_prefix("gen_ai.usage.")) => Model,
        // Its kind may be among what was dropped.
        _ if span.dropped_attributes > 0 && attributes.has_prefix("llm.") => Model,
        _ => Other,
    }
}

/// A tool's or an agent's own name, where the span's name says more than that.
pub fn name(kind: StepKind, span_name: &str, attributes: &Attributes) -> Option<String> {
    let (fact, prefixes): (_, &[&str]) = match kind {
        Tool => (Fact::Tool, &["execute_tool "]),
        Agent => (Fact::Agent, &["invoke_agent ", "invoke_workflow "]),
        _ => return None,
    };
    let after_operation = || prefixes.iter().find_map(|prefix| span_name.strip_prefix(prefix)).map(str::to_owned);
    let name = attributes.fact(fact).or_else(|| attributes.fact(Fact::Entity));
    let after_method = || mcp_tool(span_name).filter(|_| kind == Tool).map(str::to_owned);
    let in_template = || by_template(attributes).and_then(|_| attributes.first_text(&["name"]));
    let before_method = || {
        let (name, method) = span_name.rsplit_once('.').filter(|_| kind == Agent)?;
        (AGENT_METHODS.contains(&method) && attributes.has("openinference.span.kind")).then(|| name.to_owned())
    };
    let name = name.or_else(after_operation).or_else(after_method).or_else(in_template).or_else(before_method);
    name.filter(|name| name != span_name)
}

/// Whether a span that calls itself a tool hands the conversation to another agent.
pub fn is_handoff(tool: &Step) -> bool {
    fn has_number(value: &Value) -> bool {
        value.as_object().is_some_and(|map| {
            map.values().any(Value::is_number) || ["inputs", "kwargs"].iter().any(|key| has_number(&value[key]))
        })
    }
    let is_named_so = ["handoff to ", "transfer_to_", "transfer_back_to_"].iter().any(|p| tool.name.starts_with(p));
    // `transfer_to_savings` with an amount is a real tool.
    is_named_so && tool.risk.is_none() && !tool.input.as_ref().is_some_and(has_number)
}
