//! One span as one step.

use serde_json::{Map, Value};
use watchdesk_model::folded::List;
use watchdesk_model::{SpanFacts, Step, StepKind, counted, tool_result};

use super::content::Mover;
use super::protection::Rules;
use super::span::{Attributes, Event, KINDS, Link, Span, time};
use super::{coding_agents, facts, kind, outcome, roles, usage};
use crate::json;

pub const EVENTS: &str = "otel.events";
pub const NAME: &str = "otel.name";
pub const STATUS_MESSAGE: &str = "otel.status_message";
pub const REMOTE_PARENT: &str = "otel.remote_parent";
pub const DROPPED: &str = "The sender dropped";
pub const RECOVERED: &str = "An exception was recorded, but the step did not fail.";

pub fn map(mut span: Span, resource: &SpanFacts, framework: Option<&'static str>, scope: &str) -> Result<Step, String> {
    let is_root = !span.has_parent();
    if !is_root && span.parent_id.len() != span.span_id.len() {
        return Err("`parentSpanId` must be 16 hex digits, or empty".to_owned());
    }
    let rules = Rules::take(&mut span.attributes)?;
    coding_agents::translate(&mut span, resource.service.as_deref());
    let kind = kind::of(&span);
    let outcome = outcome::of(&span, kind);
    let mut step = Step {
        id: hex::encode(&span.span_id),
        parent_id: (!is_root).then(|| hex::encode(&span.parent_id)),
        kind,
        status: outcome.status,
        error: outcome.error,
        started_at: time(span.start_nanos),
        ended_at: time(span.end_nanos),
        span: Some(SpanFacts { paused: outcome.paused, ..facts::of_span(kind, &span, resource, framework) }),
        ..Step::default()
    };
    facts::fill(&mut step, &span.attributes);
    add_warnings(&mut step, &span, outcome.recovered);

    let own_name = kind::name(kind, &span.name, &span.attributes);
    let verbatim = !rules.is_empty();
    let mover = Mover { attributes: &mut span.attributes, events: &mut span.events, verbatim, moves: Vec::new() };
    let moves = mover.fill(&mut step);
    tool_result::fail_by_result(&mut step);
    let call_id = roles::call_id(&step, &span.attributes);
    step.span.iter_mut().for_each(|facts| facts.call_id = call_id);
    usage::fill(&mut step, &span.attributes, scope);
    step.attributes = span.attributes.0;
    let (name, span_name) = match own_name {
        Some(name) => (name, Some(span.name)),
        None => (span.name, None),
    };
    step.name = name;
    if kind == StepKind::Tool && kind::is_handoff(&step) {
        step.kind = StepKind::Transfer;
    }

    // Most spans are internal, which says nothing.
    let span_kind = usize::try_from(span.kind).ok().filter(|kind| *kind > 1).and_then(|kind| KINDS.get(kind));
    let unused_message = Some(span.status_message).filter(|text| !text.is_empty() && step.error.as_ref() != Some(text));
    let rest = [
        (NAME, span_name.map(Value::from)),
        ("otel.kind", span_kind.map(|kind| (*kind).into())),
        (REMOTE_PARENT, (span.has_remote_parent && !is_root).then_some(true.into())),
        (STATUS_MESSAGE, unused_message.map(Value::from)),
        ("otel.trace_state", Some(span.trace_state).filter(|state| !state.is_empty()).map(Value::from)),
        (EVENTS, (!span.events.is_empty()).then(|| span.events.into_iter().map(event).collect::<List>().finish())),
        ("otel.links", (!span.links.is_empty()).then(|| span.links.into_iter().map(link).collect::<List>().finish())),
    ];
    for (key, value) in rest.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        json::insert_beside(&mut step.attributes, key, value);
    }
    rules.apply(&mut step, &moves);
    Ok(step)
}

pub fn warn(step: &mut Step, sentence: &str) {
    step.warning =
        Some(step.warning.take().map_or_else(|| sentence.to_owned(), |before| format!("{before} {sentence}")));
}

fn add_warnings(step: &mut Step, span: &Span, recovered: bool) {
    let dropped =
        [(span.dropped_attributes, "attribute"), (span.dropped_events, "event"), (span.dropped_links, "link")];
    let dropped: Vec<_> =
        dropped.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    if !dropped.is_empty() {
        warn(step, &format!("{DROPPED} {}.", dropped.join(", ")));
    }
    if recovered {
        warn(step, RECOVERED);
    }
    if step.risk.is_none() && span.attributes.has("watchdesk.tool.risk") {
        warn(step, "`watchdesk.tool.risk` is not low, medium or high.");
    }
}

fn event(event: Event) -> Value {
    let time = time(event.nanos).map(|time| ("time", time.to_string()));
    described([("name", event.name)].into_iter().chain(time), event.attributes)
}

fn link(link: Link) -> Value {
    described([("trace_id", hex::encode(link.trace_id)), ("span_id", hex::encode(link.span_id))], link.attributes)
}

fn described(fields: impl IntoIterator<Item = (&'static str, String)>, attributes: Attributes) -> Value {
    let mut map: Map<_, _> = fields.into_iter().map(|(key, text)| (key.to_owned(), text.into())).collect();
    if !attributes.0.is_empty() {
        map.insert("attributes".to_owned(), attributes.0.into());
    }
    map.into()
}
