//! Models and names: the attributes that fill a step's fields and also stay where they are.

use watchdesk_model::{Risk, SpanFacts, Step, StepKind, Word};

use super::conventions::Fact;
use super::span::{Attributes, Span};
use super::{agent_type, roles};

/// Every span repeats these, so a value too long to be a name is left among the resource's attributes.
const LONGEST_NAME: usize = 1024;

pub fn of_resource(resource: &Attributes) -> SpanFacts {
    let name = |keys| resource.first_text(keys).filter(|name| name.len() <= LONGEST_NAME);
    SpanFacts {
        service: name(&["service.name"]),
        environment: name(Fact::Environment.names()),
        revision: name(Fact::Revision.names()),
        agent_type: name(agent_type::DECLARED),
        conversation_id: name(Fact::Conversation.names()),
        ..SpanFacts::default()
    }
}

/// `framework` is what the span's scope traces.
pub fn of_span(kind: StepKind, span: &Span, resource: &SpanFacts, framework: Option<&'static str>) -> SpanFacts {
    let attributes = &span.attributes;
    let declared_type = attributes.first_text(agent_type::DECLARED).or_else(|| resource.agent_type.clone());
    // The names of a whole trace or workflow must not displace the name of an agent inside it.
    let names = match kind {
        StepKind::Agent => [Fact::Agent, Fact::Entity, Fact::Workflow],
        _ => [Fact::Agent, Fact::Workflow, Fact::TraceName],
    };
    SpanFacts {
        service: resource.service.clone(),
        environment: attributes.fact(Fact::Environment).or_else(|| resource.environment.clone()),
        revision: attributes.fact(Fact::Revision).or_else(|| resource.revision.clone()),
        agent: names.into_iter().find_map(|fact| attributes.fact(fact)),
        agent_type: declared_type.or_else(|| agent_type::of_span(span, framework).map(str::to_owned)),
        conversation_id: attributes.fact(Fact::Conversation).or_else(|| resource.conversation_id.clone()),
        recorder: roles::recorder(kind, resource.recorder, attributes),
        roles: roles::of(span, kind, framework),
        call_id: None,
        paused: false,
    }
}

pub fn fill(step: &mut Step, attributes: &Attributes) {
    if matches!(step.kind, StepKind::Model | StepKind::Agent) {
        step.provider = attributes.fact(Fact::Provider);
        let in_request = |key: &&str| Some(attributes.structure(key)?["model"].as_str()?.to_owned());
        let requested = attributes.fact(Fact::RequestedModel);
        step.requested_model = requested.or_else(|| Fact::RawRequest.names().iter().find_map(in_request));
        step.model = attributes.fact(Fact::Model).or_else(|| step.requested_model.clone());
    }
    step.risk = attributes.text("watchdesk.tool.risk").and_then(|word| Risk::parse(&word));
}
