//! The evaluations and the feedback on a masked step, in each convention's form.

use std::collections::HashSet;

use serde_json::{Map, Value};
use watchdesk_model::about::{self, LONGEST};
use watchdesk_model::{Score, Step, folded};

use super::about::opened;
use super::conventions::Fact;
use super::step::EVENTS;

type Attributes = Map<String, Value>;

/// Equal ones count once: a sender may write a score both as an event and as a log record.
pub fn of(step: &Step) -> Vec<Score> {
    let mut scores = Vec::new();
    let mut add = |attributes: &Attributes| {
        scores.extend(single(attributes));
        scores.extend(records(attributes));
    };
    add(&step.attributes);
    for (_, event) in step.attributes.get(EVENTS).into_iter().flat_map(folded::entries) {
        event["attributes"].as_object().into_iter().for_each(&mut add);
    }
    scores.extend(listed(&step.attributes).into_iter().chain(by_name(&step.attributes)));
    scores.retain(|score| score.is_whole() && score.name.len() <= LONGEST);
    let mut seen = HashSet::new();
    scores.retain(|score| seen.insert(score.clone()));
    scores.into_iter().map(|score| Score { step_id: Some(step.id.clone()), ..score }).collect()
}

fn score(name: &str, value: Option<&Value>, label: Option<&Value>, comment: Option<&Value>) -> Score {
    Score {
        name: name.to_owned(),
        value: value.filter(|value| about::text(value).is_some()).cloned(),
        label: label.and_then(about::text),
        comment: comment.and_then(about::text),
        step_id: None,
    }
}

/// An attribute for each field.
fn single(attributes: &Attributes) -> Option<Score> {
    let get = |fact: Fact| fact.names().iter().find_map(|key| attributes.get(*key));
    let name = get(Fact::ScoreName)?.as_str()?;
    // Logfire keeps the value under the score's own name.
    let value = get(Fact::ScoreValue).or_else(|| attributes.get(name));
    Some(score(name, value, get(Fact::ScoreLabel), get(Fact::ScoreComment)))
}

/// JSON: one record with a `name`, or an object of them, or of numbers by name.
fn records(attributes: &Attributes) -> Vec<Score> {
    let record = |fields: &Value| {
        let get = |keys: &[&str]| keys.iter().find_map(|key| fields.get(key).filter(|value| !value.is_null()));
        let (value, label) = (get(&["value", "score", "passed"]), get(&["label"]));
        Some(score(fields["name"].as_str()?, value, label, get(&["reason", "details"])))
    };
    let named = |fact: Fact| fact.names().iter().filter_map(|key| attributes.get(*key)).map(opened);
    let mut scores = Vec::new();
    for given in named(Fact::ScoreRecords) {
        scores.extend(record(&given));
        scores.extend(given.as_object().into_iter().flatten().filter_map(|(_, fields)| record(fields)));
    }
    for given in named(Fact::ScoreValues) {
        scores
            .extend(given.as_object().into_iter().flatten().map(|(name, value)| score(name, Some(value), None, None)));
    }
    scores
}

/// OpenInference's `evaluations.0.evaluation.score`.
fn listed(attributes: &Attributes) -> Vec<Score> {
    let mut scores = Vec::new();
    for list in Fact::ScoreList.names() {
        let item = list.rsplit('.').next().unwrap_or_default().trim_end_matches('s');
        scores.extend((0..).map_while(|index| {
            let get = |field| attributes.get(&format!("{list}.{index}.{item}.{field}"));
            Some(score(get("name")?.as_str()?, get("score"), get("label"), get("explanation")))
        }));
    }
    scores
}

/// `eval.NAME.score` with `eval.NAME.label` beside it, or a number under `gen_ai.eval.NAME`.
fn by_name(attributes: &Attributes) -> Vec<Score> {
    let (prefixes, mut scores) = (Fact::ScorePrefix.names(), Vec::new());
    for (key, value) in attributes {
        let Some((prefix, rest)) = prefixes.iter().find_map(|prefix| Some((prefix, key.strip_prefix(prefix)?))) else {
            continue;
        };
        if let Some(name) = rest.strip_suffix(".score").or_else(|| rest.strip_suffix(".label")) {
            let get = |field| attributes.get(&format!("{prefix}{name}.{field}"));
            // VoltAgent writes `eval.scorer.score`, and the name beside it.
            let name = get("name").and_then(Value::as_str).unwrap_or(name);
            scores.push(score(name, get("score"), get("label"), get("explanation")));
        } else if value.is_number() && !rest.contains('.') {
            scores.push(score(rest, Some(value), None, None));
        }
    }
    scores
}
