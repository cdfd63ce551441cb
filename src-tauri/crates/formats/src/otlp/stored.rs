//! Reads a step that an earlier version made of a span again, by today's mapping.
//!
//! The step is masked, so whatever is taken from it is masked too. Nothing that it holds is removed.

use serde_json::{Map, Value};
use watchdesk_model::{SpanFacts, Status, Step, StepKind, Timestamp, folded, marked};

use super::span::{Attributes, Event, KINDS, STATUS_ERROR, STATUS_OK, Scope, Span};
use super::traces::Origin;
use super::{kind, step};

/// `None` if it was no span, or holds what a span alone would not give.
pub fn map_again(trace_id: &str, stored: &Step) -> Option<Step> {
    let old_facts = stored.span.as_ref().filter(|_| stored.logs.is_none())?;
    let (span, origin) = as_sent(trace_id, stored);
    let is_no_call = kind::is_no_call(&span);
    let new = origin.map(span).ok()?;
    let new_facts = new.span?;

    // The signs of a kind may have been moved or masked, as may the number that tells a tool from a hand-off.
    let lacks_signs = (new.kind == StepKind::Other && !is_no_call)
        || (new.kind == StepKind::Transfer && stored.kind == StepKind::Tool);
    let kind = if lacks_signs { stored.kind } else { new.kind };
    let of_call = |old: &Option<String>, new| text(old, new).filter(|_| !is_no_call);
    let status = if matches!(stored.status, Status::Completed | Status::Failed) { new.status } else { stored.status };
    let mut attributes = stored.attributes.clone();
    for key in [step::NAME, step::STATUS_MESSAGE] {
        if let Some(value) = new.attributes.get(key) {
            attributes.entry(key).or_insert_with(|| value.clone());
        }
    }
    // Rules name places in the payloads as they were.
    let has_rules = !(stored.classifications.is_empty() && stored.input_agent_visibility.is_empty());
    let payload = |old: &Option<Value>, new: Option<Value>| old.clone().or(new.filter(|_| !has_rules));
    let was_handled = new.warning.is_some_and(|warning| warning.contains(step::RECOVERED));
    Some(Step {
        id: stored.id.clone(),
        parent_id: stored.parent_id.clone(),
        kind,
        name: if is_masked(&stored.name, &new.name) || lacks_signs { stored.name.clone() } else { new.name },
        status,
        started_at: stored.started_at,
        ended_at: stored.ended_at,
        provider: of_call(&stored.provider, new.provider),
        requested_model: of_call(&stored.requested_model, new.requested_model),
        model: of_call(&stored.model, new.model),
        input_tokens: new.input_tokens.or(stored.input_tokens),
        output_tokens: new.output_tokens.or(stored.output_tokens),
        cached_tokens: new.cached_tokens.or(stored.cached_tokens),
        // Some senders write a zero for a cost that they do not know.
        cost: new.cost.or(stored.cost.filter(|cost| *cost != 0.0)),
        risk: stored.risk.or(new.risk),
        child_execution_id: stored.child_execution_id.clone(),
        error: if status == stored.status { stored.error.clone() } else { new.error },
        warning: stored.warning.clone().filter(|warning| was_handled || warning != step::RECOVERED),
        input: payload(&stored.input, new.input),
        output: payload(&stored.output, new.output),
        input_agent_visibility: stored.input_agent_visibility.clone(),
        classifications: stored.classifications.clone(),
        attributes,
        span: Some(SpanFacts {
            service: old_facts.service.clone(),
            environment: text(&old_facts.environment, new_facts.environment),
            revision: text(&old_facts.revision, new_facts.revision),
            agent: text(&old_facts.agent, new_facts.agent),
            agent_type: text(&old_facts.agent_type, new_facts.agent_type),
            conversation_id: text(&old_facts.conversation_id, new_facts.conversation_id),
            paused: old_facts.paused || new_facts.paused,
            ..new_facts
        }),
        ..new
    })
}

/// A rule may have masked a field and not the attribute that it came from, or the other way round.
fn is_masked(old: &str, new: &str) -> bool {
    marked::masks(old).chain(marked::masks(new)).next().is_some()
}

fn text(old: &Option<String>, new: Option<String>) -> Option<String> {
    new.filter(|new| !old.as_deref().is_some_and(|old| is_masked(old, new))).or_else(|| old.clone())
}

fn as_sent(trace_id: &str, stored: &Step) -> (Span, Origin) {
    let mut all = stored.attributes.clone();
    let mut take = |key: &str| all.shift_remove(key).unwrap_or_default();
    let (mut scope, events) = (take("otel.scope"), take(step::EVENTS));
    let mut origin = Origin::new(attributes(take("otel.resource")));
    let (name, version) = (string(&scope["name"]), string(&scope["version"]));
    origin.set_scope(Scope { name, version, attributes: inner_attributes(&mut scope) });
    let (name, message, span_kind) = (take(step::NAME), take(step::STATUS_MESSAGE), take("otel.kind"));
    let has_remote_parent = take(step::REMOTE_PARENT) == true;
    // Which attributes these were is not kept, and every kind of span may have these two.
    for (key, payload) in [("input.value", &stored.input), ("output.value", &stored.output)] {
        if let Some(payload) = payload {
            all.entry(key).or_insert_with(|| payload.clone());
        }
    }
    let events: Vec<_> = folded::into_items(events).map(event).collect();
    let has_error = all.contains_key("error.type") || events.iter().any(|one| one.attributes.has("exception.escaped"));
    let dropped = stored.warning.as_deref().and_then(|all| all.strip_prefix(step::DROPPED)?.split('.').next());
    let dropped = |noun| u64::from(dropped.is_some_and(|list| list.contains(noun)));
    // An id may have been masked.
    let id = |digits: &str| hex::decode(digits).ok().filter(|id| id.len() == 8).unwrap_or_else(|| vec![u8::MAX; 8]);
    let span = Span {
        trace_id: hex::decode(trace_id).unwrap_or_default(),
        span_id: id(&stored.id),
        parent_id: stored.parent_id.as_deref().map(id).unwrap_or_default(),
        has_remote_parent,
        name: name.as_str().unwrap_or(&stored.name).to_owned(),
        kind: KINDS.iter().position(|kind| span_kind == *kind).unwrap_or(0) as i64,
        start_nanos: nanos(stored.started_at),
        end_nanos: nanos(stored.ended_at),
        attributes: Attributes(all),
        events,
        status_code: match stored.status {
            Status::Failed | Status::Cancelled => STATUS_ERROR,
            // It would have failed, had it not been marked ok.
            _ if has_error => STATUS_OK,
            _ => 0,
        },
        status_message: message.as_str().or(stored.error.as_deref()).unwrap_or_default().to_owned(),
        dropped_attributes: dropped("attribute"),
        dropped_events: dropped("event"),
        ..Span::default()
    };
    (span, origin)
}

fn event(mut event: Value) -> Event {
    Event { name: string(&event["name"]), nanos: 0, attributes: inner_attributes(&mut event) }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn attributes(value: Value) -> Attributes {
    Attributes(if let Value::Object(map) = value { map } else { Map::new() })
}

fn inner_attributes(of: &mut Value) -> Attributes {
    attributes(of.get_mut("attributes").map(Value::take).unwrap_or_default())
}

fn nanos(time: Option<Timestamp>) -> u64 {
    time.map_or(0, |time| u64::try_from(time.micros()).unwrap_or(0).saturating_mul(1000))
}
