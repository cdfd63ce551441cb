//! What type of agent a span belongs to. No convention has an attribute for it, so it is mostly the framework.

use std::iter::successors;

use super::coding_agents;
use super::conventions::Fact;
use super::span::{Attributes, Span};

/// For a sender that wants to say it, on a span or on the resource.
pub const DECLARED: &[&str] = &["watchdesk.agent.type", "gen_ai.agent.type", "agent.type"];
const PROVIDER: &[&str] = &["gen_ai.provider.name", "gen_ai.system"];
/// Tells a workflow from an agent, which another kind on the same span may not.
const FINEST_KIND: &str = "traceloop.span.kind";

/// A part of a scope's or a provider's name, and the framework that it stands for.
const FRAMEWORKS: &[(&str, &str)] = &[
    ("langgraph", "langgraph"),
    ("langchain", "langchain"),
    ("pydantic_ai", "pydantic-ai"),
    ("openai_agents", "openai-agents"),
    ("claude_agent_sdk", "claude-agent-sdk"),
    ("google_adk", "google-adk"),
    ("gcp_vertex_agent", "google-adk"),
    ("agent_framework", "agent-framework"),
    ("semantic_kernel", "semantic-kernel"),
    ("llama_index", "llamaindex"),
    ("llamaindex", "llamaindex"),
    ("agno", "agno"),
    ("autogen", "autogen"),
    ("beeai", "beeai"),
    ("crewai", "crewai"),
    ("dspy", "dspy"),
    ("haystack", "haystack"),
    ("mastra", "mastra"),
    ("smolagents", "smolagents"),
    ("strands", "strands"),
];

/// The framework that a library traces.
pub fn of_scope(name: &str) -> Option<&'static str> {
    if name == "ai" { Some("vercel-ai") } else { framework(name) }
}

pub fn of_span(span: &Span, scope: Option<&'static str>) -> Option<&'static str> {
    let attributes = &span.attributes;
    let of_provider = || PROVIDER.iter().find_map(|key| framework(&attributes.text(key)?));
    coding_agents::name(attributes)
        .or_else(|| is_graph_node(attributes).then_some("langgraph"))
        .or_else(of_provider)
        .or(scope)
        .or_else(|| attributes.has("ai.operationId").then_some("vercel-ai"))
        .or_else(|| [FINEST_KIND].iter().chain(Fact::Kind.names()).find_map(|key| general(&attributes.text(key)?)))
}

/// By whole words, so that `diagnostics` is not Agno.
fn framework(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let from_each_word: Vec<_> = successors(Some(&*name), |rest| Some(rest.split_once('_')?.1)).collect();
    let names = |part: &str| {
        let mut after = from_each_word.iter().filter_map(|rest| rest.strip_prefix(part));
        after.any(|after| after.is_empty() || after.starts_with('_'))
    };
    FRAMEWORKS.iter().find(|(part, _)| names(part)).map(|(_, framework)| *framework)
}

pub fn is_graph_node(attributes: &Attributes) -> bool {
    Fact::GraphNode.names().iter().any(|key| attributes.has(key))
        || attributes.text("metadata").is_some_and(|metadata| metadata.contains("\"langgraph_node\""))
}

/// For code that is traced by hand, and so has no framework.
fn general(kind: &str) -> Option<&'static str> {
    let kind = kind.strip_prefix("invoke_").unwrap_or(kind);
    ["agent", "workflow", "chain"].into_iter().find(|word| word.eq_ignore_ascii_case(kind))
}
