//! Models, usage and names: the attributes that fill a step's fields and also stay where they are.

use serde_json::Value;
use watchdesk_model::{Risk, SpanFacts, Step, StepKind, Word};

use super::agent_type;
use super::span::{Attributes, Span};
use crate::json;

const CONVERSATION: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "ai.telemetry.metadata.sessionId",
    "traceloop.association.properties.thread_id",
    "traceloop.association.properties.session_id",
];
const ENVIRONMENT: &[&str] = &["deployment.environment.name", "deployment.environment", "langfuse.environment"];
const REVISION: &[&str] = &["gen_ai.agent.version", "service.version", "langfuse.release"];
const AGENT: &[&str] = &["gen_ai.agent.name", "agent.name", "gen_ai.workflow.name", "ai.telemetry.functionId"];
const PROVIDER: &[&str] = &["gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider"];
const REQUESTED_MODEL: &[&str] = &["gen_ai.request.model", "ai.model.id"];
const MODEL: &[&str] = &[
    "gen_ai.response.model",
    "ai.response.model",
    "llm.model_name",
    "embedding.model_name",
    "mlflow.llm.model",
    "langfuse.observation.model.name",
];

/// Spellings of one count. A span may carry several, so only the first is read.
struct Count {
    attributes: &'static [&'static str],
    /// Pointers into an attribute that holds all the usage as JSON.
    inside: &'static [&'static str],
}

const USAGE_OBJECTS: [&str; 2] = ["mlflow.chat.tokenUsage", "langfuse.observation.usage_details"];
const INPUT_TOKENS: Count = Count {
    attributes: &[
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
        "gen_ai.aggregated_usage.input_tokens",
    ],
    inside: &["/input_tokens", "/prompt_tokens", "/input"],
};
const OUTPUT_TOKENS: Count = Count {
    attributes: &[
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
        "gen_ai.aggregated_usage.output_tokens",
    ],
    inside: &["/output_tokens", "/completion_tokens", "/output"],
};
const CACHED_TOKENS: Count = Count {
    attributes: &[
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.cachedInputTokens",
        "ai.usage.inputTokenDetails.cacheReadTokens",
    ],
    inside: &["/prompt_tokens_details/cached_tokens", "/cache_read_input_tokens"],
};

/// Every span repeats these, so a value too long to be a name is left among the resource's attributes.
const LONGEST_NAME: usize = 1024;

pub fn of_resource(resource: &Attributes) -> SpanFacts {
    let name = |keys| resource.first_text(keys).filter(|name| name.len() <= LONGEST_NAME);
    SpanFacts {
        service: name(&["service.name"]),
        environment: name(ENVIRONMENT),
        revision: name(REVISION),
        agent_type: name(agent_type::DECLARED),
        conversation_id: name(CONVERSATION),
        ..SpanFacts::default()
    }
}

/// `framework` is what the span's scope traces.
pub fn of_span(kind: StepKind, span: &Span, resource: &SpanFacts, framework: Option<&'static str>) -> SpanFacts {
    let attributes = &span.attributes;
    let declared_type = attributes.first_text(agent_type::DECLARED).or_else(|| resource.agent_type.clone());
    // The names of a whole trace or workflow must not displace the name of an agent inside it.
    let fallback: &[&str] = match kind {
        StepKind::Agent => &["traceloop.entity.name", "traceloop.workflow.name"],
        _ => &["traceloop.workflow.name", "langfuse.trace.name"],
    };
    SpanFacts {
        service: resource.service.clone(),
        environment: attributes.first_text(ENVIRONMENT).or_else(|| resource.environment.clone()),
        revision: attributes.first_text(REVISION).or_else(|| resource.revision.clone()),
        agent: attributes.first_text(AGENT).or_else(|| attributes.first_text(fallback)),
        agent_type: declared_type.or_else(|| agent_type::of_span(span, framework).map(str::to_owned)),
        conversation_id: attributes.first_text(CONVERSATION).or_else(|| resource.conversation_id.clone()),
        paused: false,
    }
}

pub fn fill(step: &mut Step, attributes: &Attributes) {
    if matches!(step.kind, StepKind::Model | StepKind::Agent) {
        step.provider = attributes.first_text(PROVIDER);
        step.requested_model = attributes.first_text(REQUESTED_MODEL);
        step.model = attributes.first_text(MODEL).or_else(|| step.requested_model.clone());
    }
    let usage = USAGE_OBJECTS.iter().find_map(|key| attributes.structure(key));
    let count = |count: Count| {
        let inside = || count.inside.iter().find_map(|pointer| json::count(usage.as_ref()?.pointer(pointer)?));
        count.attributes.iter().find_map(|key| attributes.count(key)).or_else(inside)
    };
    step.input_tokens = count(INPUT_TOKENS);
    step.output_tokens = count(OUTPUT_TOKENS);
    step.cached_tokens = count(CACHED_TOKENS);
    step.cost = cost(attributes);
    step.risk = attributes.text("watchdesk.tool.risk").and_then(|word| Risk::parse(&word));
}

fn cost(attributes: &Attributes) -> Option<f64> {
    let plain = ["gen_ai.usage.cost", "llm.cost.total", "operation.cost"];
    let total = |costs: &Value| {
        let parts = || ["input", "output"].iter().filter_map(|key| json::number(&costs[key])).reduce(|a, b| a + b);
        json::number(&costs["total"]).or_else(|| json::number(&costs["total_cost"])).or_else(parts)
    };
    let objects = ["langfuse.observation.cost_details", "mlflow.llm.cost"];
    let nested = || objects.iter().find_map(|key| total(attributes.structure(key)?.as_ref()));
    plain.iter().find_map(|key| json::number(attributes.0.get(*key)?)).or_else(nested).filter(|cost| cost.is_finite())
}
