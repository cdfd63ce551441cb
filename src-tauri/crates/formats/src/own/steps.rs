//! The steps of a document in the own format.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use watchdesk_model::limits::TURN_WEIGHT;
use watchdesk_model::logs::Logs;
use watchdesk_model::tree::Detached;
use watchdesk_model::{PathPattern, Segment, SpanFacts, Step, folded, weight};

use super::record::{Moved, Record, scalar};
use crate::json;
use crate::packed::{self, Packed};
use crate::rules::{self, Declared};

#[derive(Default)]
pub struct Steps {
    steps: Vec<Step>,
    /// The JSON of each, in place of `steps`, once they are too heavy for one turn.
    as_json: Vec<Box<str>>,
    /// For each step as it was written: its index now, and the keys that went to its attributes.
    written: Vec<(usize, Moved)>,
    /// Where each id was last written, and its index now.
    places_of: HashMap<Box<str>, (u32, u32)>,
}

impl Steps {
    /// Only an execution that `has_paths` asks for [`Self::places`].
    pub fn read(list: Value, has_paths: bool, may_pack: bool) -> Result<Self, String> {
        let id = |(_, item): (_, Cow<Value>)| item["id"].as_str().filter(|id| id.starts_with('#')).map(str::to_owned);
        let (taken, count): (HashSet<_>, _) = (folded::entries(&list).filter_map(id).collect(), folded::count(&list));
        let (mut all, mut weight) = (Self { places_of: HashMap::with_capacity(count), ..Self::default() }, 0);
        for (position, item) in (0u32..).zip(folded::into_items(list)) {
            let (mut step, moved) = step(item).map_err(|why| format!("step {}: {why}", position + 1))?;
            if step.id.is_empty() {
                step.id = format!("#{}", position + 1);
                while taken.contains(&step.id) {
                    step.id.push('\'');
                }
            }
            let next = all.places_of.len() as u32;
            let places = all.places_of.entry(step.id.as_str().into()).or_insert((position, next));
            places.0 = position;
            let index = places.1 as usize;
            all.written.extend(has_paths.then_some((index, moved)));
            if may_pack && weight > TURN_WEIGHT {
                all.as_json.reserve_exact(count - all.as_json.len());
                all.as_json.extend(std::mem::take(&mut all.steps).iter().map(packed::json_of));
                put(&mut all.as_json, index, packed::json_of(&step));
            } else {
                weight += weight::of_step(&step);
                put(&mut all.steps, index, step);
            }
        }
        Ok(all)
    }

    pub fn finish(self) -> (Vec<Step>, Packed) {
        drop(self.places_of);
        (self.steps, Packed::of_steps(self.as_json))
    }

    /// The paths that together name what `path`, relative to the execution, named in the document.
    pub fn places(&self, path: Vec<Segment>) -> Vec<Vec<Segment>> {
        let [first, which, inside @ ..] = path.as_slice() else { return vec![path] };
        let steps = Segment::Key("steps".to_owned());
        if *first == Segment::Deep || !first.matches("steps") {
            return vec![path];
        }
        let under = |which: Segment, inside: Vec<Segment>| [vec![steps.clone(), which], inside].concat();
        let mut places: Vec<_> = match which {
            Segment::Deep => return vec![path],
            Segment::Glob(_) => {
                let mut seen = HashSet::new();
                let moved = self.written.iter().filter_map(|(_, moved)| moved.follow(inside));
                moved.filter(|now| seen.insert(now.clone())).map(|now| under(which.clone(), now)).collect()
            }
            // A step is named by its index or by its id.
            Segment::Key(name) => {
                let by_index = name.parse().ok().and_then(|position: usize| self.written.get(position));
                let by_index = by_index.map(|(index, moved)| (index.to_string(), moved));
                let by_id =
                    self.places_of.get(name.as_str()).map(|(at, _)| (name.clone(), &self.written[*at as usize].1));
                if by_index.is_none() && by_id.is_none() {
                    return vec![path];
                }
                let now = |(name, moved): (String, &Moved)| -> Vec<_> {
                    moved
                        .places(inside.to_vec())
                        .into_iter()
                        .map(|now| under(Segment::Key(name.clone()), now))
                        .collect()
                };
                by_index.into_iter().chain(by_id).flat_map(now).collect()
            }
        };
        if first.key().is_none() || which.key().is_none() {
            places.retain(|place| which.key().is_none() || place[1..] != path[1..]);
            places.insert(0, path);
        }
        places
    }
}

/// Replaces an item, or adds the next.
fn put<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(earlier) => *earlier = item,
        None => list.push(item),
    }
}

fn step(mut item: Value) -> Result<(Step, Moved), String> {
    json::open(&mut item).map_err(|error| error.to_string())?;
    let Value::Object(fields) = item else { return Err("must be an object".to_owned()) };
    let mut record = Record::new(fields, "attributes", &[]).map_err(|error| error.to_string())?;
    // An export writes these for its readers. They follow from `parent_id`.
    record.fitting("depth", json::count);
    record.word::<Detached>("detached");
    let Declared { annotations, classes, warnings } = record.declared()?;
    let mut step = Step {
        id: record.id("id")?.unwrap_or_default(),
        parent_id: record.id("parent_id")?,
        kind: record.word("kind").unwrap_or_default(),
        name: record.text("name").unwrap_or_default(),
        status: record.fitting("status", |value| super::status(&scalar(value)?)).unwrap_or_default(),
        started_at: record.time("started_at")?,
        ended_at: record.time("ended_at")?,
        provider: record.text("provider"),
        requested_model: record.text("requested_model"),
        model: record.text("model"),
        input_tokens: record.count("input_tokens")?,
        output_tokens: record.count("output_tokens")?,
        cached_tokens: record.count("cached_tokens")?,
        cache_write_tokens: record.fitting("cache_write_tokens", json::count),
        reasoning_tokens: record.fitting("reasoning_tokens", json::count),
        cost: record.number("cost")?,
        risk: record.word("risk"),
        child_execution_id: record.id("child_execution_id")?,
        error: record.error(),
        warning: record.text("warning").into_iter().chain(warnings).reduce(|all, next| format!("{all} {next}")),
        input: record.value("input"),
        output: record.value("output"),
        input_agent_visibility: annotations,
        span: record.fitting("span", span),
        logs: record.fitting("logs", logs),
        classifications: Vec::new(),
        attributes: serde_json::Map::new(),
    };
    let (attributes, moved) = record.rest("attributes");
    let followed = classes
        .into_iter()
        .flat_map(|(path, class)| moved.places(path.0).into_iter().map(move |path| (PathPattern(path), class)));
    step.classifications = rules::classifications(followed.collect());
    step.attributes = attributes;
    Ok((step, moved))
}

/// Only what an export writes: another tool's `span` is an unknown key.
fn span(value: &Value) -> Option<SpanFacts> {
    let facts = SpanFacts::deserialize(value).ok()?;
    let known = serde_json::to_value(&facts).ok()?;
    let is_known = |(key, value): (&String, &Value)| value.is_null() || *value == false || known.get(key).is_some();
    value.as_object()?.iter().all(is_known).then_some(facts)
}

/// Likewise. An export writes every field.
fn logs(value: &Value) -> Option<Logs> {
    Logs::deserialize(value).ok().filter(|logs| serde_json::to_value(logs).is_ok_and(|known| known == *value))
}
