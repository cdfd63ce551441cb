//! Keeps a span's rules pointing at the values that they were written for.

use std::collections::HashMap;

use serde_json::Value;
use watchdesk_model::{Class, PathPattern, Segment, Step, Treatment, folded};

use super::content::Move;
use super::span::{Attributes, unpacked};
use super::step::warn;
use crate::json;
use crate::rules::{self, Declared};

const VISIBILITY: &str = "input_agent_visibility";
const CLASSIFICATIONS: &str = "watchdesk.classifications";
/// How many segments of a dotted path may make up one attribute's key.
const LONGEST_KEY: usize = 16;

pub struct Rules(Declared);

impl Rules {
    pub fn take(attributes: &mut Attributes) -> Result<Self, String> {
        let (mut declared, mut take) = (Declared::default(), |key| attributes.0.shift_remove(key).unwrap_or_default());
        declared.add_annotations(VISIBILITY, &take(VISIBILITY))?;
        declared.add_classes(CLASSIFICATIONS, &take(CLASSIFICATIONS))?;
        Ok(Self(declared))
    }

    pub fn is_empty(&self) -> bool {
        self.0.annotations.is_empty() && self.0.classes.is_empty()
    }

    pub fn apply(self, step: &mut Step, moves: &[Move]) {
        self.0.warnings.iter().for_each(|sentence| warn(step, sentence));
        if self.is_empty() {
            return;
        }
        let mut moved: HashMap<&str, Vec<&Move>> = HashMap::new();
        moves.iter().for_each(|one| moved.entry(&one.key).or_default().push(one));
        let mut classes = Vec::new();
        for (path, class) in self.0.classes {
            for place in places(path.0, step, &moved) {
                classes.push((PathPattern(reachable(place, step)), class));
            }
        }
        // An input that was cut short is text, in which no path can be found. It is then masked as a whole.
        let withholds = self.0.annotations.iter().any(|one| one.treatment != Treatment::Raw && !one.path.is_empty());
        if withholds && step.input.as_ref().is_some_and(is_broken_json) {
            classes.push((PathPattern(vec![key("input")]), Class::Sensitive));
        }
        step.classifications.extend(rules::classifications(classes));
        step.input_agent_visibility.extend(self.0.annotations);
    }
}

/// The paths that together name what `path` named on the span.
pub fn places(path: Vec<Segment>, step: &Step, moved: &HashMap<&str, Vec<&Move>>) -> Vec<Vec<Segment>> {
    if path.iter().any(|segment| segment.key().is_none() && *segment != Segment::any()) {
        return places_of_pattern(PathPattern(path), step, moved);
    }
    let is_under_attributes = path.first() == Some(&key("attributes"));
    let rest = if is_under_attributes || path.first() == Some(&Segment::any()) { &path[1..] } else { &path[..] };
    let follow =
        |one: &Move, inside: &[Segment]| [&[key(one.field)][..], if one.exact { inside } else { &[] }].concat();
    let mut places = Vec::new();
    if rest.first().is_none_or(|first| *first == Segment::any()) && !path.is_empty() {
        places.extend(moved.values().flatten().map(|one| follow(one, rest.get(1..).unwrap_or_default())));
        places.sort_by_key(|place| PathPattern(place.clone()).to_string());
    }
    // A dotted path cuts a key such as `user.id` in two.
    let mut name = String::new();
    for (index, segment) in rest.iter().enumerate().take(LONGEST_KEY) {
        let Segment::Key(segment) = segment else { break };
        name = if index == 0 { segment.clone() } else { format!("{name}.{segment}") };
        let inside = &rest[index + 1..];
        places.extend(moved.get(name.as_str()).into_iter().flatten().map(|one| follow(one, inside)));
        if step.attributes.contains_key(&name) {
            places.push([&[key("attributes"), key(&name)], inside].concat());
        }
    }
    let was_resolved = is_under_attributes && matches!(rest.first(), Some(Segment::Key(_))) && !places.is_empty();
    if !was_resolved {
        places.insert(0, path);
    }
    places
}

/// The same for a path with `**` or a partial `*`, which is tried on each attribute's key, whole and cut at its dots.
fn places_of_pattern(pattern: PathPattern, step: &Step, moved: &HashMap<&str, Vec<&Move>>) -> Vec<Vec<Segment>> {
    let inside = |name: &str| -> Vec<_> {
        let ways = [vec![name], name.split('.').collect()];
        let ways = ways.into_iter().flat_map(|keys| [[&["attributes"], &keys[..]].concat(), keys]);
        ways.flat_map(|way| pattern.inside(&way.into_iter().map(str::to_owned).collect::<Vec<_>>())).collect()
    };
    // What starts with `**` reaches every place by itself.
    let is_needed = |rest: &PathPattern| *rest != pattern || rest.0.first() != Some(&Segment::Deep);
    let mut places = Vec::new();
    for one in moved.values().flatten() {
        for rest in inside(&one.key).into_iter().filter(is_needed) {
            let keeps_its_meaning = one.exact || rest.0.first() == Some(&Segment::Deep);
            places.push([vec![key(one.field)], if keeps_its_meaning { rest.0 } else { Vec::new() }].concat());
        }
    }
    for name in step.attributes.keys().filter(|name| !is_label(name)) {
        let rests = inside(name).into_iter().filter(|rest| rest.0.first() != Some(&Segment::Deep));
        places.extend(rests.map(|rest| [vec![key("attributes"), key(name)], rest.0].concat()));
    }
    places.sort_by_key(|place| PathPattern(place.clone()).to_string());
    places.insert(0, pattern.0);
    places
}

/// Whether an attribute says what ran, as `gen_ai.tool.name` does. `$..name` is not written for those.
fn is_label(attribute: &str) -> bool {
    const OWNERS: [&str; 9] = ["otel", "gen_ai", "llm", "ai", "tool", "agent", "service", "traceloop", "langsmith"];
    attribute.ends_with(".name") && attribute.split_once('.').is_some_and(|(owner, _)| OWNERS.contains(&owner))
}

/// Opens the JSON text that `path` leads into. Where that text is broken, the path is cut to name all of it.
fn reachable(mut path: Vec<Segment>, step: &mut Step) -> Vec<Segment> {
    let (value, depth) = match path.as_slice() {
        [Segment::Key(field), _, ..] if field == "input" => (step.input.as_mut(), 1),
        [Segment::Key(field), _, ..] if field == "output" => (step.output.as_mut(), 1),
        [Segment::Key(field), Segment::Key(name), _, ..] if field == "attributes" => (step.attributes.get_mut(name), 2),
        _ => (None, 0),
    };
    if let Some(value) = value {
        *value = unpacked(value.take());
        if is_broken_json(value) {
            path.truncate(depth);
        }
    }
    path
}

fn is_broken_json(value: &Value) -> bool {
    value.as_str().is_some_and(json::looks_structured) && folded::text(value).is_none()
}

pub fn key(name: &str) -> Segment {
    Segment::Key(name.to_owned())
}
