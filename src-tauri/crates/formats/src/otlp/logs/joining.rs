//! Unites a span's step with the steps that its log records made, in marked text and in any order.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::{Map, Value};
use watchdesk_model::logs::{LogPart, Logged, Logs};
use watchdesk_model::{Status, Step, StepKind, folded};

use crate::json;
use crate::otlp::step::EVENTS;
use crate::saved::COPIED_FROM;

/// The ordinary log records that one step keeps.
pub const MOST_EVENTS: usize = 1000;
/// The keys of an event under which content stays if the step has its own.
const SIDES: [&str; 2] = ["input", "output"];

/// A record that has been taken out of its step.
struct Entry {
    logged: Logged,
    event: Map<String, Value>,
    content: [Option<Value>; 2],
}

/// Joins steps that stand for the same work, the stored one first. With the number of records past [`MOST_EVENTS`].
pub fn join(mut steps: Vec<Step>) -> (Step, u64) {
    let best = (0..steps.len()).max_by_key(|at| {
        let step = &steps[*at];
        let as_note = (has_part(step, LogPart::Call), step.kind != StepKind::Other, Reverse(step.started_at));
        // Of two copies of a span the later counts.
        (!is_alone(step), step.status.is_finished(), is_alone(step).then_some(as_note), *at)
    });
    let Some(best) = best else { return Default::default() };
    let mut entries: Vec<_> = steps.iter_mut().map(take_records).collect();
    let mut base = std::mem::take(&mut steps[best]);
    for (at, other) in steps.into_iter().enumerate().filter(|(at, other)| *at != best && other.logs.is_some()) {
        complete(&mut base, other, &mut entries[at]);
    }

    let (mut seen, mut events) = (HashSet::new(), 0);
    let mut entries: Vec<_> = entries.into_iter().flatten().filter(|entry| seen.insert(entry.logged.digest)).collect();
    entries.retain(|entry| {
        events += usize::from(entry.logged.part == LogPart::Event);
        entry.logged.part != LogPart::Event || events <= MOST_EVENTS
    });
    add_up_calls(&mut base, &entries);
    put_records(&mut base, entries);
    (base, events.saturating_sub(MOST_EVENTS) as u64)
}

pub fn is_alone(step: &Step) -> bool {
    step.logs.as_ref().is_some_and(|logs| logs.alone)
}

pub fn records(step: &Step) -> &[Logged] {
    step.logs.as_ref().map_or(&[], |logs| &logs.records)
}

pub fn has_part(step: &Step, part: LogPart) -> bool {
    records(step).iter().any(|record| record.part == part)
}

pub fn counts(step: &Step) -> [Option<u64>; 5] {
    [step.input_tokens, step.output_tokens, step.cached_tokens, step.cache_write_tokens, step.reasoning_tokens]
}

fn set_counts(step: &mut Step, counts: [Option<u64>; 5]) {
    [step.input_tokens, step.output_tokens, step.cached_tokens, step.cache_write_tokens, step.reasoning_tokens] =
        counts;
}

/// Calls without spans of their own are logged under the one around them, and one call's usage is not that of all.
fn add_up_calls(step: &mut Step, entries: &[Entry]) {
    let calls: Vec<_> = entries.iter().filter_map(|entry| entry.logged.tokens).collect();
    let total: [_; 5] = std::array::from_fn(|at| calls.iter().filter_map(|call| call[at]).reduce(u64::saturating_add));
    if calls.len() > 1 && total[0] > step.input_tokens {
        set_counts(step, total);
        step.cost = None;
    }
}

/// A heavy step comes from the store with any of its long lists and objects folded.
fn open(value: Option<&mut Value>) {
    if let Some(value) = value {
        folded::open_within(value, |_| usize::MAX);
    }
}

/// Leaves the step as it would be without their events and content.
fn take_records(step: &mut Step) -> Vec<Entry> {
    let records = step.logs.as_mut().map(|logs| std::mem::take(&mut logs.records)).unwrap_or_default();
    open(step.attributes.get_mut(EVENTS));
    let mut events = match step.attributes.get_mut(EVENTS) {
        Some(Value::Array(all)) => all.split_off(all.len().saturating_sub(records.len())).into_iter(),
        _ => Vec::new().into_iter(),
    };
    let entry = |logged| {
        let mut event = events.next();
        open(event.as_mut());
        let mut event = if let Some(Value::Object(event)) = event { event } else { Map::new() };
        // The step's rules find them by their names.
        open(event.get_mut("attributes"));
        Entry { logged, content: SIDES.map(|side| event.shift_remove(side)), event }
    };
    let mut entries: Vec<_> = records.into_iter().map(entry).collect();
    for (side, payload) in [&mut step.input, &mut step.output].into_iter().enumerate() {
        let moved: Vec<_> = entries.iter_mut().filter(|entry| entry.logged.moved[side]).collect();
        let parts: Vec<_> = match payload.take_if(|_| !moved.is_empty()) {
            Some(messages) if moved[0].logged.part == LogPart::Message && folded::is_list(&messages) => {
                folded::into_items(messages).collect()
            }
            whole => whole.into_iter().collect(),
        };
        moved.into_iter().zip(parts).for_each(|(entry, part)| entry.content[side] = Some(part));
    }
    entries
}

