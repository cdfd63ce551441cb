//! Keeps a span's rules pointing at the values that they were written for.

use std::collections::HashMap;

use serde_json::Value;
use watchdesk_model::{Annotation, Class, PathPattern, Segment, Step, Treatment};

use super::content::Move;
use super::span::{Attributes, unpacked};
use crate::{json, rules};

const VISIBILITY: &str = "input_agent_visibility";
const CLASSIFICATIONS: &str = "watchdesk.classifications";
/// How many segments of a dotted path may make up one attribute's key.
const LONGEST_KEY: usize = 16;

pub struct Rules {
    annotations: Vec<Annotation>,
    classes: Vec<(PathPattern, Class)>,
}

impl Rules {
    pub fn take(attributes: &mut Attributes) -> Result<Self, String> {
        let mut take = |key| attributes.0.shift_remove(key).unwrap_or_default();
        Ok(Self {
            annotations: rules::annotations(VISIBILITY, &take(VISIBILITY))?,
            classes: rules::classes(CLASSIFICATIONS, &take(CLASSIFICATIONS))?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.annotations.is_empty() && self.classes.is_empty()
    }

    pub fn apply(self, step: &mut Step, moves: &[Move]) {
        if self.is_empty() {
            return;
        }
        let mut moved: HashMap<&str, Vec<&Move>> = HashMap::new();
        moves.iter().for_each(|one| moved.entry(&one.key).or_default().push(one));
        let mut classes = Vec::new();
        for (path, class) in self.classes {
            for place in places(path.0, step, &moved) {
                classes.push((PathPattern(reachable(place, step)), class));
            }
        }
        // An input that was cut short is text, in which no path can be found. It is then masked as a whole.
        let withholds = self.annotations.iter().any(|one| one.treatment != Treatment::Raw && !one.path.is_empty());
        if withholds && step.input.as_ref().is_some_and(is_broken_json) {
            classes.push((PathPattern(vec![key("input")]), Class::Sensitive));
        }
        step.classifications = rules::classifications(classes);
        step.input_agent_visibility = self.annotations;
    }
}

/// The paths that together name what `path` named on the span.
fn places(path: Vec<Segment>, step: &Step, moved: &HashMap<&str, Vec<&Move>>) -> Vec<Vec<Segment>> {
    let is_under_attributes = path.first() == Some(&key("attributes"));
    let rest = if is_under_attributes || path.first() == Some(&Segment::Any) { &path[1..] } else { &path[..] };
    let follow =
        |one: &Move, inside: &[Segment]| [&[key(one.field)][..], if one.exact { inside } else { &[] }].concat();
    let mut places = Vec::new();
    if rest.first().is_none_or(|first| *first == Segment::Any) && !path.is_empty() {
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
    value.as_str().is_some_and(json::looks_structured)
}

fn key(name: &str) -> Segment {
    Segment::Key(name.to_owned())
}
