//! The steps of a document in the own format.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use watchdesk_model::logs::Logs;
use watchdesk_model::tree::Detached;
use watchdesk_model::{PathPattern, Segment, SpanFacts, Step};

use super::record::{Moved, Record, scalar};
use crate::json;
use crate::rules::{self, Declared};

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// For each step as it was written: its index now, and the keys that went to its attributes.
    written: Vec<(usize, Moved)>,
    /// Where each id was last written.
    position_of: HashMap<String, usize>,
}

impl Steps {
    pub fn read(items: Vec<Value>) -> Result<Self, String> {
        let lookalikes = items.iter().filter_map(|item| item["id"].as_str()).filter(|id| id.starts_with('#'));
        let taken: HashSet<_> = lookalikes.map(str::to_owned).collect();
        let mut all = Self::default();
        for (position, item) in (1..).zip(items) {
            let (mut step, moved) = step(item).map_err(|why| format!("step {position}: {why}"))?;
            if step.id.is_empty() {
                step.id = format!("#{position}");
                while taken.contains(&step.id) {
                    step.id.push('\'');
                }
            }
            let earlier = all.position_of.insert(step.id.clone(), all.written.len());
            let index = earlier.map_or(all.steps.len(), |position| all.written[position].0);
            match all.steps.get_mut(index) {
                Some(earlier) => *earlier = step,
                None => all.steps.push(step),
            }
            all.written.push((index, moved));
        }
        Ok(all)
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
                let by_id = self.position_of.get(name).map(|position| (name.clone(), &self.written[*position].1));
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

fn step(item: Value) -> Result<(Step, Moved), String> {
    let Value::Object(fields) = item else { return Err("must be an object".to_owned()) };
    let mut record = Record::new(fields);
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