fn put_records(step: &mut Step, mut entries: Vec<Entry>) {
    // Stable, so records of one moment stay in the order in which they were sent.
    entries.sort_by_key(|entry| entry.logged.nanos);
    entries.iter_mut().for_each(|entry| entry.logged.moved = [false; 2]);
    for (side, payload) in [&mut step.input, &mut step.output].into_iter().enumerate() {
        move_content(&mut entries, side, payload);
    }
    let logs = step.logs.get_or_insert_default();
    logs.records = entries.iter().map(|entry| entry.logged).collect();
    step.logs.take_if(|logs| *logs == Logs::default());
    let events = entries.into_iter().map(|Entry { mut event, content, .. }| {
        event.extend(SIDES.into_iter().zip(content).filter_map(|(side, content)| Some((side.to_owned(), content?))));
        Value::from(event)
    });
    match step.attributes.get_mut(EVENTS) {
        Some(Value::Array(own)) => own.extend(events),
        _ if events.len() == 0 => {}
        _ => drop(json::insert_beside(&mut step.attributes, EVENTS, events.collect())),
    }
}

/// A span's own content comes first, then a record that has all of it, and then single messages.
fn move_content(entries: &mut [Entry], side: usize, payload: &mut Option<Value>) {
    let best = [[LogPart::Details, LogPart::Call], [LogPart::Call, LogPart::Details]][side];
    let (messages, wholes): (Vec<_>, Vec<_>) = entries
        .iter_mut()
        .filter(|entry| entry.content[side].is_some())
        .partition(|entry| entry.logged.part == LogPart::Message);
    let whole = wholes.into_iter().min_by_key(|entry| best.map(|part| entry.logged.part != part));
    let take = |entry: &mut Entry| {
        entry.logged.moved[side] = true;
        entry.content[side].take()
    };
    match (whole, &payload) {
        (Some(whole), None) => *payload = take(whole),
        (Some(whole), Some(own)) if whole.content[side].as_ref().is_some_and(|all| holds(all, own)) => {
            *payload = take(whole);
        }
        (None, None) if !messages.is_empty() => *payload = Some(messages.into_iter().filter_map(take).collect()),
        _ => {}
    }
}

/// Whether `all` says everything that `part` does.
fn holds(all: &Value, part: &Value) -> bool {
    all == part || part.as_object().is_some_and(|fields| fields.iter().all(|(key, value)| all.get(key) == Some(value)))
}

/// Adds to `base` what only `other` knows. `entries` are the records of `other`.
fn complete(base: &mut Step, other: Step, entries: &mut [Entry]) {
    let (both_alone, other_alone) = (is_alone(base) && is_alone(&other), is_alone(&other));
    let is_call = matches!(other.kind, StepKind::Model | StepKind::Tool);
    let says_failed = entries.iter().any(|entry| entry.logged.failed) && other.status != Status::Completed;
    if (base.status == Status::Completed && says_failed) || (!base.status.is_finished() && other.status.is_finished()) {
        (base.status, base.ended_at) = (other.status, base.ended_at.or(other.ended_at));
        base.error = base.error.take().or_else(|| other.error.clone());
    }
    if both_alone && entries.iter().all(|entry| entry.logged.part != LogPart::Score) {
        base.started_at = base.started_at.into_iter().chain(other.started_at).min();
        base.ended_at = base.ended_at.max(other.ended_at).filter(|_| base.status.is_finished());
    }
    // The counts of one call must come from one place, or they would not be parts of each other.
    if counts(&other).iter().flatten().count() > counts(base).iter().flatten().count() {
        set_counts(base, counts(&other));
    }
    base.cost = base.cost.or(other.cost);
    // Messages may be logged under any span, so they make a call only of one that names a model.
    let asked_for = base.attributes.get("gen_ai.request.model").and_then(Value::as_str).map(str::to_owned);
    if base.kind == StepKind::Other && is_call && (asked_for.is_some() || other.model.is_some()) {
        (base.kind, base.requested_model) = (other.kind, asked_for);
    }
    if base.kind == other.kind {
        let names_only_request = base.model.is_none() || base.model == base.requested_model;
        let answered = other.model.clone().filter(|_| names_only_request && other.model != other.requested_model);
        base.provider = base.provider.take().or(other.provider);
        base.requested_model = base.requested_model.take().or(other.requested_model);
        base.model = answered.or(base.model.take()).or_else(|| base.requested_model.clone()).or(other.model);
    }
    if let Some((facts, more)) = base.span.as_mut().zip(other.span) {
        facts.conversation_id = facts.conversation_id.take().or(more.conversation_id);
        facts.call_id = facts.call_id.or(more.call_id);
    }
    for rule in other.classifications {
        if !base.classifications.contains(&rule) {
            base.classifications.push(rule);
        }
    }
    if base.input_agent_visibility.is_empty() {
        base.input_agent_visibility = other.input_agent_visibility;
    }
    let mut details = entries.iter_mut().rfind(|entry| other_alone && entry.logged.part == LogPart::Details);
    for (key, value) in other.attributes.into_iter().filter(|(key, _)| !key.starts_with("otel.") && key != COPIED_FROM)
    {
        match (base.attributes.get(&key), &mut details) {
            (None, _) => drop(base.attributes.insert(key, value)),
            // The span's value stands, and the record's stays with its event.
            (Some(own), Some(details)) if *own != value => {
                if let Value::Object(kept) = details.event.entry("attributes").or_insert_with(|| Map::new().into()) {
                    kept.entry(key).or_insert(value);
                }
            }
            _ => {}
        }
    }
}
