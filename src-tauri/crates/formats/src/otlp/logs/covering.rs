//! Keeps a step's rules pointing at what its log records bring, which stands where no path of the sender's leads.

use std::collections::HashMap;

use serde_json::Value;
use watchdesk_model::{Class, PathPattern, Segment, Step, Treatment};

use crate::otlp::content::Move;
use crate::otlp::protection::{key, places};
use crate::otlp::step::EVENTS;
use crate::rules;

/// The attributes of a details record that become the step's input or output.
const CONTENT: [(&str, &str); 5] = [
    ("gen_ai.input.messages", "input"),
    ("gen_ai.system_instructions", "input"),
    ("gen_ai.prompt", "input"),
    ("gen_ai.output.messages", "output"),
    ("gen_ai.completion", "output"),
];
/// The fields of an event that hold a record's content.
const FIELDS: [&str; 3] = ["input", "output", "body"];

pub fn cover_records(step: &mut Step) {
    if step.logs.is_none() || (step.classifications.is_empty() && step.input_agent_visibility.is_empty()) {
        return;
    }
    let events = step.attributes.get(EVENTS).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let names = events.iter().filter_map(|event| event["attributes"].as_object()).flat_map(|all| all.keys());
    let logged = Step { attributes: names.map(|name| (name.clone(), Value::Null)).collect(), ..Step::default() };
    let fields = FIELDS.into_iter().filter(|field| events.iter().any(|event| event.get(field).is_some()));
    let fields: Vec<_> = fields.collect();
    let moves = CONTENT.map(|(name, field)| Move { key: name.to_owned(), field, exact: false });
    let moved: HashMap<_, _> = moves.iter().map(|one| (one.key.as_str(), vec![one])).collect();

    // As in masking, a path that cannot be read protects everything.
    let parse = |path: &str| PathPattern::parse(path).unwrap_or_default();
    let mut classes = Vec::new();
    for rule in &step.classifications {
        let declared = parse(&rule.path);
        classes.push((declared.clone(), rule.class));
        for place in places(declared.0, &logged, &moved).into_iter().map(PathPattern) {
            let is_logged = |name: &Segment| name.key().is_some_and(|name| logged.attributes.contains_key(name));
            if matches!(&place.0[..], [first, name, ..] if *first == key("attributes") && is_logged(name)) {
                classes.push((in_events(place.0), rule.class));
            } else {
                classes.extend(in_content(&place, &fields).into_iter().map(|place| (place, rule.class)));
                classes.push((place, rule.class));
            }
        }
    }
    for annotation in step.input_agent_visibility.iter().filter(|one| one.treatment != Treatment::Raw) {
        let places = in_content(&parse(&annotation.path).under("input"), &fields);
        classes.extend(places.into_iter().map(|place| (place, Class::Sensitive)));
    }
    step.classifications = rules::classifications(classes);
}

fn in_events(inside: Vec<Segment>) -> PathPattern {
    PathPattern([vec![key("attributes"), key(EVENTS), Segment::any()], inside].concat())
}

/// What `place` names in the content that has stayed in events, which is all of a payload or one of its messages.
fn in_content(place: &PathPattern, fields: &[&str]) -> Vec<PathPattern> {
    // These reach the events by themselves.
    if place.0.first().is_none_or(|first| *first == Segment::Deep) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for field in fields {
        for rest in place.inside(&[(*field).to_owned()]) {
            let is_index = |first: &Segment| first.key().is_none_or(|key| key.parse::<usize>().is_ok());
            let in_message = rest.0.split_first().filter(|(first, _)| **first != Segment::Deep && is_index(first));
            let ways = [&rest.0[..]].into_iter().chain(in_message.map(|(_, inside)| inside));
            found.extend(ways.map(|way| in_events([&[key(field)], way].concat())));
        }
    }
    found
}
